#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/hardware.hpp"

#include <span>
#include <string>
#include <vector>

namespace gresly {

/// All that decides how one node registers. It points into the evidence.
struct NodeSetup {
    /// What its slurmd reads: for a configless node, the controller's files.
    HostConfig config;
    const SlurmConf* controller = nullptr;
    /// Its line in `config.slurm`. Where slurm.conf is not seen whole, a line made from what scontrol or sinfo
    /// shows, or null: the node is then taken to declare what gres.conf and detection give it.
    const NodeLine* definition = nullptr;
    /// The same in `controller`.
    const NodeLine* controller_definition = nullptr;
    /// The lines of `config.gres` that apply to it, in order.
    std::vector<const GresLine*> gres_lines;
    /// Never null. What is unknown of it is assumed to be healthy and as configured.
    const Machine* machine = nullptr;

    /// The `Gres=` list of `definition`.
    [[nodiscard]] std::span<const DeclaredGres> entries() const;
    /// The AutoDetect setting that wins: the node's own, or else the global one.
    [[nodiscard]] Given<std::string> autodetect() const;

    bool operator==(const NodeSetup&) const = default;
};

}  // namespace gresly
