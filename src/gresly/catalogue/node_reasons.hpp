#pragma once

#include <cstdint>
#include <string_view>

namespace gresly {

/// What in a node's record shows that the fault behind its Reason is over.
enum class SignOfRecovery : std::uint8_t { none, responds, rebooted, registered };

/// A Reason that Slurm or a health check gives a node.
struct KnownReason {
    /// How it starts. `sinfo -R` shows 20 characters.
    std::string_view start;
    std::string_view meaning;
    /// Where to look and what to do, before the node is resumed.
    std::string_view remedy;
    SignOfRecovery sign = SignOfRecovery::none;
    /// Somebody asked for it.
    bool is_planned = false;
    /// Slurm or the check puts the node back into service.
    bool resumes_itself = false;
};

/// Null for an admin's own words.
const KnownReason* find_node_reason(std::string_view reason);

}  // namespace gresly
