#pragma once

#include "gresly/diagnose/diagnosis.hpp"

namespace gresly {

enum class FixChoice : std::uint8_t { safe_only, all };

struct FileChange {
    std::string path;
    /// The marker that said that the file does not exist. Empty if it does.
    std::string absent_marker;
    std::string_view old_text;
    std::string new_text;
};

struct Repair {
    /// The inputs as they will be read once the changes are written.
    Inputs inputs;
    std::vector<FileChange> changes;
    std::vector<Finding> fixed;
};

/// Makes tried fixes in memory until none is left. Only plain files are changed, never pasted or packed text.
Repair plan_repair(const Inputs& inputs, const DiagnoseOptions& options, FixChoice choice);

}  // namespace gresly
