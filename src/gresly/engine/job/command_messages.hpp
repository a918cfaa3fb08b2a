#pragma once

#include "gresly/model/refusal.hpp"
#include "gresly/model/release.hpp"

#include <string>
#include <vector>

namespace gresly {

/// What the command prints for a fault that it finds while it reads options. Empty for any other refusal.
std::vector<std::string> option_error_lines(const Refusal& refusal, SlurmCommand command, Release release);

}  // namespace gresly
