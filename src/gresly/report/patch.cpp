#include "gresly/report/patch.hpp"

#include "gresly/base/diff.hpp"
#include "gresly/base/wording.hpp"

#include <fmt/core.h>

namespace gresly {

std::string repair_as_patch(const Repair& repair) {
    std::string patch;
    for (const Finding& finding : repair.fixed) {
        patch += fmt::format("# {} ({}): {}\n", name_of(finding.rule),
                             finding.fix->safe ? "safe" : "review it: not for --fix", printable(finding.fix->summary));
    }
    for (const FileChange& change : repair.changes) {
        // The tab ends a name that holds blanks.
        const std::string path = printable(change.path) + (change.path.find(' ') == std::string::npos ? "" : "\t");
        patch += fmt::format("--- {}\n+++ {}\n", change.absent_marker.empty() ? path : "/dev/null", path);
        patch += unified_hunks(change.old_text, change.new_text);
    }
    return patch;
}

}  // namespace gresly
