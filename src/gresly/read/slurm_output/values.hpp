#pragma once

#include "gresly/model/slurm_state.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// "gpu:a100:2(S:0-1),shard:8". Empty for "(null)"; nothing if it is ill-formed or was cut short.
std::optional<std::vector<ReportedGres>> parse_shown_gres(std::string_view text, Span at);
/// scontrol's "IDLE+DRAIN" or sinfo's "drng@".
std::optional<ReportedNodeState> parse_node_state(std::string_view text);
/// "PENDING" for "PD". Nothing if it is no job state.
std::optional<std::string> parse_job_state(std::string_view text);

}  // namespace gresly
