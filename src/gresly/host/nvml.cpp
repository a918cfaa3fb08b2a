#include "gresly/host/nvml.hpp"

#include "gresly/base/text.hpp"
#include "gresly/host/nvml_api.hpp"
#include "gresly/host/watchdog.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>

namespace gresly {
namespace {

// What the library answers, in a form that can cross a pipe. A refused query leaves its default.

struct InstanceAnswers {
    nvml::Text name;
    nvml::Text uuid;
    unsigned gpu_instance;
    unsigned compute_instance;
};

struct HealthAnswers {
    /// Of the queries, since a card may give its handle and then fail.
    std::array<nvml::Status, 3> statuses;
    unsigned long long ecc_errors;
    unsigned remap_pending;
    unsigned remap_failed;
    unsigned pages_pending;
};

struct GpuAnswers {
    nvml::Status status;
    HealthAnswers health;
    nvml::Text name;
    nvml::Text uuid;
    bool has_minor;
    unsigned minor;
    nvml::PciInfo pci;
    nvml::Memory memory;
    std::array<unsigned long, 64> affinity;
    std::array<nvml::PciInfo, nvml::most_links> peers;
    unsigned mig_mode;
    unsigned instance_count;
    std::array<InstanceAnswers, 8> instances;
};

struct NvmlAnswers {
    bool has_library;
    bool has_unversioned_name;
    nvml::Status status;
    nvml::Text driver_version;
    unsigned gpu_count;
    std::array<GpuAnswers, 64> gpus;
};

/// Lives only in the child process, so the library is never unloaded.
class NvmlLibrary {
public:
    explicit NvmlLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY)) {}

    explicit operator bool() const { return handle_ != nullptr; }

    /// Old drivers lack some of the functions.
    template <typename... Arguments>
    nvml::Status operator()(nvml::Call<Arguments...> call, std::type_identity_t<Arguments>... arguments) const {
        const auto function = reinterpret_cast<nvml::Status (*)(Arguments...)>(dlsym(handle_, call.symbol));
        return function == nullptr ? -1 : function(arguments...);
    }

private:
    void* handle_;
};

void ask_about_instances(const NvmlLibrary& call, nvml::Device device, GpuAnswers& gpu) {
    unsigned slots = 0;
    call(nvml::mig_slots, device, &slots);
    for (unsigned slot = 0; slot < slots && gpu.instance_count < gpu.instances.size(); ++slot) {
        if (nvml::Device handle = nullptr; call(nvml::mig_by_index, device, slot, &handle) == nvml::success) {
            InstanceAnswers& instance = gpu.instances.at(gpu.instance_count++);
            call(nvml::name, handle, instance.name.data(), sizeof instance.name);
            call(nvml::uuid, handle, instance.uuid.data(), sizeof instance.uuid);
            call(nvml::gpu_instance_id, handle, &instance.gpu_instance);
            call(nvml::compute_instance_id, handle, &instance.compute_instance);
        }
    }
}

void ask_about_health(const NvmlLibrary& call, nvml::Device device, HealthAnswers& health) {
    unsigned corrected_rows = 0;
    unsigned uncorrected_rows = 0;
    health.statuses = {
        call(nvml::ecc_errors, device, nvml::uncorrected_errors, nvml::volatile_counts, &health.ecc_errors),
        call(nvml::remapped_rows, device, &corrected_rows, &uncorrected_rows, &health.remap_pending,
             &health.remap_failed),
        call(nvml::pages_pending, device, &health.pages_pending)};
}

void ask_about_gpu(const NvmlLibrary& call, unsigned index, GpuAnswers& gpu) {
    nvml::Device device = nullptr;
    gpu.status = call(nvml::device_by_index, index, &device);
    if (gpu.status != nvml::success) {
        return;
    }
    call(nvml::name, device, gpu.name.data(), sizeof gpu.name);
    call(nvml::uuid, device, gpu.uuid.data(), sizeof gpu.uuid);
    gpu.has_minor = call(nvml::minor_number, device, &gpu.minor) == nvml::success;
    call(nvml::pci_info, device, &gpu.pci);
    call(nvml::memory, device, &gpu.memory);
    ask_about_health(call, device, gpu.health);
    call(nvml::cpu_affinity, device, static_cast<unsigned>(gpu.affinity.size()), gpu.affinity.data());
    for (unsigned link = 0; link < nvml::most_links; ++link) {
        if (unsigned active = 0; call(nvml::link_state, device, link, &active) == nvml::success && active != 0) {
            call(nvml::link_peer, device, link, &gpu.peers.at(link));
        }
    }
    if (unsigned pending = 0;
        call(nvml::mig_mode, device, &gpu.mig_mode, &pending) == nvml::success && gpu.mig_mode != 0) {
        ask_about_instances(call, device, gpu);
    }
}

void ask_library(const std::string& path, NvmlAnswers& answers) {
    const NvmlLibrary call(path);
    answers.has_library = static_cast<bool>(call);
    if (!call) {
        return;
    }
    answers.has_unversioned_name = !path.ends_with(".so.1") || NvmlLibrary(path.substr(0, path.size() - 2));
    answers.status = call(nvml::init);
    if (answers.status == nvml::success) {
        call(nvml::driver_version, answers.driver_version.data(), sizeof answers.driver_version);
        answers.status = call(nvml::device_count, &answers.gpu_count);
        answers.gpu_count = std::min(answers.gpu_count, static_cast<unsigned>(answers.gpus.size()));
        for (unsigned index = 0; index < answers.gpu_count; ++index) {
            ask_about_gpu(call, index, answers.gpus.at(index));
        }
        call(nvml::shutdown);
    }
}

std::string text_of(std::span<const char> buffer) {
    return {buffer.begin(), std::ranges::find(buffer, '\0')};
}

std::optional<Indexes> cpus_in_mask(std::span<const unsigned long> words) {
    constexpr std::size_t word_bits = sizeof(unsigned long) * CHAR_BIT;
    Indexes cpus;
    for (std::size_t cpu = 0; cpu < words.size() * word_bits; ++cpu) {
        if (((words[cpu / word_bits] >> (cpu % word_bits)) & 1U) != 0) {
            cpus.push_back(static_cast<int>(cpu));
        }
    }
    return cpus.empty() ? std::nullopt : std::optional(cpus);
}

MigInstance instance_of(const InstanceAnswers& answers, std::optional<int> gpu_minor) {
    // Its name is the GPU's, and then "MIG 1g.5gb".
    const std::string name = text_of(answers.name);
    MigInstance instance{.profile = contains(name, "MIG ") ? name.substr(name.rfind(' ') + 1) : "",
                         .uuid = text_of(answers.uuid)};
    if (gpu_minor) {
        instance.capability_minors = mig_capability_minors(*gpu_minor, static_cast<int>(answers.gpu_instance),
                                                           static_cast<int>(answers.compute_instance));
    }
    return instance;
}

void add_health(const HealthAnswers& health, Gpu& gpu) {
    using enum CardFaultKind;
    gpu.lost = std::ranges::count(health.statuses, nvml::gpu_is_lost) > 0;
    gpu.add_fault({needs_reset, std::ranges::count(health.statuses, nvml::reset_required) > 0 ? 1 : 0});
    gpu.add_fault(
        {uncorrectable_ecc, health.statuses[0] == nvml::success ? static_cast<std::int64_t>(health.ecc_errors) : 0});
    gpu.add_fault({remap_failed, health.statuses[1] == nvml::success ? health.remap_failed : 0});
    gpu.add_fault({remap_pending, health.statuses[1] == nvml::success ? health.remap_pending : 0});
    gpu.add_fault({remap_pending, health.statuses[2] == nvml::success ? health.pages_pending : 0});
}

Gpu gpu_of_answers(const GpuAnswers& answers, std::span<const GpuAnswers> all) {
    if (answers.status != nvml::success) {
        return {.lost = true};
    }
    Gpu gpu{.name = text_of(answers.name),
            .minor = answers.has_minor ? std::optional(static_cast<int>(answers.minor)) : std::nullopt,
            .uuid = text_of(answers.uuid),
            .pci_address = normal_pci_address(text_of(answers.pci.bus_id)),
            .cpus = cpus_in_mask(answers.affinity)};
    if (answers.memory.total > 0) {
        gpu.memory_mb = static_cast<std::int64_t>(answers.memory.total >> 20U);
    }
    add_health(answers.health, gpu);
    gpu.nvlinks.emplace();
    for (const GpuAnswers& other : all) {
        const std::string address = text_of(other.pci.bus_id);
        const auto leads_there = [&](const nvml::PciInfo& peer) {
            return !address.empty() && text_of(peer.bus_id) == address;
        };
        gpu.nvlinks->push_back(static_cast<int>(std::ranges::count_if(answers.peers, leads_there)));
    }
    if (answers.mig_mode != 0) {
        gpu.mig.emplace();
        for (const InstanceAnswers& instance : std::span(answers.instances).first(answers.instance_count)) {
            gpu.mig->push_back(instance_of(instance, gpu.minor));
        }
    }
    return gpu;
}

}  // namespace

Result<NvmlReport> ask_nvml(const std::string& library, std::chrono::milliseconds timeout) {
    const auto asked =
        ask_with_timeout<NvmlAnswers>([&](NvmlAnswers& answers) { ask_library(library, answers); }, timeout);
    if (!asked) {
        return pass_on(asked);
    }
    const NvmlAnswers& answers = **asked;
    if (!answers.has_library) {
        return NvmlReport{.state = Nvml::no_library};
    }
    switch (answers.status) {
    case nvml::success: break;
    case nvml::driver_not_loaded: return NvmlReport{.state = Nvml::driver_not_loaded};
    case nvml::version_mismatch: return NvmlReport{.state = Nvml::version_mismatch};
    default: return fail("failed with error {}", answers.status);
    }
    // A cgroup keeps this process from such GPUs; they are not lost.
    std::vector<GpuAnswers> permitted(answers.gpus.begin(), answers.gpus.begin() + answers.gpu_count);
    std::erase_if(permitted, [](const GpuAnswers& gpu) { return gpu.status == nvml::no_permission; });
    NvmlReport report{.state = answers.has_unversioned_name ? Nvml::ok : Nvml::no_dev_symlink,
                      .driver_version = text_of(answers.driver_version)};
    for (const GpuAnswers& gpu : permitted) {
        report.gpus.push_back(gpu_of_answers(gpu, permitted));
    }
    return report;
}

}  // namespace gresly
