#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/inputs.hpp"

#include <vector>

namespace gresly {

/// The files of Slurm's that the Kubernetes ConfigMaps and Secrets of a YAML text hold, each with a source that leads
/// back to its lines there. Empty for any other text.
std::vector<Document> split_config_maps(SourceSet& sources, const Document& manifest);

}  // namespace gresly
