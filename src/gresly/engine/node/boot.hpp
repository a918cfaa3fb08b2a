#pragma once

#include "gresly/model/node_setup.hpp"
#include "gresly/model/registration.hpp"
#include "gresly/model/release.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the steps of `register_node` hand to each other.
namespace gresly::node_boot {

/// Slurm tracks no more devices of one resource on a node.
inline constexpr std::size_t most_devices = 1024;

/// One item of what slurmd reports of a resource: a line of gres.conf, a detected GPU, or a count with no file.
struct Record {
    /// Holds the files of all its devices.
    NodeDevice device;
    std::uint64_t count = 1;
    /// All its files are one device.
    bool joined = false;
    bool count_only = false;
    /// Its line has the name in another case: it uses up a part of the count, and is then lost, unless detection takes
    /// it over.
    bool misnamed = false;
    /// `Flags` chose its variables, so detection does not.
    bool chose_variables = false;

    [[nodiscard]] bool has_files() const { return !device.files.empty(); }
};

struct Resource {
    std::string name;
    std::vector<Record> records;
    /// Its count is divided among the GPUs, as that of shard and mps.
    bool shared = false;

    [[nodiscard]] std::uint64_t total() const;
};

/// One start of one slurmd.
struct Boot {
    const NodeSetup& setup;
    Release release;
    /// In the order of GresTypes.
    std::vector<Resource> resources;
    /// What slurmd counts of the machine's CPUs.
    Fact<CpuLayout> counted_layout;
    /// Without it `result.layout` means nothing.
    bool layout_is_known = false;
    /// `off` unless one is configured and can run.
    Detector working_detector = Detector::off;
    /// The evidence does not tell how shard or mps are divided among the GPUs.
    bool shares_are_assumed = false;
    /// A line has `Flags=env_uuid`.
    bool names_by_uuid = false;
    Registration result;

    [[nodiscard]] Resource* resource(std::string_view name);
    [[nodiscard]] bool runs() const { return result.slurmd_starts; }
    /// For the whole cluster, which is all that the controller heeds.
    [[nodiscard]] bool overrides_hardware() const;
    /// In SlurmdParameters, or in the node's own Parameters.
    [[nodiscard]] bool slurmd_has(std::string_view parameter) const;

    void note(node_reason::Cause cause);
    /// Only the first cause counts: slurmd meets no other.
    void stop(node_reason::Cause cause);
    /// The first text that is given becomes the node's Reason.
    void drain(node_reason::Cause cause, std::string_view text = "");
};

/// Appends one record for each device of a record that has files.
void append_devices(const Record& record, std::vector<Record>& devices);
/// Stops growing at `largest_gres_count`.
std::uint64_t add_counts(std::uint64_t left, std::uint64_t right);

}  // namespace gresly::node_boot
