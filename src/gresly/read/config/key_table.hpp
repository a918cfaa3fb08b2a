#pragma once

#include "gresly/model/config.hpp"

#include <string_view>
#include <vector>

namespace gresly {

struct Key {
    KeyScope scope = KeyScope::slurm_conf;
    /// As Slurm's manuals spell it.
    std::string_view name;
    /// The releases whose parser knows it.
    SeriesSet known;
    /// Those of them that log it as an error and ignore it.
    SeriesSet defunct;
};

const std::vector<Key>& all_keys();

}  // namespace gresly
