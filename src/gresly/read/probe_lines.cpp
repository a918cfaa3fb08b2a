#include "gresly/read/probe_lines.hpp"

#include "gresly/base/json_tree.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace gresly {
namespace {

constexpr std::string_view text_mark = "probe host=";
constexpr std::string_view json_mark = R"({"schema":1,"host":)";
constexpr std::size_t most_probed_gpus = 1024;

ProbedRank probed_in_text(std::string_view line) {
    std::map<std::string_view, std::string_view> fields;
    ProbedRank rank;
    for (const std::string_view word : split_words(line)) {
        const std::string_view key = word.substr(0, word.find('='));
        fields[key] = word.substr(std::min(key.size() + 1, word.size()));
        if (key == to_upper(key)) {
            rank.variables[std::string(key)] = fields[key];
        }
    }
    rank.host = fields["host"];
    rank.job = fields["job"];
    rank.step = fields["step"];
    rank.rank = parse_integer(fields["rank"]);
    rank.local_id = parse_integer(fields["local_id"]);
    rank.cpus = parse_indexes(fields["cpus"]).value_or(Indexes());
    rank.numa_nodes = parse_indexes(fields["numa"]).value_or(Indexes());
    rank.runtime = fields["runtime"];
    rank.gpus.resize(std::min(parse_integer<std::size_t>(fields["gpus"]).value_or(0), most_probed_gpus));
    const auto holds = [&](std::string_view key, int index) {
        return fields.contains(key)
                   ? std::optional(std::ranges::binary_search(parse_indexes(fields[key]).value_or(Indexes()), index))
                   : std::nullopt;
    };
    const std::vector<std::string_view> order = split(fields["order"], ',');
    const std::vector<std::string_view> places = split(fields["gpu_numa"], ',');
    rank.devices = static_cast<int>(order.size());
    for (int index = 0; ProbedGpu & gpu : rank.gpus) {
        const auto counted = std::ranges::find(order, std::to_string(index));
        gpu = {.numa_node = std::cmp_less(index, places.size()) ? parse_integer(places[static_cast<std::size_t>(index)])
                                                                : std::nullopt,
               .allocated = holds("allocated", index),
               .can_open = holds("can_open", index),
               .ordinal =
                   counted == order.end() ? std::nullopt : std::optional(static_cast<int>(counted - order.begin()))};
        ++index;
    }
    return rank;
}

ProbedRank probed_in_json(const JsonNode& line) {
    const auto truth = [](const JsonNode& value) { return value ? std::optional(value.text == "true") : std::nullopt; };
    ProbedRank rank{.host = line["host"].text,
                    .job = line["job"].text,
                    .step = line["step"].text,
                    .rank = parse_integer(line["rank"].text),
                    .local_id = parse_integer(line["local_id"].text),
                    .cpus = parse_indexes(line["cpus"].text).value_or(Indexes()),
                    .numa_nodes = parse_indexes(line["numa_nodes"].text).value_or(Indexes()),
                    .runtime = line["runtime"].text,
                    .devices = parse_integer(line["devices"].text).value_or(0)};
    for (const JsonNode& variable : line["env"].children) {
        rank.variables[variable.key] = variable.text;
    }
    for (const JsonNode& gpu : line["gpus"].children | std::views::take(most_probed_gpus)) {
        rank.gpus.push_back({.uuid = gpu["uuid"].text,
                             .name = gpu["name"].text,
                             .file = gpu["file"].text,
                             .numa_node = parse_integer(gpu["numa_node"].text),
                             .allocated = truth(gpu["allocated"]),
                             .can_open = truth(gpu["can_open"]),
                             .ordinal = parse_integer(gpu["ordinal"].text)});
    }
    return rank;
}

}  // namespace

bool has_probe_line(std::string_view text) {
    return contains(text, text_mark) || contains(text, json_mark);
}

std::vector<ProbedRank> read_probe_lines(SourceView source) {
    std::vector<ProbedRank> ranks;
    for (const std::string_view line :
         has_probe_line(source.text) ? split_lines(source.text) : std::vector<std::string_view>()) {
        // srun --label puts the task's number before it.
        SourceView own = source;
        own.text = trim(line.substr(std::min({line.find(text_mark), line.find(json_mark), line.size()})));
        if (own.text.starts_with(text_mark)) {
            ranks.push_back(probed_in_text(own.text));
        } else if (const auto json = own.text.empty() ? fail("it is no such line") : parse_json_tree(own)) {
            ranks.push_back(probed_in_json(*json));
        } else {
            continue;
        }
        ranks.back().at = source.span_of(own.text);
    }
    return ranks;
}

}  // namespace gresly
