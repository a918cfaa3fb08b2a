#pragma once

#include "gresly/model/allocation.hpp"

#include <string>

namespace gresly {

/// The GPUs that a grant holds, whole or in part.
Indexes devices_in(const NodeGrant& grant);

/// The value of CUDA_VISIBLE_DEVICES for some GPUs. A process that can open only `permitted` numbers those from 0.
std::string device_names(const Indexes& gpus, const NodeKind& kind, const std::optional<Indexes>& permitted);

/// "0,1,3".
std::string comma_list(const Indexes& indexes);

}  // namespace gresly
