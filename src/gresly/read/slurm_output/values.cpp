#include "gresly/read/slurm_output/values.hpp"

#include "gresly/base/text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gresly {
namespace {

/// What follows an item in brackets: "S:0-1", "IDX:0,2", or the shares of each GPU as in "3/4,0/4".
void read_gres_detail(std::string_view detail, ReportedGres& gres) {
    const std::size_t colon = detail.find(':');
    const std::string_view label = detail.substr(0, colon);
    constexpr int most_devices = 999;
    std::optional<Indexes> indexes = colon == std::string_view::npos || detail.size() > most_devices
                                         ? std::nullopt
                                         : parse_indexes(detail.substr(colon + 1));
    if (indexes && !indexes->empty() && indexes->back() > most_devices) {
        return;
    }
    if (label == "S") {
        gres.sockets = std::move(indexes);
    } else if (label == "IDX") {
        gres.indexes = indexes.value_or(Indexes());
    } else if (contains(detail, "/")) {
        for (const std::string_view share : split(detail, ',')) {
            gres.on_devices.push_back(std::max(parse_integer(share.substr(0, share.find('/'))).value_or(0), 0));
        }
    }
}

/// NAME[:TYPE][:no_consume]:COUNT[(DETAIL)]. It is read by hand, since a large cluster has one for each node and job.
std::optional<ReportedGres> parse_shown_item(std::string_view item) {
    ReportedGres gres;
    if (const std::size_t open = item.rfind('('); item.ends_with(')') && open != std::string_view::npos) {
        read_gres_detail(item.substr(open + 1, item.size() - open - 2), gres);
        item = item.substr(0, open);
    }
    std::vector<std::string_view> fields = split(item, ':');
    constexpr std::size_t most_digits = 10;
    if (fields.size() < 2 || fields.front().empty() || !is_letter(fields.front().front()) ||
        fields.back().size() > most_digits || contains(fields.back(), ".")) {
        return std::nullopt;
    }
    const std::optional<std::int64_t> count = parse_tres_count("", fields.back());
    fields.pop_back();
    gres.no_consume = fields.size() > 1 && fields.back() == "no_consume";
    fields.resize(fields.size() - (gres.no_consume ? 1 : 0));
    const auto is_in_name = [](char c) { return is_name_character(c) || c == '.' || c == '-'; };
    if (!count || fields.size() > 2 || !std::ranges::all_of(fields.front(), is_in_name)) {
        return std::nullopt;
    }
    gres.name = fields.front();
    gres.type = fields.size() == 2 && fields.back() != "(null)" ? fields.back() : "";
    gres.count = std::min(*count, std::int64_t{1} << 40U);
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
    state.full |= word == "alloc" || word == "allocated";
    state.drained |= is_drained || is_invalid;
    state.invalid |= is_invalid;
    state.down |= word == "down";
    state.not_responding |= is_silent;
    return is_busy || is_drained || is_invalid || is_silent || word == "down" || RE2::FullMatch(word, *calm);
}

}  // namespace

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
