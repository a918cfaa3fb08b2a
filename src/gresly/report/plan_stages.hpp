#pragma once

#include "gresly/report/plan_nodes.hpp"

#include <vector>

namespace gresly {

/// One command of a job as the picture shows it, with the rounds of a loop that look alike or run side by side.
struct Stage {
    /// None where the picture shows only what the job holds.
    Span command;
    /// Null for what the batch script runs itself.
    const StepOutcome* step = nullptr;
    std::vector<NodeTable> tables;
    std::size_t times = 1;
    /// How many of those times it has to wait for an earlier step.
    std::size_t waits = 0;
    /// A launcher such as mpirun starts workers on the job's other nodes, and those are not followed.
    bool reaches_out = false;
};

/// In the order of the script's text. Commands that have nothing to do with GPUs are left out where others do.
std::vector<Stage> stages_of(const JobOutcome& job);

}  // namespace gresly
