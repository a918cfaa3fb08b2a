#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/slurm_state.hpp"

#include <optional>

namespace gresly {

/// The line that slurm.conf must have for a node that scontrol or sinfo shows. Nothing if its Gres is not shown, or
/// is only a part of what is declared, as it often is on a node that failed to register.
std::optional<NodeLine> definition_from(const ReportedNode& node);

}  // namespace gresly
