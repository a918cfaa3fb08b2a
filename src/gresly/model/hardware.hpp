#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/cpu_layout.hpp"
#include "gresly/model/fact.hpp"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

enum class Vendor : std::uint8_t { nvidia, amd, intel, aws };

struct MigInstance {
    /// "1g.5gb".
    std::string profile;
    std::string uuid;
    /// The numbers of its two files in /dev/nvidia-caps, where known.
    std::vector<int> capability_minors;
};

struct MigFileOwner {
    int gpu_minor = 0;
    /// The number of the GPU instance's own file, which those of its compute instances follow.
    int instance_minor = 0;
};

enum class CardFaultKind : std::uint8_t {
    remap_failed,
    sram_worn_out,
    needs_reset,
    uncorrectable_ecc,
    fabric_not_ready,
    remap_pending,
    query_fails,
    inforom_corrupt
};

/// What the driver says is wrong with a card now.
struct CardFault {
    CardFaultKind kind = CardFaultKind::needs_reset;
    std::int64_t count = 1;
    Span at;
};

/// A physical GPU. An empty text or an empty optional is unknown.
struct Gpu {
    Vendor vendor = Vendor::nvidia;
    /// As the driver gives it: "NVIDIA A100-SXM4-40GB".
    std::string name;
    /// A table cut the name short, so it is only a prefix.
    bool name_is_cut = false;
    /// The N of /dev/nvidiaN or /dev/dri/renderDN, which need not be its index.
    std::optional<int> minor;
    std::string uuid;
    /// "0000:3b:00.0".
    std::string pci_address;
    /// The nearby cores, as Slurm numbers them.
    std::optional<Indexes> cores;
    /// The same as the operating system numbers CPUs, which is what nvidia-smi prints.
    std::optional<Indexes> cpus;
    std::optional<int> numa_node;
    /// The number of links to each GPU of the machine.
    std::optional<std::vector<int>> nvlinks;
    /// Set when MIG mode is on.
    std::optional<std::vector<MigInstance>> mig;
    std::optional<bool> has_device_file;
    /// The driver no longer reaches it.
    bool lost = false;
    /// One of a kind.
    std::vector<CardFault> faults;
    std::optional<std::int64_t> memory_mb;
    /// Its load at the moment of the listing.
    std::optional<std::int64_t> used_memory_mb;
    std::optional<int> percent_busy;
    /// Its compute mode admits one process only.
    std::optional<bool> exclusive_process;
    std::optional<bool> drives_display;
    Span at;

    /// A count of zero is no fault.
    void add_fault(const CardFault& fault);
};

/// Whether Slurm can ask NVIDIA's library on a machine.
enum class Nvml : std::uint8_t { ok, no_plugin, no_library, no_dev_symlink, driver_not_loaded, version_mismatch };

/// What is true of a machine, whatever its configuration says.
struct Machine {
    Fact<CpuLayout> layout;
    /// Of a CPU with two kinds of core, that of the performance cores alone.
    Fact<CpuLayout> performance_layout;
    /// Those that have CPUs.
    Fact<int> numa_nodes;
    Fact<int> l3_caches;
    Fact<std::int64_t> memory_mb;
    /// In the order of the vendor's runtime: that of the bus for NVIDIA, and of the KFD nodes for AMD.
    Fact<std::vector<Gpu>> gpus;
    /// What a listing taken inside a job showed, which may be only a part of the machine.
    Fact<std::vector<Gpu>> gpus_seen_in_job;
    /// Slurm's core index for each of the operating system's CPU ids; -1 for a CPU that is offline.
    Fact<std::vector<int>> core_of_cpu;
    /// Of NVIDIA's kernel module: "550.54.15".
    Fact<std::string> driver_version;
    /// Character devices other than the GPUs' own. Known only if the list is complete.
    Fact<std::vector<std::string>> other_devices;
    /// Device files that the evidence shows not to exist.
    std::vector<Located<std::string>> missing_devices;
    Fact<Nvml> nvml;
    /// Where `gresly detect` notes that the driver did not answer.
    Span driver_hang;
    /// It has NVSwitches, and no fabric manager runs. The fact is absent or unknown otherwise.
    Fact<bool> lacks_fabric_manager;
    /// The node is up with more GPUs than its own listing, now in `gpus_seen_in_job`, shows.
    bool is_listed_short = false;
    /// It fetches its configuration from the controller.
    Fact<bool> configless;
    /// A submit host with no slurmd.
    bool is_client = false;
    /// It comes from a hardware.json, which leaves nothing for listings to add.
    bool is_described = false;

    [[nodiscard]] bool shows_several_mig_instances() const;
};

inline constexpr std::array all_vendors{Vendor::nvidia, Vendor::amd, Vendor::intel, Vendor::aws};
inline constexpr std::array all_nvml_states{
    Nvml::ok, Nvml::no_plugin, Nvml::no_library, Nvml::no_dev_symlink, Nvml::driver_not_loaded, Nvml::version_mismatch};

/// As hardware.json spells them.
std::string_view name_of(Vendor vendor);
std::string_view name_of(Nvml state);

bool has_nvlinks(const Gpu& gpu);
/// "/dev/nvidia3" or "/dev/dri/renderD128". Empty if its minor number is unknown.
std::string device_file_of(const Gpu& gpu);
/// "/dev/nvidia-caps/nvidia-cap12".
std::string capability_file(int minor);
/// The numbers that NVIDIA's driver gives to the files of a GPU instance and one of its compute instances.
std::vector<int> mig_capability_minors(int gpu_minor, int gpu_instance, int compute_instance);
/// The other way: whose file has this number. Nothing for the driver's general files.
std::optional<MigFileOwner> owner_of_mig_file(int minor);
/// The short Type= that `gresly detect` writes: "a100" for "NVIDIA A100-SXM4-40GB". It is a part of the name that
/// AutoDetect gives, and is lengthened until no other model of the machine has it. A MIG instance's type is its
/// profile.
std::string gres_type_of(const Gpu& gpu, const std::vector<Gpu>& all);
/// "0000:3b:00.0" for "00000000:3B:00.0" or "3b:00.0". Empty if it is no PCI address.
std::string normal_pci_address(std::string_view text);
/// "4 GPUs: 2 x NVIDIA L4, 2 x NVIDIA A10".
std::string describe(const std::vector<Gpu>& gpus);
/// "2 sockets x 8 cores x 2 threads".
std::string describe_layout(const CpuLayout& layout);

}  // namespace gresly
