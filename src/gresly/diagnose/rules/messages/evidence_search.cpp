#include "gresly/diagnose/rules/messages/evidence_search.hpp"

#include <algorithm>

namespace gresly {

Span find_in_documents(const Inputs& inputs, std::initializer_list<DocumentKind> kinds, const Pattern& pattern) {
    for (const Document& document : inputs.documents) {
        if (std::ranges::find(kinds, document.kind) == kinds.end()) {
            continue;
        }
        const SourceView view = inputs.view(document);
        if (const std::string_view found = pattern.group_in(view.text); !found.empty()) {
            return view.span_of(found);
        }
    }
    return {};
}

}  // namespace gresly
