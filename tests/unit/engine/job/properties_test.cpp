#include "engine/job/trial.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

namespace gresly {
namespace {

int any_from(int least, int most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <typename T> T any_of(const std::vector<T>& choices) {
    return choices.at(any_from(0, static_cast<int>(choices.size()) - 1));
}

Series any_series() {
    return all_series.at(any_from(0, all_series.size() - 1));
}

Cluster any_cluster() {
    std::vector<NodeKind> kinds;
    for (const char* type : {"a100", "t4"}) {
        kinds.push_back(gpu_node({any_from(1, 4), any_from(2, 8), any_from(1, 2)}, any_from(1, 8), type));
        kinds.back().weight = any_from(1, 2);
    }
    std::vector<std::size_t> nodes(any_from(1, 5));
    std::ranges::generate(nodes, [] { return any_from(0, 1); });
    return cluster_of(std::move(kinds), nodes);
}

std::string any_gpu_request() {
    const auto form = any_of<std::string>({"--gres=gpu:", "--gres=gpu:t4:", "--gpus=", "--gpus-per-node=",
                                           "-n2 --gpus-per-task=", "--sockets-per-node=1 --gpus-per-socket="});
    return fmt::format("{}{} {} {}", form, any_from(1, 4),
                       any_of<std::string>({"", "-N1", "-N2", "-n3", "-N1-3", "-N2 --ntasks-per-node=2"}),
                       any_of<std::string>({"", "", "-c3", "--cpus-per-gpu=2", "--mem=100G", "--mem-per-gpu=50G",
                                            "--exclusive", "--gres-flags=enforce-binding"}));
}

/// Fails if a GPU or a CPU is in two of the grants, or is not the node's, or if a node's memory is overdrawn.
void assert_disjoint(const InUse& grants, const Cluster& cluster) {
    std::set<std::pair<std::size_t, int>> gpus;
    std::set<std::pair<std::size_t, int>> cpus;
    std::map<std::size_t, std::int64_t> memory;
    for (const NodeGrant& grant : grants) {
        const NodeKind& kind = cluster.kind_of(grant.node);
        for (const int gpu : grant.gpus) {
            RC_ASSERT(gpu < std::ssize(kind.gpus.or_empty()));
            RC_ASSERT(gpus.emplace(grant.node, gpu).second);
        }
        for (const int cpu : grant.cpus) {
            RC_ASSERT(cpu < kind.layout.value().threads());
            RC_ASSERT(cpus.emplace(grant.node, cpu).second);
        }
        memory[grant.node] += grant.memory_mb;
        RC_ASSERT(memory[grant.node] <= kind.memory_mb.or_zero());
    }
}

RC_GTEST_PROP(JobProperties, NoGpuIsGivenToTwoJobs, ()) {
    const Cluster cluster = any_cluster();
    const Series series = any_series();
    InUse in_use;
    for (int job = 0; job < 12; ++job) {
        const Trial trial(any_gpu_request(), cluster, series);
        const auto placed = trial.admission.refusal
                                ? std::nullopt
                                : place(trial.admission.job.resources, cluster, trial.release, in_use);
        if (placed) {
            in_use.insert(in_use.end(), placed->nodes.begin(), placed->nodes.end());
        }
    }
    RC_PRE(!in_use.empty());
    assert_disjoint(in_use, cluster);
}

RC_GTEST_PROP(JobProperties, AnAdmittedJobStartsOnceTheClusterIsIdle, ()) {
    const Trial trial(any_gpu_request(), any_cluster(), any_series());
    RC_PRE(!trial.admission.refusal);
    const auto placed = place(trial.admission.job.resources, trial.cluster, trial.release, {});
    RC_ASSERT(placed.has_value());
    RC_ASSERT(placed->nodes == trial.admission.job.allocation.nodes);
}

RC_GTEST_PROP(JobProperties, NoGpuIsGivenToTwoSteps, ()) {
    const Trial trial("-N1 -n4 --gres=gpu:" + std::to_string(any_from(2, 4)), any_cluster(), any_series());
    RC_PRE(!trial.admission.refusal && trial.release.has(since(Series::v20_11)));
    InUse steps;
    for (int count = 0; count < 4; ++count) {
        const Step step = trial.step(fmt::format("--exact -n1 --gres=gpu:{}", any_from(1, 2)), steps);
        steps.insert(steps.end(), step.nodes.begin(), step.nodes.end());
    }
    RC_ASSERT(!steps.empty());
    assert_disjoint(steps, trial.cluster);
}

RC_GTEST_PROP(JobProperties, ARankHasOnlyGpusOfItsJob, ()) {
    const Trial trial(any_gpu_request(), any_cluster(), any_series());
    RC_PRE(!trial.admission.refusal);
    const auto& nodes = trial.admission.job.allocation.nodes;
    const auto binding = any_of<std::string>({"closest", "single:1", "map_gpu:7,0", "mask_gpu:0xf0,0x3"});
    for (const Rank& rank : trial.step("--gpu-bind=" + binding).ranks) {
        const auto held = std::ranges::find(nodes, rank.node, &NodeGrant::node);
        RC_ASSERT(held != nodes.end());
        RC_ASSERT(std::ranges::includes(held->gpus, rank.gpus));
    }
}

}  // namespace
}  // namespace gresly
