#pragma once

#include "gresly/model/symptom.hpp"

#include <string>

namespace gresly {

/// Every rule with its summary.
std::string rule_list_text();

/// What a message means, its possible causes, and the command that tells them apart.
std::string symptom_text(const Symptom& symptom);

}  // namespace gresly
