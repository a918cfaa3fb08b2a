#include "gresly/catalogue/reasons.hpp"

#include "gresly/base/text.hpp"

#include <array>
#include <tuple>

namespace gresly {
namespace {

/// After "QOS" or "Assoc". In the usual form "*" stands for the kind of TRES; three of those have forms of their own.
struct LimitReason {
    std::string_view usual;
    std::string_view cpu;
    std::string_view memory;
    std::string_view node;
    /// Where an association's differs in more than its start.
    std::string_view of_association;
};

constexpr auto limit_reasons = std::to_array<LimitReason>({
    {"GrpJobsLimit"},
    {"GrpSubmitJobsLimit"},
    {"GrpWallLimit"},
    {"Grp*", "GrpCpuLimit", "GrpMemLimit", "GrpNodeLimit"},
    {"Grp*Minutes", "GrpCPUMinutesLimit"},
    {"Grp*RunMinutes", "GrpCPURunMinutesLimit"},
    {"Max*PerJob", "MaxCpuPerJobLimit", "", "MaxNodePerJobLimit"},
    {"Max*PerNode"},
    {"Max*MinutesPerJob", "MaxCpuMinutesPerJobLimit"},
    {"MaxWallDurationPerJobLimit"},
    {"Min*", "MinCpuNotSatisfied"},
    {.usual = "MaxJobsPerUserLimit", .of_association = "MaxJobsLimit"},
    {.usual = "MaxSubmitJobPerUserLimit", .of_association = "MaxSubmitJobLimit"},
    {"Max*PerUser", "MaxCpuPerUserLimit", "", "MaxNodePerUserLimit"},
    {"Max*RunMinsPerUser"},
    {"MaxJobsPerAccount"},
    {"MaxSubmitJobsPerAccount"},
    {"Max*PerAccount"},
    {"Max*RunMinsPerAccount"},
});
static_assert(limit_reasons.size() == limit_kind_count);

}  // namespace

std::string reason_for(const Breach& breach) {
    const LimitReason& words = limit_reasons.at(static_cast<std::size_t>(breach.limit.kind));
    std::string_view own = breach.is_of_qos ? "" : words.of_association;
    std::string_view kind = "GRES";
    for (const auto& [tres, word, form] :
         {std::tuple("cpu", "Cpu", words.cpu), std::tuple("mem", breach.is_of_qos ? "Memory" : "Mem", words.memory),
          std::tuple("node", "Node", words.node), std::tuple("billing", "Billing", std::string_view())}) {
        if (breach.limit.tres == tres) {
            kind = word;
            own = form;
        }
    }
    const std::string_view of_qos = traits_of(breach.limit.kind).scope == LimitScope::account ? "" : "QOS";
    return std::string(breach.is_of_qos ? of_qos : "Assoc") + replace_all(own.empty() ? words.usual : own, "*", kind);
}

}  // namespace gresly
