#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/diagnose/rules/requests/amendment.hpp"
#include "gresly/simulate/job.hpp"

#include <algorithm>
#include <span>

namespace gresly {

namespace request_rules {

inline constexpr Rule directive_ignored{.name = "directive-ignored"};
inline constexpr Rule gpu_not_requested{.name = "gpu-not-requested"};
inline constexpr Rule grestypes_missing{.name = "grestypes-missing"};
inline constexpr Rule job_waits_its_turn{.name = "job-waits-its-turn"};
inline constexpr Rule memory_strands_gpus{.name = "memory-strands-gpus"};
inline constexpr Rule nodes_unavailable{.name = "nodes-unavailable", .kind = "request-unsatisfiable"};
inline constexpr Rule option_conflict{.name = "option-conflict"};
inline constexpr Rule option_unreadable{.name = "option-unreadable", .kind = "request-malformed"};
inline constexpr Rule partition_limit_exceeded{.name = "partition-limit-exceeded"};
inline constexpr Rule request_malformed{.name = "request-malformed"};
inline constexpr Rule request_overwritten{.name = "request-overwritten"};
inline constexpr Rule request_unsatisfiable{.name = "request-unsatisfiable"};
inline constexpr Rule script_refused{.name = "script-refused"};
inline constexpr Rule select_plugin_unsupported{.name = "select-plugin-unsupported"};
inline constexpr Rule submit_host_differs{.name = "submit-host-differs", .kind = "config-out-of-sync"};
inline constexpr Rule typed_untyped_mix{.name = "typed-untyped-mix"};
inline constexpr Rule whole_node_taken{.name = "whole-node-taken"};

}  // namespace request_rules

/// One job as the request rules see it.
struct ExaminedJob {
    const Context& context;
    const JobSimulator& simulator;
    const Submission& submission;
    const JobOutcome& outcome;

    [[nodiscard]] const Request& request() const { return submission.request; }
    [[nodiscard]] const Demand& demand() const { return outcome.admission.job.demand; }
    [[nodiscard]] const Cluster& cluster() const { return *outcome.cluster; }

    [[nodiscard]] JobOutcome attempt(const Amendment& amendment) const {
        return simulator.admit(amended(request(), amendment), submission.host);
    }
    [[nodiscard]] Fix fix(const Amendment& amendment) const { return fix_from(amendment, submission, context.sources); }
    [[nodiscard]] bool saw_any(std::span<const SymptomKind> kinds) const {
        return std::ranges::any_of(kinds, [&](SymptomKind kind) { return context.saw(kind) != nullptr; });
    }
};

}  // namespace gresly
