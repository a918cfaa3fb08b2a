#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/diagnose/finding.hpp"

#include <map>
#include <string>
#include <vector>

namespace gresly {

/// The nodes whose fault is over, though they are still out. The context's symptoms are those with no cause yet, and
/// `known` is what has been found so far.
std::vector<Finding> find_outlived_drains(const Context& context, const Findings& known);

/// The others, grouped by Reason, where that is all the cause that the evidence has.
std::vector<Finding> find_nodes_out(const Context& context, const Findings& known);

/// The nodes that are out, by the place of their Reason or else of their state.
class Outages {
public:
    explicit Outages(const Context& context);

    /// "gpu01 is drained (4 GPUs, since 2025-03-01 09:30, set by root)". Empty if no node is shown out at these places.
    [[nodiscard]] std::string describe(std::span<const Span> places) const;

private:
    const Context& context_;
    std::multimap<Span, const ReportedNode*> nodes_;
};

}  // namespace gresly
