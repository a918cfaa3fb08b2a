#pragma once

#include "gresly/launch/invocation.hpp"

#include <optional>

namespace gresly {

/// What a formula comes to in one process.
struct WorkedOut {
    int value = 0;
    /// `number` unless it follows from a rank.
    DeviceChoice::By by = DeviceChoice::By::number;
    /// It rests on a name, a default, or on which branch runs.
    bool is_assumed = false;
    /// It is whichever device is current.
    bool is_current = false;
    Span at;

    [[nodiscard]] bool follows_rank() const { return by != DeviceChoice::By::number; }
};

/// Nothing if it cannot be told.
std::optional<WorkedOut> work_out(const Formula& formula, const Invocation& call);

/// The same as a fact.
Fact<int> count_from(const Formula& formula, const Invocation& call);

}  // namespace gresly
