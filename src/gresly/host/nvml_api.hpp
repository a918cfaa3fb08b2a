#pragma once

#include <array>
#include <cstdint>

// The part of NVIDIA's management library that gresly calls, so that it builds without NVIDIA's header.
// scripts/check_nvml_api.sh compares it with that header.
namespace gresly::nvml {

using Status = int;
inline constexpr Status success = 0;
inline constexpr Status no_permission = 4;
inline constexpr Status driver_not_loaded = 9;
inline constexpr Status gpu_is_lost = 15;
inline constexpr Status reset_required = 16;
inline constexpr Status version_mismatch = 18;

inline constexpr unsigned most_links = 36;
inline constexpr unsigned uncorrected_errors = 1;
inline constexpr unsigned volatile_counts = 0;
/// Holds a name, a UUID or a version.
using Text = std::array<char, 96>;

using Device = struct DeviceHandle*;

struct PciInfo {
    std::array<char, 16> legacy_bus_id;
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned device_id;
    unsigned subsystem_id;
    std::array<char, 32> bus_id;
};

struct Memory {
    std::uint64_t total;
    std::uint64_t free;
    std::uint64_t used;
};

template <typename... Arguments> struct Call {
    const char* symbol;
};

inline constexpr Call<> init{"nvmlInit_v2"};
inline constexpr Call<> shutdown{"nvmlShutdown"};
inline constexpr Call<char*, unsigned> driver_version{"nvmlSystemGetDriverVersion"};
inline constexpr Call<unsigned*> device_count{"nvmlDeviceGetCount_v2"};
inline constexpr Call<unsigned, Device*> device_by_index{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr Call<Device, char*, unsigned> name{"nvmlDeviceGetName"};
inline constexpr Call<Device, char*, unsigned> uuid{"nvmlDeviceGetUUID"};
inline constexpr Call<Device, unsigned*> minor_number{"nvmlDeviceGetMinorNumber"};
inline constexpr Call<Device, PciInfo*> pci_info{"nvmlDeviceGetPciInfo_v3"};
inline constexpr Call<Device, Memory*> memory{"nvmlDeviceGetMemoryInfo"};
inline constexpr Call<Device, unsigned, unsigned long*> cpu_affinity{"nvmlDeviceGetCpuAffinity"};
inline constexpr Call<Device, unsigned, unsigned*> link_state{"nvmlDeviceGetNvLinkState"};
inline constexpr Call<Device, unsigned, PciInfo*> link_peer{"nvmlDeviceGetNvLinkRemotePciInfo_v2"};
inline constexpr Call<Device, unsigned, unsigned, unsigned long long*> ecc_errors{"nvmlDeviceGetTotalEccErrors"};
inline constexpr Call<Device, unsigned*, unsigned*, unsigned*, unsigned*> remapped_rows{"nvmlDeviceGetRemappedRows"};
inline constexpr Call<Device, unsigned*> pages_pending{"nvmlDeviceGetRetiredPagesPendingStatus"};
inline constexpr Call<Device, unsigned*, unsigned*> mig_mode{"nvmlDeviceGetMigMode"};
inline constexpr Call<Device, unsigned*> mig_slots{"nvmlDeviceGetMaxMigDeviceCount"};
inline constexpr Call<Device, unsigned, Device*> mig_by_index{"nvmlDeviceGetMigDeviceHandleByIndex"};
inline constexpr Call<Device, unsigned*> gpu_instance_id{"nvmlDeviceGetGpuInstanceId"};
inline constexpr Call<Device, unsigned*> compute_instance_id{"nvmlDeviceGetComputeInstanceId"};

}  // namespace gresly::nvml
