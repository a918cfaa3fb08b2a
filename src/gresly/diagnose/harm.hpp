#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include <optional>
#include <string>

namespace gresly {

/// What would work less well with the edited files than it does now, as a clause: "gpu01 would drain". Where the
/// release is unknown, every release that reads the files counts.
std::optional<std::string> find_harm(const Inputs& before, const Inputs& after, const DiagnoseOptions& options);

}  // namespace gresly
