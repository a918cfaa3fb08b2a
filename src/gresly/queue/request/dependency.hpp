#pragma once

#include "gresly/queue/request/values.hpp"

#include <vector>

namespace gresly {

struct Condition {
    enum class Kind : std::uint8_t { after, afterany, afterok, afternotok, aftercorr, singleton };

    Kind kind = Kind::afterany;
    /// Not for a singleton.
    JobName job;
    /// For `after`: how long after the start.
    int minutes = 0;

    /// "afterok:7".
    [[nodiscard]] std::string spelling() const;
    bool operator==(const Condition&) const = default;
};

struct Dependency {
    std::vector<Condition> conditions;
    /// They were joined by "?" rather than ",".
    bool any_suffices = false;
};

/// "afterok:7:8,singleton". An empty text has no conditions.
std::optional<Dependency> parse_dependency(std::string_view text);

}  // namespace gresly
