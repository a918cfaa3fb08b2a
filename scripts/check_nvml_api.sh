#!/bin/sh
# Compares src/gresly/host/nvml_api.hpp with NVIDIA's header: every function's arguments, the structs and the constants.
# Usage: scripts/check_nvml_api.sh PATH/TO/nvml.h    (conda-forge has it in cuda-nvml-dev)
set -eu
header=${1:?usage: $0 PATH/TO/nvml.h}
sources=$(dirname "$0")/../src

{
    cat <<'END'
#include "gresly/host/nvml_api.hpp"
#include <cstddef>
#include <type_traits>
namespace ours = gresly::nvml;

template <typename A, typename B> constexpr bool alike() {
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
        return alike<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    } else if constexpr (std::is_same_v<A, ours::DeviceHandle>) {
        return std::is_same_v<B*, nvmlDevice_t>;
    } else if constexpr (std::is_pointer_v<A> || std::is_pointer_v<B>) {
        return false;
    } else {
        return sizeof(A) == sizeof(B);
    }
}
template <typename... A, typename... B> constexpr bool matches(ours::Call<A...>, nvmlReturn_t (*)(B...)) {
    return (alike<A, B>() && ...);
}
static_assert(sizeof(ours::Status) == sizeof(nvmlReturn_t) && ours::success == NVML_SUCCESS);
static_assert(ours::no_permission == NVML_ERROR_NO_PERMISSION);
static_assert(ours::driver_not_loaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(ours::version_mismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);
static_assert(ours::gpu_is_lost == NVML_ERROR_GPU_IS_LOST && ours::reset_required == NVML_ERROR_RESET_REQUIRED);
static_assert(ours::uncorrected_errors == NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
static_assert(ours::volatile_counts == NVML_VOLATILE_ECC);
static_assert(ours::most_links >= NVML_NVLINK_MAX_LINKS);
static_assert(sizeof(ours::Text) >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(sizeof(ours::Text) >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(sizeof(ours::Text) >= NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);
static_assert(offsetof(ours::PciInfo, bus_id) == offsetof(nvmlPciInfo_t, busId));
static_assert(offsetof(ours::Memory, total) == offsetof(nvmlMemory_t, total));
END
    sed -n 's/.* \([a-z_]*\){"\(nvml[A-Za-z0-9_]*\)"};$/static_assert(matches(ours::\1, \2));/p' \
        "$sources/gresly/host/nvml_api.hpp"
} | "${CXX:-c++}" -std=c++20 -fsyntax-only -I "$sources" -include "$header" -x c++ -
echo "nvml_api.hpp agrees with $header"
