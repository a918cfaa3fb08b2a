#pragma once

#include <optional>
#include <string_view>

namespace gresly {

/// Follows slurmctld's dump of a node's resources, in which one line names the node and the resource and a later one
/// gives the counts.
class GresDump {
public:
    struct GpuCounts {
        /// Empty if the dump's first line is not shown.
        std::string_view node;
        int found = 0;
        int configured = 0;
    };

    [[nodiscard]] static bool has_line(std::string_view message);
    /// Takes such lines in order. Nothing unless this one counts GPUs.
    std::optional<GpuCounts> read(std::string_view message);

private:
    std::string_view node_;
    bool is_of_gpus_ = true;
};

}  // namespace gresly
