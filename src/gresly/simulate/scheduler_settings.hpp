#pragma once

#include "gresly/evidence/cluster.hpp"
#include "gresly/model/cluster.hpp"

#include <string_view>

// The settings that steer jobs, from slurm.conf or else from `scontrol show config` and `scontrol show partition`.
namespace gresly {

/// A top-level key. Absent: it is known to be unset.
Fact<std::string> scheduler_setting(const ClusterEvidence& evidence, std::string_view key);

/// Sets all of `cluster` but its nodes and partitions.
void read_scheduler_settings(const ClusterEvidence& evidence, Release release, Cluster& cluster);

GresSupport configured_gres_support(const SlurmConf& conf, Release release);

/// These two leave out the nodes.
Partition configured_partition(const PartitionLine& line);
Partition shown_partition(const ReportedPartition& shown);
/// `scontrol update` changes a running partition, so what Slurm shows of its state and limits beats the file.
void update_partition(const ReportedPartition& shown, Partition& partition);

}  // namespace gresly
