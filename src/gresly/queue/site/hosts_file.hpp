#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gresly {

/// /etc/hosts for a rehearsal: `real` with each of the cluster's hosts at a loopback address of its own, also under the
/// names that `real` and the search domains of `resolver` give it. It records the name of the real machine.
std::string rehearsal_hosts(std::span<const std::string> hosts, std::string_view real, std::string_view resolver,
                            std::string_view machine);

/// The name that such a file records.
std::optional<std::string> machine_behind(std::string_view hosts);

}  // namespace gresly
