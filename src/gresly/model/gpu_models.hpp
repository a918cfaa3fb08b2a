#pragma once

#include <string>
#include <string_view>

namespace gresly {

/// The model number in a type or a product's name, in lower case: "a100". Empty if it has none that gresly knows.
std::string model_in(std::string_view text);

/// The shortest telling part of a detected name: its MIG profile, or else its model.
std::string short_type(const std::string& detected);

}  // namespace gresly
