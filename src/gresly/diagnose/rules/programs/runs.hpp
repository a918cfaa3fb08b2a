#pragma once

#include "gresly/diagnose/rules/programs/programs.hpp"

#include <algorithm>
#include <vector>

namespace gresly {

struct RunMember {
    const Process* process = nullptr;
    /// Zero in the batch script.
    int rank = 0;
};

/// The processes of a run on one node.
struct NodeRun {
    /// In `Cluster::nodes`.
    std::size_t node = 0;
    /// Never empty.
    std::vector<RunMember> members;
    /// What Slurm gave them together.
    Indexes gpus;
    /// How many tasks they belong to.
    int tasks = 0;

    [[nodiscard]] const Process& first() const { return *members.front().process; }
    [[nodiscard]] std::int64_t size() const { return std::ssize(members); }
};

/// The processes that one command starts together: a step's tasks, a launcher's workers, or background jobs.
struct Run {
    /// Null for what the batch script runs itself.
    const StepOutcome* step = nullptr;
    /// Never empty.
    std::vector<NodeRun> nodes;

    [[nodiscard]] const Process& first() const { return nodes.front().first(); }
    [[nodiscard]] int tasks() const;
};

/// A process of a run, and its node.
struct Culprit {
    const NodeRun* node = nullptr;
    const Process* process = nullptr;

    explicit operator bool() const { return process != nullptr; }
};

template <typename Test> Culprit find_process(const Run& run, Test test) {
    for (const NodeRun& node : run.nodes) {
        const auto found =
            std::ranges::find_if(node.members, [&](const RunMember& each) { return test(*each.process); });
        if (found != node.members.end()) {
            return {&node, found->process};
        }
    }
    return {};
}

/// Those that only list GPUs come last, and before them those of which little is known.
std::vector<Run> runs_of(const StartedJob& started);

}  // namespace gresly
