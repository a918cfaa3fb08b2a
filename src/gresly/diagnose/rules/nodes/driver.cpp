#include "gresly/diagnose/rules/nodes/rules.hpp"
#include <fmt/core.h>

namespace gresly {

NodeFinding find_hanging_driver(const NodeCase& node) {
    const Span shown = node.setup.machine->driver_hang;
    if (!shown.has_source()) {
        return std::nullopt;
    }
    Finding finding =
        make_finding(RuleId::driver_hangs, Severity::error,
                     fmt::format("the GPU driver does not answer on {}, so a job that opens a GPU hangs", node.nodes),
                     {{shown, "gresly detect gave up waiting"}});
    finding.fix = Fix{"drain the node, look for Xid errors in dmesg, and reboot it"};
    return finding;
}

}  // namespace gresly
