#pragma once

#include "gresly/base/span.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

enum class Daemons : std::uint8_t { slurmctld, slurmd, both };

/// A value of slurm.conf, or a line of the topology, at which a daemon exits.
struct StartFault {
    enum class Kind : std::uint8_t { misspelt, removed, too_new, conflict, topology };

    Kind kind = Kind::conflict;
    Daemons stops = Daemons::both;
    /// A clause.
    std::string cause;
    Span at;
    /// The setting that it conflicts with, or the earlier line that it repeats.
    Span other;
    /// The word that was probably meant, or else what to do.
    std::string remedy;
};

enum class ControllerFaultKind : std::uint8_t {
    /// `ConfigFile::refusal` says why.
    file_refused,
    /// GresTypes has shard or mps, and no gpu. It stops slurmd too.
    shared_without_gpu,
    /// AccountingStorageTRES or a list of weights names a resource, and there is no slurmdbd.
    tres_without_database,
    /// SelectType names a plugin that the release lacks.
    select_plugin_missing,
    /// SelectTypeParameters does not suit the plugin.
    select_parameters_invalid,
    /// GresTypes has shard or mps, and SelectType is not select/cons_tres.
    shared_needs_cons_tres,
    /// The controller reads gres.conf for its cloud nodes, and AutoDetect applies to one.
    detection_on_cloud_node,
    /// One of `ControllerOutcome::start_faults`.
    start_fault,
};

struct ControllerFault {
    ControllerFaultKind kind = ControllerFaultKind::file_refused;
    /// The value or item at fault, or the file if it lacks the key.
    Span at;
};

/// Whether slurmctld starts.
struct ControllerOutcome {
    /// Nothing if slurm.conf is not seen whole, and what is seen of it is sound.
    std::optional<bool> starts;
    std::optional<ControllerFault> fault;
    /// Of either daemon, in the controller's files.
    std::vector<StartFault> start_faults;
};

/// Null if the daemon gets past them all.
inline const StartFault* first_that_stops(Daemons daemon, const std::vector<StartFault>& faults) {
    const auto found = std::ranges::find_if(
        faults, [&](const StartFault& fault) { return fault.stops == daemon || fault.stops == Daemons::both; });
    return found == faults.end() ? nullptr : &*found;
}

}  // namespace gresly
