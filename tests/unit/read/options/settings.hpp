#pragma once

#include "gresly/read/options/request.hpp"
#include "support/words.hpp"

#include <string>
#include <vector>

namespace gresly {

inline std::string spelt(const std::vector<GivenOption>& settings) {
    std::vector<std::string> spellings;
    spellings.reserve(settings.size());
    for (const GivenOption& setting : settings) {
        spellings.push_back(setting.spelling());
    }
    return join(spellings, " ");
}

}  // namespace gresly
