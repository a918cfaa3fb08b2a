#pragma once

#include "gresly/collect/probe_reply.hpp"
#include "gresly/model/slurm_state.hpp"

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace gresly {

struct RemoteShell {
    /// Shell text that starts with clush, ssh, srun or another command. Empty: clush where installed, else ssh.
    std::string command;
    /// For each host.
    std::chrono::seconds timeout{20};
    /// Is told how many hosts have answered or failed so far.
    std::function<void(std::size_t finished)> on_progress;
};

struct HostAnswer {
    std::string host;
    ProbeReply reply;
    /// Why the reply is not complete.
    std::string failure;
};

/// Feeds a script to `sh` on each host. The names must be plain host names. For srun, `controller` tells each node's
/// partitions, and which nodes take no job.
std::vector<HostAnswer> ask_hosts(const std::vector<std::string>& hosts, const std::string& script,
                                  const RemoteShell& shell, const SlurmState& controller);

}  // namespace gresly
