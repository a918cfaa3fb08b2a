#pragma once

#include "gresly/model/config.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// What Slurm's parser takes for a key's value.
enum class ValueForm : std::uint8_t { any, number, boolean, node_state, partition_state, over_subscribe, tres_list };

struct Key {
    KeyScope scope = KeyScope::slurm_conf;
    /// As Slurm's manuals spell it.
    std::string_view name;
    /// The releases whose parser knows it.
    SeriesSet known;
    /// Those of them that log it as an error and ignore it.
    SeriesSet defunct;
    ValueForm form = ValueForm::any;
};

const std::vector<Key>& all_keys();

}  // namespace gresly
