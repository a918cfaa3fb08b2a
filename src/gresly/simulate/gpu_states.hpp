#pragma once

#include "gresly/model/cluster.hpp"
#include "gresly/model/workload.hpp"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace gresly {

/// The first that applies is a GPU's state.
enum class GpuState : std::uint8_t { allocated, out, reserved, stranded, free };
inline constexpr std::array all_gpu_states{GpuState::allocated, GpuState::free, GpuState::stranded, GpuState::reserved,
                                           GpuState::out};
std::string_view name_of(GpuState state);

struct GpuStatus {
    int index = 0;
    std::string_view type;
    GpuState state = GpuState::free;
    /// Those that hold it, or that strand it.
    std::vector<const RunningJob*> jobs;
};

struct NodeStatus {
    /// In `Cluster::nodes`.
    std::size_t node = 0;
    std::vector<GpuStatus> gpus;
    /// Why its GPUs that no job holds cannot be had: CPUs, memory, an exclusive job, a reservation or its own state.
    std::optional<WaitCause> cause;
    const Reservation* reservation = nullptr;
};

/// Of every node that has GPUs. The arguments must outlive the result.
std::vector<NodeStatus> gpu_states_of(const Cluster& cluster, const Workload& workload);

}  // namespace gresly
