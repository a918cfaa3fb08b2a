#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/launch/script.hpp"

namespace gresly {

/// A job that starts, and what its script does.
struct StartedJob {
    const Submission& submission;
    const Job& job;
    const Cluster& cluster;
    /// The evidence shows no nodes, so `cluster` was made to fit the request.
    bool cluster_is_assumed;
    const ScriptOutcome& script;
};

/// Steps that srun refuses or holds up, and programs that do not get the GPUs that they open.
/// What `earlier` findings account for is not explained again.
Findings diagnose_programs(const Context& context, const StartedJob& started, std::span<const Finding> earlier);

}  // namespace gresly
