#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/unchecked.hpp"

#include <optional>
#include <string_view>

namespace gresly {

// What gresly makes of each configuration key and each option of sbatch, srun and salloc.

enum class Modelling : std::uint8_t {
    modelled,
    /// It changes no node's GRES, no job's fate on the idle cluster and no process's GPUs.
    no_effect,
    /// With some values at least, it could change the answer.
    unchecked,
};

/// A key or an option that is not modelled.
struct Unmodelled {
    /// Separated by spaces.
    std::string_view names;
    Affects affects = Affects::admission;
    /// Follows the setting in a sentence: "may change or refuse the job".
    std::string_view effect;
    /// If not empty, it matters only where the value holds one of these words, in any case.
    std::string_view values;
};

/// Nothing if no table has it. Names are as Slurm's manuals spell them.
std::optional<Modelling> modelling_of_key(KeyScope scope, std::string_view key);
std::optional<Modelling> modelling_of_option(std::string_view name);

/// Null if the setting is modelled, has no effect, or has a value that turns it off. Case is ignored.
const Unmodelled* unmodelled_setting(KeyScope scope, std::string_view key, std::string_view value);
const Unmodelled* unmodelled_option(std::string_view name, std::string_view value);

}  // namespace gresly
