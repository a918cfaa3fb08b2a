#pragma once

#include "gresly/read/config/key_table.hpp"

#include <optional>
#include <string_view>

namespace gresly {

/// Null if no release knows it there. Case is ignored.
const Key* find_key(KeyScope scope, std::string_view name);
/// The key of that release that `word` is probably a mistyping of.
std::optional<std::string_view> nearest_key(KeyScope scope, std::string_view word, Release release);

/// A setting that Slurm once took and now refuses, and what has taken its place.
struct RetiredSetting {
    KeyScope scope = KeyScope::slurm_conf;
    std::string_view key;
    /// The value, or one item of its list. Empty: any.
    std::string_view value;
    SeriesSet refused_on;
    /// What to write instead. Empty: nothing.
    std::string_view successor;
};

const RetiredSetting* find_retired(KeyScope scope, std::string_view key, std::string_view value);

}  // namespace gresly
