#pragma once

#include "gresly/base/text.hpp"
#include "gresly/model/environment.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// A command line cut at its spaces, with no quoting.
inline std::vector<Argument> arguments_of(std::string_view line) {
    std::vector<Argument> words;
    for (const std::string_view word : split(line, ' ')) {
        if (!word.empty()) {
            words.push_back({std::string(word)});
        }
    }
    return words;
}

}  // namespace gresly
