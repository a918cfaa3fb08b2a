#include "gresly/model/accounting.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

using enum LimitScope;
using enum LimitMeasure;

constexpr auto limit_traits = std::to_array<LimitTraits>({
    {"GrpJobs", "", group, running_jobs},
    {"GrpSubmitJobs", "GrpSubmit", group, submitted_jobs},
    {"GrpWall", "", group, wall},
    {"GrpTRES", "", group, tres},
    {"GrpTRESMins", "", group, tres_minutes},
    {"GrpTRESRunMins", "", group, running_minutes},
    {"MaxTRESPerJob", "MaxTRES MaxTRESPJ", job, tres},
    {"MaxTRESPerNode", "MaxTRESPN", job, tres_on_a_node},
    {"MaxTRESMinsPerJob", "MaxTRESMins MaxTRESMinsPJ", job, tres_minutes},
    {"MaxWall", "MaxWallPJ", job, wall},
    {"MinTRESPerJob", "MinTRES MinTRESPJ", job, tres},
    {"MaxJobsPerUser", "MaxJobsPU MaxJobs", user, running_jobs},
    {"MaxSubmitJobsPerUser", "MaxSubmitPU MaxSubmitJobsPU MaxSubmit MaxSubmitJobs", user, submitted_jobs},
    {"MaxTRESPerUser", "MaxTRESPU", user, tres},
    {"MaxTRESRunMinsPerUser", "MaxTRESRunMinsPU", user, running_minutes},
    {"MaxJobsPerAccount", "MaxJobsPA", account, running_jobs},
    {"MaxSubmitJobsPerAccount", "MaxSubmitPA MaxSubmitJobsPA", account, submitted_jobs},
    {"MaxTRESPerAccount", "MaxTRESPA", account, tres},
    {"MaxTRESRunMinsPerAccount", "MaxTRESRunMinsPA", account, running_minutes},
});
static_assert(limit_traits.size() == limit_kind_count);

template <typename Named> const Named* find_named(const std::vector<Named>& items, std::string_view name) {
    const auto found = std::ranges::find(items, name, &Named::name);
    return found == items.end() ? nullptr : &*found;
}

}  // namespace

const LimitTraits& traits_of(LimitKind kind) {
    return limit_traits.at(static_cast<std::size_t>(kind));
}

std::optional<LimitKind> limit_named(std::string_view name) {
    const auto is_it = [&](std::string_view each) { return equal_ignoring_case(each, name); };
    for (std::size_t index = 0; index < limit_traits.size(); ++index) {
        const LimitTraits& traits = limit_traits.at(index);
        if (is_it(traits.name) || (contains_ignoring_case(traits.headings, name) &&
                                   std::ranges::any_of(split_words(traits.headings), is_it))) {
            return static_cast<LimitKind>(index);
        }
    }
    return std::nullopt;
}

bool Qos::has_flag(std::string_view flag) const {
    return std::ranges::any_of(flags, [&](const std::string& each) { return equal_ignoring_case(each, flag); });
}

const Qos* AccountListing::find_qos(std::string_view name) const {
    return find_named(qos, to_lower(name));
}

const Submitter* AccountListing::find_user(std::string_view name) const {
    return find_named(users, name);
}

}  // namespace gresly
