#pragma once

#include "gresly/model/inputs.hpp"

#include <string>
#include <string_view>

namespace gresly {

/// Whether a file's name is that of a key or of slurmdbd.conf.
bool names_a_secret(std::string_view path);

/// Moves the files that are secrets, also through a link, to `inputs.skipped`, and replaces the secrets in the rest.
void remove_secrets(Inputs& inputs);

}  // namespace gresly
