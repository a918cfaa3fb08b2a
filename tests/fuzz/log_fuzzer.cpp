#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::daemon_log, .name = "slurmd.log"},
                                             {.kind = DocumentKind::output, .name = "job.out"}}),
                        text);
}
