#include "gresly/diagnose/rules/requests/gres_text.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"

#include <algorithm>

namespace gresly {
namespace {

GresEntry entry_from(std::string_view text, bool is_named) {
    GresEntry entry{.name = "gpu"};
    if (is_named) {
        text = without_gres_prefix(text);
        const std::size_t end = std::min(text.find_first_of(":="), text.size());
        entry.name = text.substr(0, end);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    const std::size_t last = text.find_last_of(":=") + 1;
    if (parse_gres_count(text.substr(last))) {
        entry.count = text.substr(last);
        text = text.substr(0, std::max<std::size_t>(last, 1) - 1);
    }
    entry.type = text;
    return entry;
}

}  // namespace

bool counts_gpus(Option option) {
    return option == Option::gpus || option == Option::gpus_per_node || option == Option::gpus_per_socket ||
           option == Option::gpus_per_task;
}

std::vector<GresEntry> entries_of(const GivenOption& setting) {
    std::vector<GresEntry> entries;
    if (setting.option == Option::gres || counts_gpus(setting.option)) {
        for (const std::string_view text : split(setting.value.text, ',')) {
            if (!text.empty()) {
                entries.push_back(entry_from(text, setting.option == Option::gres));
            }
        }
    }
    return entries;
}

std::string value_of(Option option, const std::vector<GresEntry>& entries) {
    std::vector<std::string> texts;
    for (const GresEntry& entry : entries) {
        std::vector<std::string> fields{option == Option::gres ? entry.name : "", entry.type, entry.count};
        std::erase(fields, "");
        texts.push_back(join(fields, ":"));
    }
    return join(texts, ",");
}

bool asks_for_gpus(const GivenOption& setting) {
    if (setting.option == Option::tres_per_task) {
        return contains(setting.value.text, "gpu");
    }
    return (counts_gpus(setting.option) && !setting.value.known) ||
           std::ranges::any_of(entries_of(setting),
                               [](const GresEntry& entry) { return entry.is_on_gpu() && entry.count != "0"; });
}

bool shapes_the_job(const GivenOption& setting) {
    return (setting.option >= Option::cpus_per_gpu && setting.option <= Option::whole) ||
           setting.option == Option::partition || setting.option == Option::time || setting.option == Option::array;
}

const GivenOption* gpu_setting_of(const Request& request) {
    const auto found = std::ranges::find_if(request.settings, asks_for_gpus);
    return found == request.settings.end() ? nullptr : &*found;
}

}  // namespace gresly
