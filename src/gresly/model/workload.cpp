#include "gresly/model/workload.hpp"

#include <array>

namespace gresly {

std::string_view name_of(WaitCause cause) {
    static constexpr auto names = std::to_array<std::string_view>(
        {"gpus", "gpu-type", "fragmentation", "cpus", "memory", "exclusive", "topology", "reservation", "nodes-out",
         "priority", "limit", "dependency", "hold", "begin-time"});
    static_assert(names.size() == static_cast<std::size_t>(WaitCause::begin_time) + 1);
    return names.at(static_cast<std::size_t>(cause));
}

}  // namespace gresly
