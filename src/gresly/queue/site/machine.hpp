#pragma once

#include "gresly/host/detect.hpp"
#include "gresly/model/cluster.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gresly {

inline constexpr std::string_view local_name = "local";

/// What the queue keeps of a detection.
struct LocalMachine {
    std::string host;
    CpuLayout layout;
    std::int64_t memory_mb = 0;
    /// For each of Slurm's CPU indexes, the system's number. Empty if that is unknown.
    std::vector<int> system_cpus;
    Vendor vendor = Vendor::nvidia;
    /// The GPUs and MIG instances of that vendor that work, in PCI order.
    std::vector<Device> devices;

    bool operator==(const LocalMachine&) const = default;
};

LocalMachine local_machine(const Detection& detection);

/// As a list for the database, and back.
std::vector<std::string> pack_machine(const LocalMachine& machine);
std::optional<LocalMachine> unpack_machine(const std::vector<std::string>& items);

/// One node in one partition. A job that names no memory gets its CPUs' share of it.
Cluster cluster_of(const LocalMachine& machine);
/// The same cluster for `diagnose`, which reads text.
std::string slurm_conf_of(const LocalMachine& machine);

}  // namespace gresly
