#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// The model number in a type or a product's name, in lower case: "a100". Empty if it has none that gresly knows.
std::string model_in(std::string_view text);

/// The shortest telling part of a detected name: its MIG profile, or else its model.
std::string short_type(const std::string& detected);

/// What a model of GPU has, as its maker states it.
struct ModelFacts {
    /// 86 for 8.6. Zero for AMD's.
    int capability = 0;
    /// Where a model comes in several sizes and the name does not say, the least.
    int memory_gb = 0;
};

/// For a type or a product's name. Nothing if the name does not tell the model.
std::optional<ModelFacts> facts_of_model(std::string_view text);

}  // namespace gresly
