#include "gresly/read/slurm_output/values.hpp"

#include "gresly/base/text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gresly {
namespace {

std::optional<ReportedGres> parse_shown_item(std::string_view item) {
    static const LazyRE2 shape = {
        R"(([A-Za-z][\w.-]*)(?::([^:]+?))??(:no_consume)?:(\d{1,9})([KMG]?)(?:\((?:(S|IDX):)?([^()]*)\))?)"};
    ReportedGres gres;
    re2::StringPiece no_consume;
    std::string suffix;
    std::string label;
    std::string list;
    if (!RE2::FullMatch(item, *shape, &gres.name, &gres.type, &no_consume, &gres.count, &suffix, &label, &list)) {
        return std::nullopt;
    }
    if (!suffix.empty()) {
        gres.count *= std::int64_t{1} << (10 * (std::string_view("KMG").find(suffix) + 1));
    }
    gres.count = std::min(gres.count, std::int64_t{1} << 40U);
    gres.no_consume = !no_consume.empty();
    if (gres.type == "(null)") {
        gres.type.clear();
    }
    static const LazyRE2 too_large = {R"(\d{4})"};
    if (RE2::PartialMatch(list, *too_large)) {
        return gres;
    }
    if (label == "S") {
        gres.sockets = parse_indexes(list);
    } else if (label == "IDX") {
        gres.indexes = parse_indexes(list).value_or(Indexes());
    }
    return gres;
}

bool mark_node_state(std::string_view word, ReportedNodeState& state) {
    static const LazyRE2 calm = {"idle|unk|unknown|maint|maintenance|resv|reserved|plnd|planned|futr|future|cloud|"
                                 "npc|perfctrs|block|blocked|boot|reboot\\w*|pow_(?:up|dn)|power\\w*|dynamic\\w*"};
    static const LazyRE2 busy = {"mix|mixed|alloc|allocated|comp|completing|drng|draining|failg|failing"};
    static const LazyRE2 drained = {"drain|drained|drng|draining|fail|failg|failing"};
    const bool is_busy = RE2::FullMatch(word, *busy);
    const bool is_drained = RE2::FullMatch(word, *drained);
    const bool is_invalid = word == "inval" || word == "invalid" || word == "invalid_reg";
    const bool is_silent = word == "not_responding" || word == "no_respond";
    state.busy |= is_busy;
    state.drained |= is_drained || is_invalid;
    state.invalid |= is_invalid;
    state.down |= word == "down";
    state.not_responding |= is_silent;
    return is_busy || is_drained || is_invalid || is_silent || word == "down" || RE2::FullMatch(word, *calm);
}

}  // namespace

bool is_shown_as_none(std::string_view text) {
    return text.empty() || text == "(null)" || equal_ignoring_case(text, "n/a") || equal_ignoring_case(text, "none");
}

std::optional<std::vector<ReportedGres>> parse_shown_gres(std::string_view text, Span at) {
    std::vector<ReportedGres> list;
    if (is_shown_as_none(text)) {
        return list;
    }
    for (const std::string_view item : split_outside_brackets(text, ',')) {
        std::optional<ReportedGres> gres = parse_shown_item(item);
        if (!gres) {
            return std::nullopt;
        }
        gres->at = at;
        list.push_back(std::move(*gres));
    }
    return list;
}

std::optional<ReportedNodeState> parse_node_state(std::string_view text) {
    ReportedNodeState state{.not_responding = contains(text, "*")};
    bool understood = false;
    const std::string lower = to_lower(text);
    for (const std::string_view word : split(lower, '+')) {
        understood |= mark_node_state(word.substr(0, word.find_first_of("*~#!%$@^-")), state);
    }
    return understood ? std::optional(state) : std::nullopt;
}

std::optional<std::string> parse_job_state(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 19> states{{{"PD", "PENDING"},
                                                                                    {"R", "RUNNING"},
                                                                                    {"S", "SUSPENDED"},
                                                                                    {"CG", "COMPLETING"},
                                                                                    {"CD", "COMPLETED"},
                                                                                    {"CF", "CONFIGURING"},
                                                                                    {"CA", "CANCELLED"},
                                                                                    {"F", "FAILED"},
                                                                                    {"TO", "TIMEOUT"},
                                                                                    {"PR", "PREEMPTED"},
                                                                                    {"NF", "NODE_FAIL"},
                                                                                    {"BF", "BOOT_FAIL"},
                                                                                    {"DL", "DEADLINE"},
                                                                                    {"OOM", "OUT_OF_MEMORY"},
                                                                                    {"RQ", "REQUEUED"},
                                                                                    {"RH", "REQUEUE_HOLD"},
                                                                                    {"ST", "STOPPED"},
                                                                                    {"SE", "SPECIAL_EXIT"},
                                                                                    {"RS", "RESIZING"}}};
    // Narrow columns cut a state short, and sacct adds "by UID" to CANCELLED.
    const std::string_view word = text.substr(0, text.find_first_of("+ "));
    for (const auto& [brief, full] : states) {
        if (word == brief || word == full || (word.size() >= 8 && full.starts_with(word))) {
            return std::string(full);
        }
    }
    return std::nullopt;
}

}  // namespace gresly
