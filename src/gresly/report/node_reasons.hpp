#pragma once

#include "gresly/model/controller.hpp"
#include "gresly/model/node_setup.hpp"
#include "gresly/model/registration.hpp"

#include <string>

namespace gresly {

/// What Slurm did, in a few words, and the text that made it do so, if there is one.
Located<std::string> word_reason(const NodeReason& reason, const NodeSetup& setup, const Registration& registration);

std::string_view word_fault(ControllerFaultKind kind);

}  // namespace gresly
