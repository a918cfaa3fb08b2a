#pragma once

#include "gresly/simulate/job.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What the picture of a plan shows, with equal ranks and equal nodes folded.
namespace gresly {

enum class RankTrouble : std::uint8_t {
    none,
    /// It opens a GPU that another rank opens too, while one of the job's is idle.
    crowded,
    /// It needs a GPU and sees none.
    blind,
    /// It opens a device number that it does not have.
    out_of_range,
};

/// Ranks in the same position on each of some nodes, that see and open the same GPUs.
struct RankRow {
    /// Empty for what the batch script runs itself.
    Indexes ranks;
    /// By Slurm's index. Nothing: unknown.
    std::optional<Indexes> sees;
    Indexes opens;
    /// Ordinals.
    Indexes lacks;
    RankTrouble trouble = RankTrouble::none;
    /// "torchrun, 4 workers", if a launcher starts the processes.
    std::string launcher;
};

/// Nodes of one kind on which the job holds the same, and its ranks do the same.
struct NodeTable {
    /// In `Cluster::nodes`.
    std::vector<std::size_t> nodes;
    /// The job's, on the first of them.
    const NodeGrant* grant = nullptr;
    std::vector<RankRow> rows;
};

/// Those with a rank in trouble come first.
std::vector<NodeTable> tables_of_step(const JobOutcome& job, const StepOutcome& step);
/// All of the job's nodes, with what the script runs without srun on the first.
std::vector<NodeTable> tables_of_script(const JobOutcome& job);

}  // namespace gresly
