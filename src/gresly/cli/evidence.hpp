#pragma once

#include "gresly/cli/commands.hpp"
#include "gresly/model/inputs.hpp"

namespace gresly {

/// Loads and recognises the paths, naming on standard error what it left out. Fails if a path cannot be
/// read or nothing in them is recognised. With no paths it gives this host's evidence, which may be none.
Result<Inputs> load_evidence(const EvidenceArguments& arguments);

}  // namespace gresly
