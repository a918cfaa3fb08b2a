#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/cluster.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// Reads --gres, the --gpus options and --tres-per-task, and checks them against one host's configuration.
/// Entries with a count of zero are left out.
Checked<std::vector<GresRequest>> read_gres(const Request& request, const GresSupport& support, Release release);

/// Whether --gres or --tres-per-task has an entry with this name, in any release's spelling. `given` may be null.
bool lists_entry(const GivenOption* given, std::string_view name);

/// Whether an untyped and a typed entry name the same GRES.
Checked<> check_typing(const std::vector<GresRequest>& gres, const Request& request);

}  // namespace gresly
