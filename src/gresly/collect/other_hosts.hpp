#pragma once

#include "gresly/base/result.hpp"
#include "gresly/collect/remote_shell.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// The hosts of a list, in order and each once. Fails on a name that a shell, ssh or a path could take for more.
Result<std::vector<std::string>> plain_host_names(std::string_view list);

/// Adds each host's configuration, logs and hardware listings as its own documents, with the path "HOST:PATH".
/// What could not be had is added to `inputs.skipped`, one entry for all the hosts with the same trouble.
/// `slurm_conf` is where this host has that file. Gives the hosts that sent nothing.
std::vector<std::string> add_other_hosts(Inputs& inputs, const std::vector<std::string>& hosts,
                                         const RemoteShell& shell, std::string_view slurm_conf);

}  // namespace gresly
