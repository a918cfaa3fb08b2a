#pragma once

#include "gresly/model/hardware.hpp"
#include "gresly/model/inputs.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gresly {

struct HardwareEvidence {
    /// Hosts that one entry of hardware.json describes share a machine.
    std::vector<Machine> machines;
    std::unordered_map<std::string, std::size_t> index_of_host;
    /// What the listings that name no host show, together.
    std::optional<Machine> unnamed;

    /// Null if nothing is known of the host.
    [[nodiscard]] const Machine* find(const std::string& host) const {
        const auto found = index_of_host.find(host);
        return found == index_of_host.end() ? nullptr : &machines[found->second];
    }
};

/// One machine a host, from hardware.json, listings and what slurmd logged.
HardwareEvidence gather_hardware(const Inputs& inputs);

/// What the configuration or the controller says of a node.
struct ExpectedNode {
    std::string_view name;
    /// Whole GPUs or MIG instances.
    std::int64_t gpus = 0;
    /// It is drained or down, or a symptom names it.
    bool in_trouble = false;
    /// The controller shows it taking jobs, so it has all the GPUs that it should.
    bool is_up = false;
    /// Its Gres= as written or shown, which tells kinds of node apart.
    std::string_view gres;
    std::optional<CpuLayout> layout;
};

/// Gives `unnamed` to the nodes that it can fairly be taken to describe, and to no others, and sets aside a listing
/// that must have been taken inside a job. A listing under "gpu01.example.org" is matched to the node gpu01.
void attribute_hardware(HardwareEvidence& hardware, std::span<const ExpectedNode> nodes);

}  // namespace gresly
