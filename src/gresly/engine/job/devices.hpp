#pragma once

#include "gresly/engine/job/free_resources.hpp"

#include <cstdint>
#include <span>

namespace gresly {

/// Whether a device is near a socket on which the job has cores. `cores` has a count for each socket.
bool is_beside(const Device& device, std::span<const int> cores);

/// Picks the devices, shares and other GRES that make up `counts`, which has one for each of the job's GRES.
void grant_gres(const FreeResources& room, std::span<const int> cores, std::span<const std::int64_t> counts,
                const EffectiveRequest& needs, NodeGrant& grant);

}  // namespace gresly
