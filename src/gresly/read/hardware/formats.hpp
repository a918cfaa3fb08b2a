#pragma once

#include "gresly/read/hardware/listing.hpp"

#include <optional>
#include <span>

namespace gresly {

/// One host's lines.
struct ListingText {
    SourceView source;
    std::span<const std::string_view> lines;
    std::string_view command;

    [[nodiscard]] Span span_of(std::string_view part) const { return source.span_of(part); }
};

// Each reads its own format wherever it stands in the text, and gives nothing if it is not there.

/// Plain `nvidia-smi`.
std::optional<Listing> read_nvidia_table(const ListingText& text);
/// `nvidia-smi -L`, and the lines with which any nvidia-smi reports a lost GPU.
std::optional<Listing> read_nvidia_list(const ListingText& text);
/// The lines with which nvidia-smi gives up, and /proc/driver/nvidia/version.
std::optional<Listing> read_nvidia_driver_state(const ListingText& text);
/// `nvidia-smi topo -m`.
std::optional<Listing> read_nvidia_topology(const ListingText& text);
/// `nvidia-smi -q`.
std::optional<Listing> read_nvidia_query(const ListingText& text);
/// `nvidia-smi --query-gpu=... --format=csv`.
std::optional<Listing> read_nvidia_csv(const ListingText& text);
/// /proc/driver/nvidia/gpus/*/information.
std::optional<Listing> read_nvidia_proc(const ListingText& text);
std::optional<Listing> read_rocm_smi(const ListingText& text);
/// `amd-smi list` and `amd-smi static`.
std::optional<Listing> read_amd_smi(const ListingText& text);
/// Plain `amd-smi`.
std::optional<Listing> read_amd_table(const ListingText& text);
/// `xpu-smi discovery`.
std::optional<Listing> read_xpu_smi(const ListingText& text);
/// `lscpu`, `lscpu -e` and `lscpu -p`.
std::optional<Listing> read_lscpu(const ListingText& text);
std::optional<Listing> read_lspci(const ListingText& text);
/// `ls /dev/nvidia*` and the like.
std::optional<Listing> read_device_files(const ListingText& text);
/// `slurmd -C`.
std::optional<Listing> read_slurmd_hardware(const ListingText& text);

/// `nvidia-smi -q -x`.
std::optional<Listing> read_nvidia_xml(SourceView source);
/// `lstopo --of xml`, in hwloc's formats 1 to 3.
std::optional<Listing> read_hwloc_xml(SourceView source);
/// `amd-smi list --json` and `amd-smi static --json`.
std::optional<Listing> read_amd_json(SourceView source);
/// `rocm-smi --json`.
std::optional<Listing> read_rocm_json(SourceView source);

}  // namespace gresly
