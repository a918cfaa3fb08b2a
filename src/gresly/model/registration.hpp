#pragma once

#include "gresly/model/device_variables.hpp"
#include "gresly/model/node_reasons.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A GPU or MIG instance, or another resource's device, as slurmd holds it.
struct NodeDevice {
    /// Empty if it has none.
    std::string type;
    /// One, or those of MultipleFiles or a MIG instance.
    std::vector<std::string> files;
    std::optional<Indexes> cores;
    /// To each GPU of the node, and -1 for itself. Empty if it has none.
    std::vector<int> links;
    DeviceVariables variables;
    /// How those variables name it where devices are not constrained: a number or a UUID.
    std::string visible_as;
    /// Of a shard or mps: the units on this GPU.
    std::uint64_t count = 1;

    /// The gres.conf line that names it.
    std::optional<LineIndex> line;
    /// The entry of `Gres=` that took it.
    std::optional<EntryIndex> entry;
    bool detected = false;
    /// Its files are assumed, since the hardware or gres.conf is unknown.
    bool is_assumed = false;
    /// The physical GPU, as an index into `Machine::gpus`. Nothing if that is unknown, or it is no GPU.
    std::optional<int> gpu;
    bool is_mig = false;
    /// An index into that GPU's `mig`.
    std::optional<int> mig_instance;
};

struct TypeCount {
    /// Empty for a resource without types.
    std::string type;
    std::uint64_t count = 0;
};

/// A resource as the controller schedules it.
struct NodeResource {
    std::string name;
    std::uint64_t count = 0;
    bool no_consume = false;
    std::vector<TypeCount> types;
    /// In the order of Slurm's indexes; empty for a plain count. Of shard and mps, one for each GPU in the
    /// order of the GPUs.
    std::vector<NodeDevice> devices;
};

enum class NodeState : std::uint8_t {
    idle,
    drained,
    /// Its slurmd or the controller does not start.
    down,
    /// It is up if the files that were not seen are sound; `resources` are as they would then be.
    unknown,
};

/// What had to be assumed for want of evidence. All assumptions are healthy ones.
struct NodeAssumptions {
    bool layout = false;
    /// Its GPUs and device files are as configured.
    bool gpus = false;
    /// gres.conf, not seen whole, gives it what slurm.conf declares.
    bool gres_conf = false;
    /// slurm.conf, not seen whole, declares what gres.conf and detection give it.
    bool declaration = false;
    /// Its Slurm has the plugin that AutoDetect needs.
    bool detector = false;
};

/// Stands for the node's name in `Registration::reason`.
inline constexpr std::string_view node_name_placeholder = "<node>";

/// What becomes of a node when its slurmd starts.
struct Registration {
    bool slurmd_starts = true;
    NodeState state = NodeState::idle;
    /// Slurm's own Reason and Gres, as `scontrol show node` gives them. Empty for none. `reason_for` fills in
    /// the node's name.
    std::string reason;
    std::string gres;

    /// As the controller schedules it.
    CpuLayout layout;
    int cpus = 1;
    /// In the order of GresTypes. A node that is not idle has what was declared and the devices that were kept.
    std::vector<NodeResource> resources;

    Detector detector = Detector::off;
    bool has_explicit_gpus = false;
    bool shows_several_mig_instances = false;
    /// What detection found, in its order and under its names ("nvidia_a100-sxm4-40gb").
    std::vector<NodeDevice> detected;
    /// In the order in which Slurm meets them, so a cause comes before its consequences.
    std::vector<NodeReason> reasons;
    NodeAssumptions assumed;

    [[nodiscard]] std::string reason_for(std::string_view node) const;
    /// Null if the node has none of it.
    [[nodiscard]] const NodeResource* resource(std::string_view name) const;
    /// The first reason that drains the node or stops its slurmd, or null.
    [[nodiscard]] const NodeReason* failure() const;

    /// The first reason of a kind, or null.
    template <typename Cause> [[nodiscard]] const Cause* find() const {
        for (const NodeReason& each : reasons) {
            if (const auto* const cause = std::get_if<Cause>(&each.cause)) {
                return cause;
            }
        }
        return nullptr;
    }
};

/// "idle", as the JSON report names it.
std::string_view name_of(NodeState state);
/// "nvml", as gres.conf names it.
std::string_view name_of(Detector detector);
/// Whose GPUs a detector finds.
Vendor vendor_of(Detector detector);
/// What an AutoDetect value names, if anything. Slurm finds the name anywhere in the value, in any case.
std::optional<Detector> parse_detector(std::string_view value);
/// The name that detection gives a GPU: "NVIDIA A100" is "nvidia_a100".
std::string detected_type(std::string_view product_name);

}  // namespace gresly
