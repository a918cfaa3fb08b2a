#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/cluster.hpp"
#include "gresly/model/demand.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Options that exclude each other whatever their values.
Checked<> check_exclusions(const Request& request, const Demand& demand, Release release);

/// Options that only select/cons_tres can serve.
Checked<> check_select_plugin(const Request& request, const GresSupport& support);

}  // namespace gresly
