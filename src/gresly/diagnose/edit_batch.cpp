#include "gresly/diagnose/edit_batch.hpp"

#include <map>

namespace gresly {

bool EditBatch::conflicts_with(const Edit& edit) const {
    const auto next = edits_.lower_bound(edit);
    return (next != edits_.end() && conflict(*next, edit)) ||
           (next != edits_.begin() && conflict(*std::prev(next), edit));
}

bool EditBatch::add(const std::vector<Edit>& edits) {
    std::vector<std::set<Edit>::iterator> added;
    for (const Edit& edit : edits) {
        if (!edit.at.has_text() || conflicts_with(edit)) {
            for (const auto entry : added) {
                edits_.erase(entry);
            }
            return false;
        }
        if (const auto [entry, is_new] = edits_.insert(edit); is_new) {
            added.push_back(entry);
        }
    }
    return true;
}

Inputs with_edits(Inputs inputs, const std::vector<Edit>& edits) {
    std::map<SourceId, std::vector<Edit>> by_source;
    for (const Edit& edit : edits) {
        by_source[edit.at.source].push_back(edit);
    }
    for (Document& document : inputs.documents) {
        if (const auto own = by_source.find(document.source); own != by_source.end()) {
            document.source = inputs.sources->add(apply_edits(*inputs.sources, document.source, own->second));
            document.extent = document.extent == Extent::absent ? Extent::whole : document.extent;
        }
    }
    return inputs;
}

}  // namespace gresly
