#pragma once

namespace gresly {

/// Which variables name a device to a job: gres.conf's Flags=, or the vendor that AutoDetect found.
struct DeviceVariables {
    /// CUDA_VISIBLE_DEVICES.
    bool cuda = false;
    /// ROCR_VISIBLE_DEVICES.
    bool rocr = false;
    /// ZE_AFFINITY_MASK.
    bool level_zero = false;
    /// GPU_DEVICE_ORDINAL.
    bool opencl = false;

    bool operator==(const DeviceVariables&) const = default;
};

}  // namespace gresly
