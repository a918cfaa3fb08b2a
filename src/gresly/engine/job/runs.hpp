#pragma once

#include "gresly/engine/job/choice.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gresly {

/// What some nodes offer together, or what a job still lacks.
struct Supply {
    std::int64_t nodes = 0;
    std::int64_t cpus = 0;
    /// For each of the job's GRES.
    std::vector<std::int64_t> gres;

    [[nodiscard]] bool covers(const Supply& lack) const;
};

/// What one node counts for when nodes are compared.
Supply supply_of(const Offer& offer, const EffectiveRequest& needs);

/// Neighbouring candidates that Slurm likes equally well.
struct CandidateRun {
    std::span<const Candidate> nodes;
    /// Of those that are not required.
    Supply supply;
    bool has_required = false;
};

/// A partition's runs in the order in which Slurm draws on them: beside a required node, then by weight, and among
/// equals the smallest that covers what the job lacks, or else the largest.
class RunQueue {
public:
    /// The candidates are in node order, and must outlive it.
    RunQueue(std::span<const Candidate> candidates, const EffectiveRequest& needs);

    /// Nothing once all are taken.
    std::optional<CandidateRun> take(const Supply& lack);

private:
    struct Entry {
        CandidateRun run;
        /// The most of each thing that it or a later one of its rank has, so that few calls need to search.
        Supply ceiling;
    };

    std::vector<Entry> entries_;
    std::size_t next_ = 0;
    bool smallest_first_ = false;
};

}  // namespace gresly
