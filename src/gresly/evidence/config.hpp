#pragma once

#include "gresly/evidence/running_controller.hpp"
#include "gresly/model/config.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Every copy of the configuration, and which host reads which. Copies with equal text are read once and shared.
struct ConfigEvidence {
    /// What a host reads if the evidence has no copy of its own: the files at the top. Where the top has no
    /// such file, the controller's or else the commonest copy stands in.
    HostConfig common;
    /// What slurmctld reads, and serves to configless nodes.
    HostConfig controller;
    /// Empty if unknown.
    std::string controller_host;
    /// The hosts that have a copy, or a marker of absence, of their own.
    std::map<std::string, HostConfig, std::less<>> hosts;
    /// The releases that accept every key in use; all of them if none does.
    SeriesSet releases_by_keys = every_series;
    /// Those of them that also have its select plugin, if any does.
    SeriesSet releases = every_series;

    /// For a source that was read, the others with the same text and the hosts that hold them.
    std::map<SourceId, std::map<std::string, SourceId, std::less<>>> twins;
    std::optional<ComparedCopy> compared_copy;
    /// Keeps the files alive.
    std::vector<std::shared_ptr<const ConfigFile>> files;

    /// What a host has on its disk. A configless node reads `controller` instead.
    [[nodiscard]] const HostConfig& on_host(std::string_view host) const;
    /// The same place in a host's own copy.
    [[nodiscard]] Span in_copy_of(std::string_view host, Span span) const;
    /// Whether jobs on a host are confined to their GPUs: task/cgroup with ConstrainDevices=yes. Nothing if unknown.
    [[nodiscard]] std::optional<bool> constrains_devices(std::string_view host) const;
};

/// A host's copy stands in for no other if `running` shows that the daemons read something else.
/// `earlier` is of the same inputs before some edits, and spares reading again what they left alone.
ConfigEvidence gather_config(const Inputs& inputs, const SlurmState& running, const ConfigEvidence* earlier = nullptr);

}  // namespace gresly
