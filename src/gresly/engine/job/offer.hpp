#pragma once

#include "gresly/engine/job/free_resources.hpp"

#include <tl/expected.hpp>

#include <cstdint>
#include <vector>

namespace gresly {

/// Slurm first looks for a place with only the cores beside the GPUs, and then for any.
enum class Reach : std::uint8_t { near_gpus, whole_node };

/// The most of a node that a job could use.
struct Offer {
    /// How many on each socket.
    std::vector<int> cores;
    std::int64_t cpus = 0;
    /// All that those cores have, which may be more than the tasks can use.
    std::int64_t cpus_of_cores = 0;
    std::int64_t max_tasks = 0;
    /// For each of the job's GRES.
    std::vector<std::int64_t> gres;
    /// The sum of those that are GPUs.
    std::int64_t gpus = 0;
    /// Among nodes of one weight, Slurm prefers those on which more of the job's GPUs would fit.
    std::int64_t gpu_fit_score = 0;
};

/// The first test that a node fails.
struct Shortfall {
    NodeTest test = NodeTest::cpus;
    /// Which of the job's GRES, for the two tests of GRES; for `sockets`, whether it is sockets, cores or threads.
    std::size_t part = 0;
    std::int64_t wanted = 0;
    std::int64_t has = 0;
    /// Slurm's test at submission overlooks it.
    bool pends = false;
};

tl::expected<Offer, Shortfall> make_offer(const FreeResources& room, const EffectiveRequest& needs, Reach reach);

/// The tests that Slurm makes of a node's size alone, before it looks at GRES.
std::optional<Shortfall> test_size(const FreeResources& room, const EffectiveRequest& needs);

}  // namespace gresly
