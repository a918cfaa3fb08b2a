#pragma once

#include "gresly/base/edit.hpp"
#include "gresly/model/inputs.hpp"

#include <set>
#include <vector>

namespace gresly {

/// Fixes that can be made together.
class EditBatch {
public:
    /// Takes all of a fix's edits, or none if one of them conflicts with the batch.
    bool add(const std::vector<Edit>& edits);

    [[nodiscard]] bool empty() const { return edits_.empty(); }
    [[nodiscard]] std::vector<Edit> edits() const { return {edits_.begin(), edits_.end()}; }

private:
    [[nodiscard]] bool conflicts_with(const Edit& edit) const;

    std::set<Edit> edits_;
};

/// The inputs with each edited document's source replaced. Editing an absent file makes it exist.
Inputs with_edits(Inputs inputs, const std::vector<Edit>& edits);

}  // namespace gresly
