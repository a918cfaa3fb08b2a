#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::hardware, .name = "listing.txt"},
                                             {.kind = DocumentKind::hardware, .name = "other.txt"}}),
                        text);
}
