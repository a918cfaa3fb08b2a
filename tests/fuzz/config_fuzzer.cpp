#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::slurm_conf, .name = "slurm.conf"},
                                             {.kind = DocumentKind::gres_conf, .name = "gres.conf"},
                                             {.kind = DocumentKind::cgroup_conf, .name = "cgroup.conf"},
                                             {.kind = DocumentKind::hardware, .name = "hardware.json"}}),
                        text);
}
