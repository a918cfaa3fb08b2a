#include "gresly/read/config/read.hpp"
#include "gresly/read/config/values.hpp"

#include <algorithm>

namespace gresly {
namespace {

constexpr std::array<KeyMember<GresLine, std::string>, 8> gres_texts{{
    {"Name", &GresLine::name},
    {"Type", &GresLine::type},
    {"Cores", &GresLine::cores},
    {"CPUs", &GresLine::cores},
    {"Links", &GresLine::links},
    {"Link", &GresLine::links},
    {"Flags", &GresLine::flags},
    {"AutoDetect", &GresLine::autodetect},
}};

constexpr std::array<KeyMember<GresLine, DeviceFiles>, 3> gres_files{{
    {"File", &GresLine::file},
    {"Files", &GresLine::file},
    {"MultipleFiles", &GresLine::multiple_files},
}};

GresLine read_gres_line(ConfigParser& parser, const Record& record) {
    const auto expanded = [&](const Field& field) {
        return parser.expand(field.pair.value).value_or(std::vector<std::string>{});
    };
    GresLine line{.at = record.at};
    for (const Field& field : record.fields) {
        if (field.key == "CPUs" && line.cores) {
            continue;  // Cores wins over its old name, wherever it stands.
        }
        if (Given<std::string>* const text = member_for(gres_texts, field.key, line)) {
            *text = field.text();
        } else if (Given<DeviceFiles>* const files = member_for(gres_files, field.key, line)) {
            *files = {{std::string(field.pair.value), expanded(field)}, field.value_at};
        } else if (field.key == "NodeName") {
            line.nodes = {expanded(field), field.value_at};
        } else if (const std::optional<std::int64_t> count = parse_resource_count(field.pair.value)) {
            line.count = {*count, field.value_at};
        } else {
            line.invalid_count = field.value_at;
        }
    }
    return line;
}

void index_last_line(GresConf& conf) {
    constexpr std::size_t usual_lines_of_a_node = 4;
    const auto index = static_cast<std::uint32_t>(conf.lines.size() - 1);
    if (!conf.lines.back().nodes) {
        conf.unscoped_lines.push_back(index);
        return;
    }
    for (const std::string& node : conf.lines.back().nodes->value) {
        std::vector<std::uint32_t>& indexes = conf.lines_by_node[node];
        if (indexes.empty() || indexes.back() != index) {
            indexes.reserve(indexes.empty() ? usual_lines_of_a_node : 0);
            indexes.push_back(index);
        }
    }
}

}  // namespace

GresConf read_gres_conf(const ConfigInput& input) {
    GresConf conf;
    conf.lines.reserve(likely_records(input));
    ConfigParser parser(conf, KeyScope::gres_conf, input);
    parser.run([&](const Record& record) {
        conf.lines.push_back(read_gres_line(parser, record));
        index_last_line(conf);
    });
    return conf;
}

}  // namespace gresly
