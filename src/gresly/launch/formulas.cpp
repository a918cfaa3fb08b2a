#include "gresly/launch/formulas.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/launch/options.hpp"

#include "gresly/base/result.hpp"
#include <algorithm>

namespace gresly {
namespace {

using Choosing = DeviceChoice::By;

/// Why a formula has no value. What is `missing` belongs to a branch that this process does not take.
enum class NoValue : std::uint8_t { unknown, missing };
using Worked = tl::expected<WorkedOut, NoValue>;

Worked worked(const Formula& formula, const Invocation& call);

Worked from_fact(const Fact<int>& fact, Choosing by, Span at) {
    return fact.has_value() ? Worked({.value = fact.value(),
                                      .by = by,
                                      .is_assumed = fact.is_assumed(),
                                      .at = fact.at().has_source() ? fact.at() : at})
                            : tl::unexpected(NoValue::unknown);
}

Worked as_assumed(Worked result) {
    return result.map([](WorkedOut value) {
        value.is_assumed = true;
        return value;
    });
}

Worked from_default(const Formula& formula, const Invocation& call) {
    return formula.operands.empty() ? tl::unexpected(NoValue::missing) : worked(formula.operands.front(), call);
}

Worked from_variable(const Formula& formula, const Invocation& call) {
    const std::string& name = formula.name;
    const bool is_rank =
        name.ends_with("RANK") || name.ends_with("RANKID") || name == "SLURM_LOCALID" || name == "SLURM_PROCID";
    if (!call.variable(name)) {
        // The submitter may have set any other.
        return is_rank ? from_default(formula, call) : as_assumed(from_default(formula, call));
    }
    const Choosing by_rank = contains(name, "LOCAL") ? Choosing::local_rank : Choosing::global_rank;
    return from_fact(call.number_in(name), is_rank ? by_rank : Choosing::number, formula.at);
}

Worked from_argument(const Formula& formula, const Invocation& call) {
    const bool is_local_rank = contains(formula.name, "local") && contains(formula.name, "rank");
    if (const std::optional<ShellWord> given = value_among(call.entry.arguments, formula.name)) {
        const std::string_view text = given->value.view();
        if (text == "cuda" || text == "cpu") {
            return text == "cpu" ? tl::unexpected(NoValue::missing) : Worked({.is_current = true, .at = given->at});
        }
        return from_fact(given->value.slice(text.size() - without_prefix(text, "cuda:").size()).number(),
                         is_local_rank ? Choosing::local_rank : Choosing::number, given->at);
    }
    // torch.distributed.launch and deepspeed add that option themselves.
    if (is_local_rank && call.variable("LOCAL_RANK")) {
        return as_assumed(from_fact(call.local_rank, Choosing::local_rank, formula.at));
    }
    const bool may_be_hidden = std::ranges::any_of(call.entry.arguments, [](const ShellWord& word) {
        return word.value.view().starts_with(ShellText::unknown_mark);
    });
    return may_be_hidden ? as_assumed(from_default(formula, call)) : from_default(formula, call);
}

Worked from_arithmetic(const Formula& formula, const Invocation& call) {
    const Worked left = worked(formula.operands.front(), call);
    Worked right = worked(formula.operands.back(), call);
    const bool wraps = formula.name == "%" && left && left->follows_rank();
    if (wraps && !right) {
        right = as_assumed(from_fact(call.visible_gpus, Choosing::number, {}));
    }
    if (!left || !right) {
        return left ? right : left;
    }
    const std::int64_t first = left->value;
    const std::int64_t second = right->value;
    if (first < 0 || second < 0 || (second == 0 && is_among(formula.name, "% //"))) {
        return tl::unexpected(NoValue::unknown);
    }
    std::int64_t value = formula.name == "+" ? first + second : first - second;
    if (second != 0 && is_among(formula.name, "% //")) {
        value = formula.name == "%" ? first % second : first / second;
    }
    value = formula.name == "*" ? first * second : value;
    if (value > limits::ranks) {
        return tl::unexpected(NoValue::unknown);
    }
    // A global rank less those of the earlier nodes is a local one.
    const bool is_made_local = formula.name == "-" && left->follows_rank() && right->follows_rank();
    return WorkedOut{.value = static_cast<int>(value),
                     .by = wraps || is_made_local ? Choosing::wrapped_rank : std::max(left->by, right->by),
                     .is_assumed = left->is_assumed || right->is_assumed,
                     .at = formula.at};
}

/// A program that goes by rank in one branch is taken to run that branch where it has a rank.
Worked from_branches(const Formula& formula, const Invocation& call) {
    std::vector<WorkedOut> values;
    bool has_unknown = false;
    for (const Formula& operand : formula.operands) {
        const Worked each = worked(operand, call);
        has_unknown = has_unknown || (!each && each.error() == NoValue::unknown);
        if (each && each->value >= 0) {
            values.push_back(*each);
        }
    }
    const bool has_rank = std::ranges::any_of(values, &WorkedOut::follows_rank);
    const bool has_other =
        std::ranges::any_of(values, [](const WorkedOut& each) { return !each.follows_rank() && !each.is_current; });
    std::erase_if(values, [&](const WorkedOut& each) { return has_rank && !each.follows_rank(); });
    if (values.empty() || (has_unknown && !has_rank)) {
        return tl::unexpected(has_unknown ? NoValue::unknown : NoValue::missing);
    }
    // Of a rank and the same rank wrapped, the wrapping comes later.
    WorkedOut result = *std::ranges::min_element(
        values, {}, [](const WorkedOut& each) { return std::pair(each.by == Choosing::global_rank, each.is_current); });
    for (const WorkedOut& each : values) {
        if (each.value != result.value && (each.by == Choosing::global_rank) == (result.by == Choosing::global_rank)) {
            return tl::unexpected(NoValue::unknown);
        }
        result.is_assumed = result.is_assumed || each.is_assumed;
    }
    result.is_assumed = result.is_assumed || (has_rank && (has_unknown || has_other));
    return result;
}

Worked worked(const Formula& formula, const Invocation& call) {
    using enum Formula::Kind;
    switch (formula.kind) {
    case unknown: break;
    case number: return WorkedOut{.value = formula.number, .at = formula.at};
    case current_device: return WorkedOut{.is_current = true, .at = formula.at};
    case no_choice: return tl::unexpected(NoValue::missing);
    case variable: return from_variable(formula, call);
    case argument: return from_argument(formula, call);
    case local_rank: return as_assumed(from_fact(call.local_rank, Choosing::local_rank, formula.at));
    case global_rank: return from_fact(call.global_rank, Choosing::global_rank, formula.at);
    case gpu_count: return from_fact(call.visible_gpus, Choosing::number, formula.at);
    case arithmetic: return from_arithmetic(formula, call);
    case one_of: return from_branches(formula, call);
    }
    return tl::unexpected(NoValue::unknown);
}

}  // namespace

std::optional<WorkedOut> work_out(const Formula& formula, const Invocation& call) {
    const Worked result = worked(formula, call);
    return result && result->value >= 0 && result->value <= limits::ranks ? std::optional(*result) : std::nullopt;
}

Fact<int> count_from(const Formula& formula, const Invocation& call) {
    const std::optional<WorkedOut> result = work_out(formula, call);
    if (!result || result->is_current) {
        return {};
    }
    return result->is_assumed ? Fact<int>::assumed(result->value, result->at)
                              : Fact<int>::known(result->value, result->at);
}

}  // namespace gresly
