#pragma once

#include "gresly/read/hardware/listing.hpp"

#include <map>
#include <optional>
#include <string_view>

// What the readers of GPU listings share.
namespace gresly {

/// Far more than any machine has. It keeps work that is quadratic in the GPUs small.
inline constexpr std::size_t most_listed_gpus = 1024;

/// "Key   : value", trimmed. The value is empty if the line has no colon.
std::pair<std::string_view, std::string_view> split_at_colon(std::string_view line);
/// The number that a text such as "81559 MiB" or "99%" starts with.
std::optional<int> leading_number(std::string_view text);

/// Nothing if there are no GPUs.
std::optional<Listing> listing_of(std::vector<Gpu> gpus);
/// By the index that the tool printed. A gap in the indexes means that some GPUs are left out.
std::optional<Listing> listing_of(const std::map<int, Gpu>& gpus);

/// The properties that nvidia-smi prints in several formats.
enum class GpuField : std::uint8_t {
    name,
    uuid,
    minor,
    pci_address,
    memory,
    used_memory,
    percent_busy,
    compute_mode,
    display,
    mig_mode,
};
/// "N/A" and its like leave the property unknown.
void set_field(Gpu& gpu, GpuField field, std::string_view value);

/// Takes a fault from a count, a "Yes" or the name of an action.
void set_health(Gpu& gpu, CardFaultKind kind, std::string_view value, Span at);

/// Notes it if nvidia-smi printed an error in place of a value.
void note_failed_query(Gpu& gpu, std::string_view value, Span at);

/// A MIG device as all of nvidia-smi's formats but -L describe it: without its profile.
struct MigDevice {
    int gpu_instance = 0;
    int compute_instance = 0;
    int multiprocessors = 0;
    int memory_mb = 0;
};
/// Call it once the GPU's memory and minor number have been read.
void set_mig_devices(Gpu& gpu, const std::vector<MigDevice>& devices);

}  // namespace gresly
