#pragma once

#include "gresly/base/text.hpp"
#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/report/findings_json.hpp"
#include "gresly/report/findings_text.hpp"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace gresly {

/// What each fuzzer defines.
void fuzz(const std::string& text);

/// One document for each part of the text. Form feeds divide the parts.
inline Inputs fuzzed_inputs(const std::string& text, std::initializer_list<Document> documents) {
    Inputs inputs;
    const std::vector<std::string_view> parts = split(text, '\f');
    for (Document document : documents) {
        if (inputs.documents.size() < parts.size()) {
            document.source = inputs.sources->add(document.name, std::string(parts[inputs.documents.size()]));
            inputs.documents.push_back(document);
        }
    }
    return inputs;
}

/// Also prints the report, since a reader's bad span shows only then.
inline void diagnose_and_report(const Inputs& inputs, const std::string& text) {
    const Diagnosis diagnosis = diagnose(inputs, {.release = Release(all_series.at(text.size() % all_series.size()))});
    diagnosis_as_text(diagnosis, inputs, {});
    diagnosis_as_json(diagnosis, inputs);
}

}  // namespace gresly

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    gresly::fuzz(std::string(data, data + size));
    return 0;
}
