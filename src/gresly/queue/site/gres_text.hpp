#pragma once

#include "gresly/model/allocation.hpp"

#include <string>

// A node's generic resources in Slurm's notations. Each is empty for none.
namespace gresly {

/// "gpu:a100:2,shard:8", as slurm.conf has it.
std::string declared_gres(const NodeKind& kind);
/// "gpu:a100:2(S:0-1),shard:8", as sinfo has it.
std::string registered_gres(const NodeKind& kind);
/// "gpu:a100:1(IDX:0),shard:0".
std::string used_gres(const NodeKind& kind, const NodeGrant& used);

}  // namespace gresly
