#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/base/span.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// A GPU of the node, as one process finds it. An empty text or an empty optional could not be found out.
struct ProbedGpu {
    std::string uuid;
    std::string name;
    std::string file;
    std::optional<int> numa_node;
    /// To the process's step.
    std::optional<bool> allocated;
    std::optional<bool> can_open;
    /// The number by which the runtime knows it. Also empty if the runtime does not count it.
    std::optional<int> ordinal;
};

/// What `gresly probe` measured in one process.
struct ProbedRank {
    std::string host;
    std::string job;
    std::string step;
    std::optional<int> rank;
    std::optional<int> local_id;
    /// Those that name devices or ranks.
    std::map<std::string, std::string> variables;
    Indexes cpus;
    Indexes numa_nodes;
    std::vector<ProbedGpu> gpus;
    /// "cuda" or "hip". Empty if neither library answered.
    std::string runtime;
    /// How many devices it counts, which may be more than could be matched with `gpus`.
    int devices = 0;
    /// What could not be found out, as clauses.
    std::vector<std::string> unknown;
    Span at;

    /// The positions of the GPUs of which something is known to hold.
    [[nodiscard]] Indexes where(std::optional<bool> ProbedGpu::* property) const;
    /// The positions of those that the runtime counts, in its order.
    [[nodiscard]] std::vector<int> counted() const;
};

}  // namespace gresly
