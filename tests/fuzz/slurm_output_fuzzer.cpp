#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::slurm_output, .name = "sinfo.txt"},
                                             {.kind = DocumentKind::slurm_output, .name = "scontrol.txt"}}),
                        text);
}
