#pragma once

#include "gresly/model/request.hpp"

#include <cstdint>

namespace gresly {

/// What the queue does with an option of sbatch or srun.
enum class Support : std::uint8_t {
    /// It goes to the engine.
    placement,
    /// The queue acts on it, or shows it, or it changes nothing here.
    other,
    /// Taken with a warning, since the job runs the same without mail.
    mail,
    /// It asks for something that only another cluster has: refused, but ignored with a warning in a rehearsal.
    elsewhere,
    refused,
};

Support support_for(const GivenOption& option);
/// Whether an option, by its long name, has `Support::placement`.
bool decides_placement(std::string_view name);

}  // namespace gresly
