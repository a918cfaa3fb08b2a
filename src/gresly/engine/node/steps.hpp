#pragma once

#include "gresly/engine/node/boot.hpp"
#include "gresly/engine/node/device_files.hpp"

// The steps of `register_node`, in their order. Each is defined in the file that its comment names.
namespace gresly::node_boot {

/// cpus.cpp: the sockets, cores and threads that the node will be known by.
void settle_layout(Boot& boot);
/// lines.cpp: a record for each line of gres.conf.
void read_lines(Boot& boot, const DeviceFileMap& files);
/// detect.cpp: fills `result.detected`.
void detect_gpus(Boot& boot, const DeviceFileMap& files);
/// trim.cpp: cuts and fills the records to what `Gres=` declares.
void trim_to_declared(Boot& boot);
/// match.cpp: pairs the GPUs' records with what was detected, and drops those that end up with no file.
void match_gpus(Boot& boot, const DeviceFileMap& files);
/// share.cpp: spreads shard and mps over the GPUs.
void share_gpus(Boot& boot);
/// devices.cpp: fills `result.resources`, and refuses a file that is listed twice.
void list_devices(Boot& boot, const DeviceFileMap& files);
/// validate.cpp: the controller checks the resources, and writes the node's Gres.
void validate_resources(Boot& boot);
/// validate.cpp: the same for a node whose slurmd stopped, which keeps what the controller's line declares.
void list_declared(Boot& boot);
/// cpus.cpp: the controller checks the CPUs and the memory.
void validate_size(Boot& boot);

/// detect.cpp: the variables of a GPU whose line does not choose them.
DeviceVariables variables_of(Detector detector, Release release);
/// assume.cpp: gives files to the GPUs that unseen hardware, or an unseen part of gres.conf, may account for.
void assume_unseen_gpus(Boot& boot, const DeviceFileMap& files, std::vector<Record>& records);
/// cpus.cpp: the cores that slurmd reports for a GPU that is near these cores of the machine.
Indexes reported_affinity(const Boot& boot, const Indexes& near);

}  // namespace gresly::node_boot
