#include "gresly/read/logs/merge_report.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {

MergeReport read_merge_report(SourceView log) {
    static const Pattern record(R"(GRES\[gpu\] Type:(\S+))");
    static const Pattern without_file(R"(Ignoring file-less GPU gpu:(\S+))");
    static const Pattern first_device(R"(File:/dev/(?:nvidia0|dri/renderD128)(?:$|\s))");
    constexpr std::size_t most_types = 64;
    MergeReport report;
    bool lists_ignored = false;
    for (const std::string_view line : split_lines(log.text)) {
        const std::string_view type = record.group_in(line);
        const std::string_view discarded = contains(line, "File:(null)") ? type : without_file.group_in(line);
        if (!discarded.empty()) {
            if (std::ranges::count(report.discarded_types, discarded) == 0 &&
                report.discarded_types.size() < most_types) {
                report.discarded_types.emplace_back(discarded);
            }
        } else if (type.empty()) {
            lists_ignored = contains(line, "autodetected GPUs are being ignored");
        } else if (lists_ignored) {
            report.ignores_first_device = report.ignores_first_device || first_device.occurs_in(line);
            if (report.ignored_types.size() < most_types &&
                std::ranges::count(report.ignored_types, type, &Located<std::string>::value) == 0) {
                report.ignored_types.push_back({std::string(type), log.span_of(type)});
            }
        }
    }
    return report;
}

}  // namespace gresly
