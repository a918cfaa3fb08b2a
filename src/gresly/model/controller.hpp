#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <optional>

namespace gresly {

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
};

}  // namespace gresly
