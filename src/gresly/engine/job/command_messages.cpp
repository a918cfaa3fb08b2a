#include "gresly/engine/job/command_messages.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

using Lines = std::vector<std::string>;

Lines syntax_lines(const OptionFault& fault, Release release) {
    using Kind = OptionFault::Kind;
    switch (fault.kind) {
    case Kind::unrecognised_option: return {fmt::format("unrecognized option '{}'", fault.word)};
    case Kind::invalid_letter: return {fmt::format("invalid option -- '{}'", fault.word)};
    case Kind::ambiguous_option:
        return {fmt::format("option '{}' is ambiguous; possibilities: '--{}'", fault.word,
                            join(fault.candidates, "' '--"))};
    case Kind::missing_value:
        return {fault.word.starts_with("--") ? fmt::format("option '{}' requires an argument", fault.word)
                                             : fmt::format("option requires an argument -- '{}'", fault.word)};
    case Kind::unexpected_value: return {fmt::format("option '{}' doesn't allow an argument", fault.word)};
    case Kind::stray_word: return {"error: Invalid directive found in batch script: " + fault.word};
    case Kind::unmatched_quote:
        return {fmt::format("fatal: {}: line {}: Unmatched `{}` in [{}]", fault.script, fault.line,
                            contains(fault.word, "\"") ? '"' : '\'',
                            release.has(behaviour::quoted_directive_is_trimmed) ? trim(fault.word) : fault.word)};
    case Kind::option_taken_as_script: return {"error: Unable to open file " + fault.word};
    case Kind::empty_script: return {"error: Batch script is empty!"};
    case Kind::no_interpreter:
        return {"error: This does not look like a batch script.  The first",
                "error: line must start with #! followed by the path to an interpreter.",
                "error: For instance: #!/bin/sh"};
    case Kind::dos_line_breaks:
        return {R"(error: Batch script contains DOS line breaks (\r\n))",
                R"(error: instead of expected UNIX line breaks (\n).)"};
    }
    return {};
}

std::string gres_flags_complaint(std::string_view flags, Release release) {
    if (!release.has(behaviour::gres_flags_are_a_list)) {
        return "Invalid --gres-flags specification";
    }
    if (contains(flags, "allow-task-sharing")) {
        return "--gres-flags=allow-task-sharing is only used with srun.";
    }
    if (contains(flags, "enforce-binding") && contains(flags, "disable-binding")) {
        return "Invalid --gres-flags combo: disable-binding and enforce-binding are mutually exclusive.";
    }
    return fmt::format("Invalid --gres-flags specification: {}", flags);
}

std::string value_complaint(const GivenOption& given, Release release) {
    const std::string& text = given.value.text;
    switch (given.option) {
    case Option::gres_flags: return gres_flags_complaint(text, release);
    case Option::gpu_bind:
        return fmt::format("Invalid --gpu-bind argument: {}{}",
                           release.has(behaviour::tres_variables) ? "" : "gpu:", text);
    case Option::tres_bind: return "Invalid --tres-bind argument: " + text;
    case Option::nodes: return fmt::format("\"{}\" is not a valid node count", text);
    case Option::array: return "Batch job submission failed: Invalid job array specification";
    case Option::nodelist:
        if (text.empty()) {
            return "Hostlist is empty!  Can not run job.";
        }
        [[fallthrough]];
    case Option::exclude: return "Batch job submission failed: Invalid node name specified";
    case Option::hint: return fmt::format("unrecognized --hint argument \"{}\", see --hint=help", text);
    case Option::distribution:
    case Option::exclusive:
    case Option::mem:
    case Option::mem_per_cpu:
    case Option::mem_per_gpu:
    case Option::time:
    case Option::time_min:
    case Option::tres_per_task:
    case Option::extra_node_info: return fmt::format("Invalid --{} specification", given.name);
    default: return fmt::format("Invalid numeric value \"{}\" for --{}.", text, given.name);
    }
}

/// Empty where the conflict is found later, among the GRES checks.
std::string conflict_complaint(const GivenOption& first, const GivenOption& second, Release release) {
    if (second.option == Option::ntasks_per_gpu) {
        return (first.origin == Origin::variable ? first.variable : "--" + first.name) +
               " is mutually exclusive with --ntasks-per-gpu and SLURM_NTASKS_PER_GPU";
    }
    if (second.option == Option::gres) {
        return "--gpus-per-node and --gres=gpu are mutually exclusive.";
    }
    if (second.option == Option::mem || second.option == Option::mem_per_cpu) {
        return first.origin == Origin::variable && second.origin == Origin::variable
                   ? "SLURM_MEM_PER_CPU, SLURM_MEM_PER_GPU, and SLURM_MEM_PER_NODE are mutually exclusive."
                   : "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.";
    }
    if (first.option == Option::tres_per_task && second.option == Option::cpus_per_task) {
        return "You can not have --tres-per-task=cpu= and --cpus-per-task please use one or the other";
    }
    return release.has(behaviour::cpu_conflict_is_fatal)
               ? "--cpus-per-task, --tres-per-task=cpu:#, and --cpus-per-gpu are mutually exclusive"
               : "";
}

Lines unprefixed_lines(const Refusal& refusal, Release release) {
    switch (refusal.reason) {
    case RefusalReason::syntax: return syntax_lines(refusal.syntax.value_or(OptionFault{}), release);
    case RefusalReason::option_too_new:
        return {fmt::format("unrecognized option '{}'", refusal.settings.at(0).spelling())};
    case RefusalReason::invalid_value: return {"error: " + value_complaint(refusal.settings.at(0), release)};
    case RefusalReason::more_nodes_listed_than_asked:
        return {fmt::format("error: invalid number of nodes (-N {}-{})", refusal.wanted, refusal.limit)};
    case RefusalReason::options_conflict: {
        const std::string complaint = conflict_complaint(refusal.settings.at(0), refusal.settings.at(1), release);
        return complaint.empty() ? Lines{} : Lines{"fatal: " + complaint};
    }
    default: return {};
    }
}

}  // namespace

std::vector<std::string> option_error_lines(const Refusal& refusal, SlurmCommand command, Release release) {
    Lines lines = unprefixed_lines(refusal, release);
    for (std::string& line : lines) {
        line = fmt::format("{}: {}", name_of(command), line);
    }
    return lines;
}

}  // namespace gresly
