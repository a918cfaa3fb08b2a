#include "gresly/base/text.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/examined_cluster.hpp"
#include "gresly/engine/limits/charge.hpp"

#include <fmt/format.h>

namespace gresly {

// Limits that do not do what their author meant.

namespace {

struct OwnedLimit {
    const Limit* limit;
    std::string name;
};

template <typename Test> std::vector<OwnedLimit> limits_where(const Cluster& cluster, Test test) {
    std::vector<OwnedLimit> found;
    const auto add = [&](const LimitOwner& owner, const std::string& whose) {
        for (const Limit& limit : owner.limits) {
            if (test(limit, owner)) {
                found.push_back({&limit, fmt::format("{} of {}", traits_of(limit.kind).name, whose)});
            }
        }
    };
    for (const Qos& qos : cluster.accounting.shown->qos) {
        add(qos, "QOS " + qos.name);
    }
    for (const Association& each : cluster.accounting.shown->associations) {
        add(each, each.user.empty() ? "account " + each.account : "user " + each.user);
    }
    return found;
}

Finding finding_on(std::span<const OwnedLimit> found, std::string_view fault, Label setting, std::string fix) {
    Finding finding{.severity = Severity::warning,
                    .message = fmt::format("{} {}", found.front().name, fault),
                    .at = {{found.front().limit->at, "the limit"}},
                    .fix = Fix{std::move(fix)}};
    if (setting.at.has_source()) {
        finding.at.push_back(std::move(setting));
    }
    if (found.size() > 1) {
        finding.notes.push_back(fmt::format("the same holds for {} more, such as {}", found.size() - 1, found[1].name));
    }
    return finding;
}

std::optional<Finding> find_unenforced_limit(const ExaminedCluster& examined) {
    const Fact<Enforcement>& enforces = examined.cluster().accounting.enforces;
    const auto found = limits_where(examined.cluster(), [](const Limit&, const LimitOwner&) { return true; });
    if (!enforces.is_known() || found.empty() || (enforces.value().limits && enforces.value().qos)) {
        return std::nullopt;
    }
    if (!enforces.value().limits) {
        return finding_on(found, "holds no job back, because AccountingStorageEnforce lacks limits",
                          {enforces.at(), "lacks limits"},
                          "add limits and qos to AccountingStorageEnforce, and restart slurmctld");
    }
    if (examined.cluster().accounting.shown->qos.size() < 2 || !contains(found.front().name, " of QOS ")) {
        return std::nullopt;
    }
    return finding_on(found, "can be escaped by naming any other QOS, because AccountingStorageEnforce lacks qos",
                      {enforces.at(), "lacks qos"}, "add qos to AccountingStorageEnforce, and restart slurmctld");
}

std::optional<Finding> find_untracked_limit(const ExaminedCluster& examined) {
    const Accounting& accounting = examined.cluster().accounting;
    const auto found = limits_where(
        examined.cluster(), [&](const Limit& limit, const LimitOwner&) { return !is_tracked(limit.tres, accounting); });
    if (found.empty()) {
        return std::nullopt;
    }
    const std::string& tres = found.front().limit->tres;
    return finding_on(found, fmt::format("does nothing for {}, which AccountingStorageTRES does not list", tres),
                      {accounting.tracked.at(), "lacks " + tres},
                      fmt::format("add {} to AccountingStorageTRES, and restart slurmctld", tres));
}

std::optional<Finding> find_bypassed_limit(const ExaminedCluster& examined) {
    const Accounting& accounting = examined.cluster().accounting;
    const auto found = limits_where(examined.cluster(), [&](const Limit& limit, const LimitOwner& owner) {
        const auto covers_it = [&](const Limit& other) {
            return other.kind == limit.kind && other.tres == "gres/gpu" && other.value <= limit.value;
        };
        return limit.tres.starts_with("gres/gpu:") && limit.kind != LimitKind::least_tres &&
               is_tracked(limit.tres, accounting) && std::ranges::none_of(owner.limits, covers_it);
    });
    if (found.empty() || !accounting.tracked.is_known() || !is_tracked("gres/gpu", accounting) ||
        !accounting.enforces.value_or({}).limits) {
        return std::nullopt;
    }
    Finding finding = finding_on(
        found,
        fmt::format("limits {}, and a job that names no type gets those GPUs past it", found.front().limit->tres), {},
        "have a job_submit plugin demand a type, or give those GPUs a partition whose QOS limits gres/gpu");
    if (!examined.context.cluster.slurm.settings.text("JobSubmitPlugins").empty() ||
        examined.context.cluster.config.controller.slurm->find("JobSubmitPlugins") != nullptr) {
        finding.severity = Severity::note;
        finding.assume("the site's job_submit plugin lets jobs in that name no type");
    }
    return finding;
}

const Check<ExaminedCluster> unenforced_check{RuleId::limit_not_enforced, find_unenforced_limit};
const Check<ExaminedCluster> untracked_check{RuleId::limit_on_untracked_tres, find_untracked_limit};
const Check<ExaminedCluster> bypassed_check{RuleId::typed_limit_bypassed, find_bypassed_limit};

}  // namespace

}  // namespace gresly
