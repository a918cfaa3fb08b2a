#pragma once

#include "gresly/model/request.hpp"

namespace gresly {

/// Sets the options that the request's command takes from the environment.
void read_option_variables(const Environment& environment, Request& request);

}  // namespace gresly
