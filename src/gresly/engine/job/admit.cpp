#include "gresly/engine/job/admit.hpp"

#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/engine/job/conflicts.hpp"
#include "gresly/engine/job/counts.hpp"
#include "gresly/engine/job/funnel.hpp"
#include "gresly/engine/job/gres_list.hpp"
#include "gresly/engine/job/partitions.hpp"
#include "gresly/engine/job/values.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <tuple>

namespace gresly {
namespace {

/// One host's check of the GRES options against its own configuration.
Checked<Demand> check_gres(const Request& request, Demand demand, const GresSupport& support, Release release,
                           Refuser by) {
    const bool minds_plugin = by == Refuser::controller || release.has(behaviour::command_checks_select_plugin);
    return (minds_plugin ? check_select_plugin(request, support) : Checked<>())
        .and_then([&] { return read_gres(request, support, release); })
        .and_then([&](std::vector<GresDemand> gres) {
            demand.gres = std::move(gres);
            return settle_gres_counts(request, release, demand);
        })
        .map([&] { return std::move(demand); })
        .map_error([&](Refusal refusal) {
            const bool is_always_local = refusal.objection == Objection::gpus_per_socket_without_sockets;
            refusal.by = is_always_local ? Refuser::command : std::max(refusal.by, by);
            return refusal;
        });
}

/// All that is checked without a look at any node or partition.
Checked<Demand> check_request(const Request& request, const Cluster& cluster, Release release,
                              const GresSupport& submit_host, std::vector<Notice>& notices) {
    auto demand = read_values(request, release);
    if (!demand) {
        return demand;
    }
    return check_exclusions(request, *demand, release)
        .and_then([&] { return settle_nodes_and_tasks(request, release, *demand, notices); })
        .and_then([&] {
            return release.has(behaviour::command_checks_gres)
                       ? check_gres(request, *demand, submit_host, release, Refuser::command)
                       : demand;
        })
        .and_then([&](const Demand&) {
            // The controller looks up the partition before the GRES.
            return check_gres(request, *demand, cluster.gres, release, Refuser::controller)
                .map_error([&](Refusal refusal) {
                    auto partitions = partitions_for(*demand, request, cluster);
                    const bool is_later = refusal.by == Refuser::controller && cluster.complete && !partitions;
                    return is_later ? std::move(partitions.error()) : std::move(refusal);
                });
        });
}

/// A job that fits the partition, and is still refused for the way in which it asks.
Checked<> check_implied_tasks(const Needs& needs, const Request& request) {
    const Demand& demand = needs.demand;
    const bool is_miscounted = needs.has(behaviour::implied_tasks_count_as_cpus) && demand.tasks_follow_gpus &&
                               !demand.enforce_binding && !needs.whole_nodes;
    const std::int64_t counted = times(needs.min_nodes, demand.cpus_per_task);
    const bool may_spread = demand.max_nodes == 0 && demand.tasks_per_gpu == 1 && demand.tasks == counted;
    if (!is_miscounted || may_spread || demand.tasks <= needs.min_nodes || demand.tasks > counted) {
        return {};
    }
    return refuse({.objection = Objection::implied_tasks_lack_cpus,
                   .by = Refuser::controller,
                   .settings = given_among(request, {Option::ntasks_per_gpu, Option::cpus_per_task}),
                   .wanted = demand.tasks,
                   .pends = !request.has(Option::gpus)});
}

bool fits_on_scattered_nodes(const Needs& needs, const Constraint& constraint) {
    Demand scattered = needs.demand;
    scattered.contiguous = false;
    const Needs looser(scattered, needs.partition, needs.cluster, needs.release);
    return NodeSearch(looser, constraint, {}).find().has_value();
}

Checked<Allocation> try_partition(const Needs& needs, const Request& request, const Constraint& constraint) {
    const auto limits = check_partition_limits(needs, request);
    const bool is_too_small =
        needs.has(behaviour::oversized_job_is_refused) && needs.min_nodes > std::ssize(needs.partition.nodes);
    if (!limits &&
        (!limits.error().pends || !is_too_small || limits.error().objection == Objection::outside_node_limits)) {
        return refuse(limits.error());
    }
    NodeSearch search(needs, constraint, {});
    if (auto allocation = search.find()) {
        return check_implied_tasks(needs, request).map([&] { return std::move(*allocation); });
    }
    if (needs.demand.contiguous && fits_on_scattered_nodes(needs, constraint)) {
        return refuse({.objection = Objection::nodes_not_contiguous,
                       .by = Refuser::controller,
                       .settings = given_among(request, {Option::contiguous})});
    }
    Refusal refusal = explain_no_place(search, needs, request);
    note_oversize(needs, refusal);
    return refuse(std::move(refusal));
}

/// Of two partitions' refusals, the one that pends is the job's fate, and else the one that got further says more.
bool is_nearer_miss(const Refusal& left, const Refusal& right) {
    const auto nearness = [](const Refusal& refusal) {
        return std::tuple(refusal.pends, refusal.funnel.empty() || refusal.funnel.back().left > 0,
                          refusal.funnel.empty() ? NodeTest::up : refusal.funnel.back().test);
    };
    return nearness(left) > nearness(right);
}

Checked<Allocation> try_partitions(std::span<const Partition* const> partitions, const Job& job, const Cluster& cluster,
                                   Release release) {
    for (const Partition* partition : partitions) {
        const auto limits = check_partition_limits(Needs(job.demand, *partition, cluster, release), job.request);
        if (!limits && *cluster.enforce_limits == LimitEnforcement::all) {
            return refuse(limits.error());
        }
    }
    const Constraint constraint = Constraint::parse(job.demand.constraint).value_or(Constraint{});
    std::optional<Refusal> nearest;
    for (const Partition* partition : partitions) {
        auto placed = try_partition(Needs(job.demand, *partition, cluster, release), job.request, constraint);
        if (placed) {
            return placed;
        }
        if (!nearest || is_nearer_miss(placed.error(), *nearest)) {
            nearest = std::move(placed.error());
        }
    }
    return refuse(std::move(*nearest));
}

/// Whether nodes or partitions that the evidence does not show could overturn a refusal.
bool depends_on_whole_cluster(Objection objection) {
    return objection != Objection::over_time_limit && objection != Objection::outside_node_limits &&
           objection != Objection::over_memory_limit && objection != Objection::partition_closed;
}

Checked<Allocation> find_place(const Job& job, const Cluster& cluster, Release release) {
    if (job.request.has(Option::nodes) && job.demand.max_nodes == 0) {
        return refuse({.objection = Objection::outside_node_limits,
                       .by = Refuser::controller,
                       .settings = given_among(job.request, {Option::nodes}),
                       .limit = 1});
    }
    return partitions_for(job.demand, job.request, cluster)
        .and_then([&](const std::vector<const Partition*>& partitions) {
            return check_names(job.demand, job.request, cluster).and_then([&] {
                return try_partitions(partitions, job, cluster, release);
            });
        })
        .map_error([&](Refusal refusal) {
            if (!cluster.complete && depends_on_whole_cluster(refusal.objection)) {
                refusal.objection = Objection::cluster_incomplete;
            }
            return refusal;
        });
}

void note_passed_over(const Request& request, const Demand& demand, std::vector<Notice>& notices) {
    for (const GivenOption& given : request.settings) {
        if (given.option == Option::foreign) {
            notices.push_back({Notice::Kind::foreign_option, {given}});
        }
    }
    const bool is_overruled =
        lists_entry(request.find(Option::gres), "gpu") && std::ranges::count_if(demand.gres, &GresDemand::is_gpu) <= 1;
    if (is_overruled && request.has(Option::gpus_per_node)) {
        notices.push_back(
            {Notice::Kind::option_overruled, given_among(request, {Option::gpus_per_node, Option::gres})});
    }
}

void note_missing_gpus(const Job& job, std::vector<Notice>& notices) {
    std::int64_t granted = 0;
    for (const NodeGrant& node : job.allocation.nodes) {
        granted += std::ssize(node.gpus);
    }
    for (const GresDemand& gres : job.demand.gres) {
        const std::int64_t asked = std::max(gres.per_job, times(gres.per_node, std::ssize(job.allocation.nodes)));
        if (gres.is_gpu() && granted < asked) {
            notices.push_back({Notice::Kind::fewer_gpus_than_asked, given_among(job.request, {gres.option}), granted});
            return;
        }
    }
}

Admission admit_part(const Request& request, const Cluster& cluster, Release release, const GresSupport& submit_host) {
    Admission admission{.job = {.request = request}};
    auto demand = check_request(request, cluster, release, submit_host, admission.notices);
    if (!demand) {
        admission.refusal = std::move(demand.error());
        return admission;
    }
    admission.job.demand = std::move(*demand);
    note_passed_over(request, admission.job.demand, admission.notices);
    if (auto allocation = find_place(admission.job, cluster, release)) {
        admission.job.allocation = std::move(*allocation);
        note_missing_gpus(admission.job, admission.notices);
    } else {
        admission.refusal = std::move(allocation.error());
    }
    return admission;
}

}  // namespace

Admission admit(const Request& request, const Cluster& cluster, Release release, const GresSupport& submit_host) {
    Admission admission = admit_part(request, cluster, release, submit_host);
    for (const Request& component : request.components) {
        if (admission.verdict() == Verdict::starts || admission.verdict() == Verdict::unknown) {
            const Refusal unplaced{.objection = Objection::heterogeneous_job};
            admission.refusal = admit_part(component, cluster, release, submit_host).refusal.value_or(unplaced);
            admission.job.allocation = {};
        }
    }
    return admission;
}

Demand demand_of(const Request& request, Release release) {
    const Cluster unseen{.complete = false};
    std::vector<Notice> notices;
    return check_request(request, unseen, release, unseen.gres, notices).value_or(Demand{});
}

std::optional<Allocation> place(const Demand& demand, const Cluster& cluster, Release release, const InUse& in_use) {
    const Request unspelt;
    const auto partitions = partitions_for(demand, unspelt, cluster);
    const auto constraint = Constraint::parse(demand.constraint);
    if (!partitions || !constraint) {
        return std::nullopt;
    }
    for (const Partition* partition : *partitions) {
        const Needs needs(demand, *partition, cluster, release);
        if (!check_partition_limits(needs, unspelt)) {
            continue;
        }
        if (auto allocation = NodeSearch(needs, *constraint, in_use).find()) {
            return allocation;
        }
    }
    return std::nullopt;
}

}  // namespace gresly
