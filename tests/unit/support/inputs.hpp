#pragma once

#include "gresly/evidence/documents.hpp"
#include "gresly/model/evidence_folder.hpp"

#include <map>
#include <string>

namespace gresly {

/// Paths in an evidence folder, and their text. The path "-" is standard input.
using Files = std::map<std::string, std::string>;

inline Inputs inputs_of(const Files& files) {
    Inputs inputs;
    for (const auto& [path, text] : files) {
        inputs.documents.push_back(path == "-" ? Document() : document_at(path));
        inputs.documents.back().source = inputs.sources->add(path, text);
    }
    recognise_documents(inputs);
    return inputs;
}

}  // namespace gresly
