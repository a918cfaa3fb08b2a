#include "gresly/launch/launchers/known.hpp"

namespace gresly {

/// `TorchDistributedEnvironment().export()` leaves each task only the device that its local rank names.
std::optional<DeviceOverride> submitit_override(const Invocation& call, const ProgramSource& source) {
    const Fact<int> local_id = call.number_in("SLURM_LOCALID");
    if (!source.submitit_export || !local_id.has_value()) {
        return std::nullopt;
    }
    return DeviceOverride{"CUDA_VISIBLE_DEVICES", std::to_string(local_id.or_zero()), *source.submitit_export};
}

}  // namespace gresly
