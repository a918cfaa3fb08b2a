#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/cluster.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"

namespace gresly {

/// Options that exclude each other whatever their values.
Checked<> check_exclusions(const Request& request, const ResourceRequest& resources, Release release);

/// Options that only select/cons_tres can serve.
Checked<> check_select_plugin(const Request& request, const GresSupport& support);

}  // namespace gresly
