#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/simulate/job.hpp"

namespace gresly {

/// The cluster as the scheduler sees it, for rules that try jobs of their own on it.
struct ExaminedCluster {
    const Context& context;
    const JobSimulator& simulator;

    [[nodiscard]] const Cluster& cluster() const { return simulator.cluster(); }
};

}  // namespace gresly
