#include "gresly/diagnose/rules/config/rules.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/config/keys.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

bool starts_its_line(const SourceSet& sources, Span span) {
    const Span gap = gap_before(sources, span);
    return gap.begin == 0 || contains(sources.text(gap), "\n");
}

Finding explain_stray_word(const FaultCase& fault_case) {
    const SourceSet& sources = fault_case.context.sources;
    const Span at = fault_case.fault.at;
    const Span gap = gap_before(sources, at);
    if (character_before(sources, gap) == ',' && !starts_its_line(sources, at)) {
        Finding finding = fault_case.refusal(RuleId::config_syntax, "a blank after a comma ends the list",
                                             {at, "no longer part of the value"});
        finding.fix = Fix{"remove the blank after the comma", true, {{gap, ""}}};
        return finding;
    }
    if (fault_case.text().ends_with('=')) {
        Finding finding = fault_case.refusal(
            RuleId::config_syntax, fmt::format("{:.60} has no value", fault_case.text()), {at, "a value must follow"});
        finding.fix = Fix{"give it a value, or remove it", false, {remove_word(sources, at)}};
        return finding;
    }
    Finding finding =
        fault_case.refusal(RuleId::config_syntax,
                           fmt::format("\"{:.60}\" in {} is not Key=Value", fault_case.text(), fault_case.file_name()),
                           {at, "expected Key=Value"});
    finding.fix = Fix{"put a value that holds blanks in double quotes, and a # before a remark"};
    if (find_key(fault_case.fault.scope, fault_case.text()) != nullptr) {
        finding.fix = Fix{fmt::format("write = after {}", fault_case.text()), false, {{at.after(), "="}}};
    }
    return finding;
}

/// The kind of line that takes further keys, if this is the start of one.
std::optional<KeyScope> record_on(std::string_view line, KeyScope file) {
    if (file == KeyScope::gres_conf) {
        return value_on_line(line, "Name") || value_on_line(line, "NodeName") ? std::optional(file) : std::nullopt;
    }
    if (value_on_line(line, "NodeName")) {
        return KeyScope::node;
    }
    return value_on_line(line, "PartitionName") ? std::optional(KeyScope::partition) : std::nullopt;
}

/// A key that starts a line and belongs to the line above.
Finding explain_lost_continuation(const FaultCase& fault_case) {
    const SourceSet& sources = fault_case.context.sources;
    const Span gap = gap_before(sources, fault_case.fault.at);
    Finding finding = fault_case.refusal(
        RuleId::config_syntax,
        fmt::format("a line of {} cannot start with {}", fault_case.file_name(), fault_case.fault.subject),
        {fault_case.key_at(), fault_case.fault.scope == KeyScope::gres_conf
                                  ? "expected NodeName, Name or AutoDetect"
                                  : "belongs on a NodeName or PartitionName line"});
    if (fault_case.fault.scope != KeyScope::gres_conf && equal_ignoring_case(fault_case.fault.subject, "Gres")) {
        finding.kind = RuleId::node_gres_undeclared;
    }
    const std::string_view above = gap.begin == 0 ? "" : sources.text(sources.line_of(gap.before()));
    const std::optional<KeyScope> record_above = record_on(above, fault_case.fault.scope);
    const std::string& key = fault_case.fault.subject;
    if (record_on(sources.text(sources.line_of(fault_case.fault.at)), fault_case.fault.scope)) {
        finding.fix = Fix{"start the line with its NodeName, Name or PartitionName"};
    } else if (record_above && find_key(*record_above, key) != nullptr && !contains(above, "#")) {
        // With the same key above, it may be a line of its own that lost its start.
        finding.fix = Fix{"join it to the line above", !value_on_line(above, key), {{gap, " "}}};
    }
    return finding;
}

Finding explain_misplaced_key(const FaultCase& fault_case) {
    const SourceSet& sources = fault_case.context.sources;
    const SyntaxFault& fault = fault_case.fault;
    const Span gap = gap_before(sources, fault.at);
    const bool is_continued = character_before(sources, gap) == '\\';
    if (starts_its_line(sources, fault.at) && !is_continued) {
        return explain_lost_continuation(fault_case);
    }
    Finding finding =
        fault_case.refusal(RuleId::config_syntax, fmt::format("{} must be the first key of its line", fault.subject),
                           {fault_case.key_at(), "not first"});
    const Span line = sources.line_of(fault.at);
    const std::string_view start = trim(sources.text(line));
    if (is_continued) {
        finding.fix =
            Fix{"remove the backslash above", true, {remove_word(sources, {gap.source, gap.begin - 1, gap.begin})}};
    } else if (fault.scope == KeyScope::gres_conf && starts_with_ignoring_case(start, "Name")) {
        finding.fix = Fix{fmt::format("move {} to the front", fault_case.text()),
                          true,
                          {{line.before(), fmt::format("{} ", fault_case.text())}, remove_word(sources, fault.at)}};
    } else {
        finding.fix = Fix{fmt::format("start a new line at {}", fault.subject), false, {{gap, "\n"}}};
    }
    return finding;
}

std::string_view expectation_of(ValueForm form) {
    switch (form) {
    case ValueForm::number: return "expected a whole number";
    case ValueForm::boolean: return "expected yes or no";
    case ValueForm::node_state: return "expected UNKNOWN, DOWN, DRAIN, FAIL, FUTURE or CLOUD";
    case ValueForm::partition_state: return "expected UP, DOWN, DRAIN or INACTIVE";
    case ValueForm::over_subscribe: return "expected NO, YES, FORCE or EXCLUSIVE";
    case ValueForm::tres_list: return "expected names such as cpu, mem and gres/gpu";
    case ValueForm::any: break;
    }
    return "expected a time such as 90, 12:00:00 or 2-0";
}

Finding explain_bad_value(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    const std::string_view value = fault_case.context.sources.text(fault.other);
    Finding finding = fault_case.refusal(
        RuleId::invalid_value, fmt::format("{:.60} is not a valid value of {}", value, fault.subject),
        {fault.other, std::string(expectation_of(find_key(fault.scope, fault.subject)->form))});
    const std::optional<std::int64_t> megabytes = parse_megabytes(value);
    if (megabytes && contains_ignoring_case(fault.subject, "Mem")) {
        finding.at.front().text = "expected megabytes, without a unit";
        finding.fix = Fix{
            fmt::format("write {}={}", fault.subject, *megabytes), true, {{fault.other, std::to_string(*megabytes)}}};
    } else if (fault.scope == KeyScope::node && equal_ignoring_case(value, "UP")) {
        finding.at.front().text = "a state of partitions, not of nodes";
        finding.fix = Fix{"write State=UNKNOWN", true, {{fault.other, "UNKNOWN"}}};
    }
    return finding;
}

Finding explain_bad_host_list(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    const std::string too_long = fmt::format("with it, the file names more than {} hosts", limits::hosts);
    const Result<std::uint64_t> count = count_hosts(fault.subject);
    return fault_case.refusal(RuleId::invalid_value, fmt::format("{:.60} is not a valid host list", fault.subject),
                              {fault.at, count ? too_long : count.error().message});
}

Finding explain_address_count(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    Finding finding =
        fault_case.refusal(RuleId::invalid_value, fmt::format("{} does not list one host for each node", fault.subject),
                           {fault.at, "these hosts"});
    finding.at.push_back({fault.other, "are not as many as these nodes"});
    finding.fix = Fix{"make the two lists equally long"};
    return finding;
}

Finding explain_duplicate(const FaultCase& fault_case, std::string_view thing) {
    const SyntaxFault& fault = fault_case.fault;
    Finding finding =
        fault_case.refusal(RuleId::defined_twice, fmt::format("{} {} is defined twice", thing, fault.subject),
                           {fault.at, "defined again"});
    finding.at.push_back({fault.other, "first defined here"});
    finding.fix = Fix{
        fmt::format("put all of the {}'s settings on one line, and take {} out of the other", thing, fault.subject)};
    return finding;
}

Finding explain_undefined_node(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    Finding finding =
        fault_case.refusal(RuleId::partition_node_undefined,
                           fmt::format("a partition names {}, which no NodeName line defines", fault.subject),
                           {fault.at, fmt::format("{} is not a node", fault.subject)});
    finding.fix = Fix{fmt::format("define {}, or take it out of Nodes=", fault.subject)};
    return finding;
}

Finding explain_absent_include(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    Finding finding =
        fault_case.refusal(RuleId::include_missing,
                           fmt::format("{} includes {}, which does not exist", fault_case.file_name(), fault.subject),
                           {fault.at, "no such file"});
    if (contains(fault.subject, "*")) {
        finding.fix = Fix{"write one Include line a file: Slurm expands no wildcards"};
    } else if (contains(fault.subject, "\"")) {
        finding.fix = Fix{"remove the quotes, which Slurm takes as part of the path",
                          true,
                          {{fault.at, replace_all(fault.subject, "\"", "")}}};
    } else {
        finding.fix = Fix{fmt::format("put {} on every host that reads this file, or remove the line", fault.subject)};
    }
    return finding;
}

Finding explain_unseen_include(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    return {.rule = RuleId::include_not_in_evidence,
            .severity = Severity::note,
            .message = fmt::format("{} is not in the evidence, so what it holds was not checked", fault.subject),
            .at = {{fault.at, "not seen"}}};
}

}  // namespace

std::optional<Finding> explain_joined_records(const FaultCase& fault_case) {
    const SourceSet& sources = fault_case.context.sources;
    const SyntaxFault& fault = fault_case.fault;
    const Span gap = gap_before(sources, fault.at);
    const bool repeats_head = fault.kind == SyntaxFaultKind::repeated_key && fault.subject == "Name";
    if (!repeats_head || character_before(sources, gap) != '\\') {
        return std::nullopt;
    }
    const Span backslash{gap.source, gap.begin - 1, gap.begin};
    return Finding{
        .rule = RuleId::stray_continuation,
        .message = "a backslash joins two lines of gres.conf, so the second replaces the first",
        .at = {{backslash, "continues the line"}, {fault.at, "meant as a line of its own"}},
        .predicts = {SymptomKind::gres_count_low, SymptomKind::registration_refused, SymptomKind::gres_without_file},
        .fix = Fix{"remove the backslash", true, {remove_word(sources, backslash)}},
        .then = "restart slurmd on the nodes that read it"};
}

std::optional<Finding> explain_syntax_fault(const FaultCase& fault_case) {
    const SyntaxFault& fault = fault_case.fault;
    switch (fault.kind) {
    case SyntaxFaultKind::stray_word: return explain_stray_word(fault_case);
    case SyntaxFaultKind::misplaced_key: return explain_misplaced_key(fault_case);
    case SyntaxFaultKind::indented_include: {
        Finding finding =
            fault_case.refusal(RuleId::config_syntax, "an Include line is indented", {fault.at, "blanks"});
        finding.fix = Fix{"start the line with Include", true, {{fault.at, ""}}};
        return finding;
    }
    case SyntaxFaultKind::bad_value: return explain_bad_value(fault_case);
    case SyntaxFaultKind::too_many_cpus:
        return fault_case.refusal(RuleId::invalid_value, fmt::format("a node has more than {} CPUs", limits::index),
                                  {fault.at, "too large"});
    case SyntaxFaultKind::bad_host_list: return explain_bad_host_list(fault_case);
    case SyntaxFaultKind::address_count_differs: return explain_address_count(fault_case);
    case SyntaxFaultKind::duplicate_node: return explain_duplicate(fault_case, "node");
    case SyntaxFaultKind::duplicate_partition: return explain_duplicate(fault_case, "partition");
    case SyntaxFaultKind::undefined_node: return explain_undefined_node(fault_case);
    case SyntaxFaultKind::include_absent: return explain_absent_include(fault_case);
    case SyntaxFaultKind::include_unseen: return explain_unseen_include(fault_case);
    case SyntaxFaultKind::include_cycle:
        return fault_case.refusal(
            RuleId::include_cycle, fmt::format("{} is included again and again", fault.subject),
            {fault.at, fmt::format("includes itself, or nests more than {} deep", limits::include_depth)});
    default: return std::nullopt;
    }
}

}  // namespace gresly
