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

/// A safe fix that is not made.
struct WithheldFix {
    RuleId rule{};
    /// "gpu01 would drain on Slurm 24.11".
    std::string harm;
};

struct Repair {
    /// The inputs as they will be read once the changes are written.
    Inputs inputs;
    std::vector<FileChange> changes;
    std::vector<Finding> fixed;
    std::vector<WithheldFix> withheld;
};

/// Makes tried fixes in memory until none is left. Only plain files that Slurm would read are changed. The safe
/// fixes leave no node and no job worse off.
Repair plan_repair(const Inputs& inputs, const DiagnoseOptions& options, FixChoice choice);

}  // namespace gresly
