#pragma once

#include "gresly/base/source.hpp"

#include <string>
#include <vector>

namespace gresly {

/// What slurmd logs of the GPUs that are left over once it has matched the configured with the detected ones.
/// Each list names a type once.
struct MergeReport {
    /// Configured types for which no device was found.
    std::vector<std::string> discarded_types;
    /// The names of the detected GPUs that no configured type took.
    std::vector<Located<std::string>> ignored_types;
    /// Declared GPUs take the detected ones in order, so then none of them was taken.
    bool ignores_first_device = false;
};

MergeReport read_merge_report(SourceView log);

}  // namespace gresly
