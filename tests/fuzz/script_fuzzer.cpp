#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::script, .name = "job.sh"},
                                             {.kind = DocumentKind::program, .name = "train.py"},
                                             {.kind = DocumentKind::container, .name = "Dockerfile"}}),
                        text);
}
