#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"

namespace gresly {

/// Turns each option's text into numbers, as the command does while it parses. GRES lists are left for `read_gres`.
Checked<ResourceRequest> read_values(const Request& request, Release release);

}  // namespace gresly
