#pragma once

#include "gresly/base/span.hpp"

#include <functional>
#include <map>
#include <string>

namespace gresly {

/// A word of a command line, or a variable's value, after the shell has had its turn.
struct Argument {
    /// If not `known`, only its beginning.
    std::string text;
    Span at;
    /// False where a script computes it.
    bool known = true;
};

/// A variable that Slurm sets points at the option that it repeats, if there is one.
using Environment = std::map<std::string, Argument, std::less<>>;

}  // namespace gresly
