#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/model/config.hpp"

#include <optional>
#include <string_view>

namespace gresly {

/// A fault in one copy of a file.
struct FaultCase {
    const Context& context;
    const ConfigFile& file;
    const SyntaxFault& fault;

    [[nodiscard]] std::string_view text() const { return context.sources.text(fault.at); }
    /// The key at the start of the fault's text.
    [[nodiscard]] Span key_at() const;
    /// "slurm.conf", "gres.conf" or "cgroup.conf".
    [[nodiscard]] std::string_view file_name() const;
    /// An error whose message goes on to say what does not start.
    [[nodiscard]] Finding refusal(RuleId rule, std::string_view cause, Label label) const;
};

/// A key that is repeated because a backslash joins two lines of gres.conf.
std::optional<Finding> explain_joined_records(const FaultCase& fault_case);
/// Unknown, removed, defunct and repeated keys.
std::optional<Finding> explain_key_fault(const FaultCase& fault_case);
/// Where the release is unknown: a setting from which it is taken to be an older one.
std::optional<Finding> note_key_of_older_releases(const FaultCase& fault_case);
/// All other kinds.
std::optional<Finding> explain_syntax_fault(const FaultCase& fault_case);
/// Characters that look like others, or like nothing.
void find_invisible_characters(const Context& context, const ConfigFile& file, Findings& findings);

/// Settings with which slurmctld does not start, or does not schedule GPUs.
void diagnose_controller_settings(const Context& context, Findings& findings);

/// Plugins, flags and topologies at which a daemon exits.
void diagnose_start_faults(const Context& context, Findings& findings);
void note_missing_partition(const Context& context, Findings& findings);
void diagnose_device_constraint(const Context& context, Findings& findings);
/// Copies of slurm.conf that differ from the controller's.
void diagnose_stale_copies(const Context& context, Findings& findings);

}  // namespace gresly
