#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/hardware.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Whose word a list of GPUs is, the most trusted first.
enum class ListingSource : std::uint8_t {
    /// nvidia-smi, rocm-smi, amd-smi or /proc/driver/nvidia.
    driver,
    /// What Slurm's own detection reported. Its names are Slurm's types.
    slurmd,
    topology,
    /// lspci, which also shows cards that no driver reaches. Its names are not the driver's.
    bus,
};

enum class Coverage : std::uint8_t {
    whole,
    /// It was asked for, or cut down to, some of the GPUs.
    some,
    /// It was taken inside a job, which hides the GPUs and CPUs of other jobs.
    job,
};

/// Names in /dev.
struct ListedDevices {
    std::vector<Located<std::string>> present;
    /// No /dev/nvidiaN exists but those above.
    bool has_all_of_nvidia = false;
    Span at;
};

/// What one command's output or one file shows of a machine.
struct Listing {
    /// Empty unless the text itself names it.
    std::string host;
    Machine machine;
    ListingSource source = ListingSource::driver;
    Coverage coverage = Coverage::whole;
    /// The operating system's CPU ids in each NUMA node that has some.
    std::map<int, Indexes> numa_cpus;
    ListedDevices devices;
};

/// XML or JSON, which only makes sense whole.
bool is_structured_text(std::string_view text);

/// Every listing in a text, which may hold several formats, and several hosts as pdsh and clush label them.
/// `command` is the line that printed it, or empty.
std::vector<Listing> read_listings(SourceView source, std::string_view command);

}  // namespace gresly
