#pragma once

#include "gresly/cli/commands.hpp"
#include "gresly/collect/this_host.hpp"

#include <cstdint>

namespace gresly {

enum class Interest : std::uint8_t {
    everything,
    /// Hardware and logs do not change where a job goes, and are slow to get.
    jobs,
    /// As `jobs`, with those that run and wait.
    load,
    /// For a folder that must serve every command.
    all_for_later,
};

constexpr bool is_only_about_jobs(Interest interest) {
    return interest == Interest::jobs || interest == Interest::load;
}

/// Adds this host's configuration and the controller's view and, if they are of interest, its logs and hardware.
ThisHost gather_this_host(Inputs& inputs, Interest interest, int timeout_seconds, const std::string& user = {});

/// Adds the hosts of -w other than this one, showing progress, and removes the secrets from all the evidence. Gives
/// those that sent nothing. Fails if that is all of them.
Result<std::vector<std::string>> gather_other_hosts(Inputs& inputs, const FleetArguments& fleet, const ThisHost& here);

/// Says on standard error what could not be read.
void remark_on_skipped(const Inputs& inputs);

}  // namespace gresly
