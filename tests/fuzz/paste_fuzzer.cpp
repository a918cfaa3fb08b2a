#include "fuzzing.hpp"

#include "gresly/evidence/documents.hpp"

void gresly::fuzz(const std::string& text) {
    Inputs inputs = fuzzed_inputs(text, {Document()});
    recognise_documents(inputs);
    diagnose_and_report(inputs, text);
}
