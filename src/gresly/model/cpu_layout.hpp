#pragma once

#include <compare>

namespace gresly {

struct CpuLayout {
    /// Over all boards.
    int sockets = 1;
    int cores_per_socket = 1;
    int threads_per_core = 1;

    [[nodiscard]] int cores() const { return sockets * cores_per_socket; }
    [[nodiscard]] int threads() const { return cores() * threads_per_core; }
    [[nodiscard]] int socket_of(int core) const { return core / cores_per_socket; }

    auto operator<=>(const CpuLayout&) const = default;
};

/// Stands in for a layout that is unknown.
inline constexpr CpuLayout single_cpu{};

}  // namespace gresly
