#pragma once

#include "gresly/queue/show/accounts.hpp"
#include "gresly/queue/show/table.hpp"

namespace gresly {

/// What `squeue --steps` can show.
std::span<const Field<AccountRow>> step_fields();

}  // namespace gresly
