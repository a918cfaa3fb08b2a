#pragma once

#include "gresly/engine/job/offer.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gresly {

/// A node that could take a part of the job.
struct Candidate {
    /// In `Cluster::nodes`.
    std::size_t node = 0;
    std::int64_t weight = 1;
    bool is_required = false;
    const FreeResources* room = nullptr;
    const Offer* offer = nullptr;
};

/// A chosen node, with as much of its offer as is left for it when its turn comes.
struct Pick {
    Candidate candidate;
    std::int64_t cpus = 0;
    /// For each of the job's GRES.
    std::vector<std::int64_t> gres;
};

/// Chooses among candidates that are in node order, and returns the picks in that order. Nothing if none suffice.
std::optional<std::vector<Pick>> choose_nodes(std::span<const Candidate> candidates, const EffectiveRequest& needs);

}  // namespace gresly
