#include "gresly/host/runtime.hpp"

#include "gresly/base/shared_library.hpp"
#include "gresly/host/watchdog.hpp"
#include "gresly/model/hardware.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// The two runtimes have the same three calls, and the same status for "no device".
struct RuntimeApi {
    std::string_view name;
    std::array<const char*, 4> libraries;
    const char* init;
    const char* count;
    /// CUDA wants a handle in place of the ordinal.
    const char* handle;
    const char* address;
};

constexpr RuntimeApi cuda_api{"cuda",        {"libcuda.so.1"},     "cuInit", "cuDeviceGetCount",
                              "cuDeviceGet", "cuDeviceGetPCIBusId"};
constexpr RuntimeApi hip_api{
    "hip",          {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
    "hipInit",      "hipGetDeviceCount",
    "hipDeviceGet", "hipDeviceGetPCIBusId"};
constexpr int no_device = 100;

struct RuntimeAnswer {
    bool is_loaded = false;
    int status = 0;
    int count = 0;
    std::array<std::array<char, 32>, 128> addresses{};
};

void ask_library(const SharedLibrary& library, const RuntimeApi& api, RuntimeAnswer& answer) {
    answer.is_loaded = true;
    const int started = library.function<int(unsigned)>(api.init)(0);
    // HIP starts with an error of its own where it has no device, and says which when it is asked to count.
    answer.status = started == 0 || api.name == "hip" ? library.function<int(int*)>(api.count)(&answer.count) : started;
    answer.count = answer.status == 0 ? std::clamp(answer.count, 0, static_cast<int>(answer.addresses.size())) : 0;
    for (int ordinal = 0; ordinal < answer.count; ++ordinal) {
        auto& address = answer.addresses.at(static_cast<std::size_t>(ordinal));
        if (int device = 0; library.function<int(int*, int)>(api.handle)(&device, ordinal) == 0) {
            library.function<int(char*, int, int)>(api.address)(address.data(), static_cast<int>(address.size()) - 1,
                                                                device);
        }
    }
}

}  // namespace

Result<RuntimeDevices> ask_runtime(bool prefers_hip, std::chrono::milliseconds timeout) {
    const RuntimeApi& api = prefers_hip ? hip_api : cuda_api;
    const auto answer = ask_with_timeout<RuntimeAnswer>(
        [&](RuntimeAnswer& into) {
            for (const char* const name : api.libraries) {
                if (const auto library = name == nullptr ? fail("no more") : SharedLibrary::open(name)) {
                    ask_library(*library, api, into);
                    return;
                }
            }
        },
        timeout);
    if (!answer) {
        return fail("{} did not answer: {}", api.libraries.front(), answer.error().message);
    }
    const RuntimeAnswer& said = **answer;
    if (!said.is_loaded) {
        return fail("{} cannot be loaded", api.libraries.front());
    }
    if (said.status != 0 && said.status != no_device) {
        return fail("{} fails with error {}", api.libraries.front(), said.status);
    }
    RuntimeDevices devices{.runtime = std::string(api.name)};
    for (const auto& address : std::span(said.addresses).first(static_cast<std::size_t>(said.count))) {
        devices.addresses.push_back(normal_pci_address(address.data()));
    }
    return devices;
}

}  // namespace gresly
