#pragma once

#include "gresly/diagnose/finding.hpp"

#include <compare>
#include <set>
#include <span>

namespace gresly {

/// What makes a finding the same one in another run, on edited text or on another release.
struct Identity {
    SourceId file = SourceId::none;
    int line = 0;
    std::string_view rule;

    auto operator<=>(const Identity&) const = default;
};

Identity identity_of(const Finding& finding, const SourceSet& sources);

/// The identities of the errors and warnings.
std::set<Identity> problems_among(std::span<const Finding> findings, const SourceSet& sources);

}  // namespace gresly
