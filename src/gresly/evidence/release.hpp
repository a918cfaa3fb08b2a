#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/release.hpp"

#include <optional>

namespace gresly {

/// The Slurm release that the evidence states. Slurm's own output outranks a log, which outranks prose.
/// Within one document the last statement counts, as after an upgrade, and among rotated logs the latest start-up.
std::optional<Located<Release>> gather_release(const Inputs& inputs);

/// The newest of some releases, to go by when none is stated.
Release newest_of(SeriesSet possible);

}  // namespace gresly
