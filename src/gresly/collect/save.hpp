#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"

#include <string>

namespace gresly {

/// Makes a folder that only its owner may read, or accepts an empty one. Old evidence would be taken for new.
Result<> make_evidence_folder(const std::string& folder);

/// Writes each host's documents below hosts/HOST/, from where `load_paths` reads them back as they are. It
/// writes all or nothing, and only for the owner to read.
Result<> save_evidence(const Inputs& inputs, const std::string& folder);

}  // namespace gresly
