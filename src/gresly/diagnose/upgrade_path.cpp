#include "gresly/diagnose/upgrade_path.hpp"

#include "gresly/base/wording.hpp"
#include "gresly/model/config_behaviours.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace gresly {
namespace {

bool reads_state_of(Series newer, Series older) {
    return static_cast<int>(newer) - static_cast<int>(older) <=
           (behaviour::upgrades_from_three_releases.contains(newer) ? 3 : 2);
}

}  // namespace

std::optional<Finding> check_upgrade_path(const Located<Release>& current, Release target) {
    std::vector<std::string> stops;
    for (Series at = current.value.series(); !reads_state_of(target.series(), at);) {
        at = *std::find_if(all_series.rbegin(), all_series.rend(),
                           [&](Series next) { return reads_state_of(next, at); });
        stops.push_back(Release(at).name());
    }
    const bool goes_back = target.series() < current.value.series();
    if (stops.empty() && !goes_back) {
        return std::nullopt;
    }
    Finding finding{
        .rule = RuleId::upgrade_too_far,
        .message = fmt::format("Slurm {} cannot read the state that {} has saved, so slurmctld and slurmdbd exit",
                               target.name(), current.value.name()),
        .fix = Fix{goes_back
                       ? "restore a copy of StateSaveLocation and of the database from before the upgrade"
                       : fmt::format("upgrade to {} on the way, each time slurmdbd first, then slurmctld, then slurmd",
                                     listed(stops))}};
    if (current.at.has_source()) {
        finding.at.push_back({current.at, "the release in use"});
    }
    if (!goes_back) {
        finding.then = fmt::format(
            "check the first step with --upgrade-to {}, and let the jobs that run now end before the second",
            stops.front());
    }
    return finding;
}

}  // namespace gresly
