#include "fuzzing.hpp"

void gresly::fuzz(const std::string& text) {
    const std::string name = contains(text, "import") ? "cluster.py" : "submit.yml.erb";
    diagnose_and_report(fuzzed_inputs(text, {{.kind = DocumentKind::front_end, .name = name}}), text);
}
