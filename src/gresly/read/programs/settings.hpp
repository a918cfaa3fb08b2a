#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/program_source.hpp"

#include <optional>

// Each gives nothing for a text of another kind.
namespace gresly {

std::optional<AccelerateSettings> read_accelerate_settings(SourceView source);
std::optional<ContainerRecipe> read_container_recipe(SourceView source);

}  // namespace gresly
