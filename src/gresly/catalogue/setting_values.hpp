#pragma once

#include "gresly/model/controller.hpp"
#include "gresly/model/release.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// A key of slurm.conf whose value is a plugin or a list of flags, and at whose unknown words a daemon exits.
struct ClosedKey {
    std::string_view key;
    /// "sched/" for sched/backfill. Empty for flags.
    std::string_view prefix;
    Daemons stops;
    /// All that any release has, without the prefix and separated by spaces.
    std::string_view words;
    /// Where an unknown word is only logged.
    SeriesSet lenient_on;
};

/// One word of a setting's value.
struct SettingWord {
    const ClosedKey* key = nullptr;
    /// Within the value, without the prefix.
    std::string_view text;
    /// Nothing if no release has it. It may then be a site's own plugin, or a flag that no manual names.
    std::optional<SeriesSet> known_on;
    /// For one that is removed, what to do. For one that is unknown, the word that was probably meant.
    std::string_view remedy;
};

/// Empty unless the key is closed.
std::vector<SettingWord> words_of_setting(std::string_view key, std::string_view value);

}  // namespace gresly
