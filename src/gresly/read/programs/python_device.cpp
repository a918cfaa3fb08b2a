#include "gresly/base/text.hpp"
#include "gresly/read/programs/python_code.hpp"

#include <re2/re2.h>

#include <array>

namespace gresly {
namespace {

using DeviceKind = DeviceExpression::Kind;

/// How many assignments and wrappers an expression is followed through.
constexpr int longest_trace = 6;
constexpr std::size_t most_assignments = 3;

/// What `int(X)`, `torch.device(X)`, `f"cuda:{X}"` and their like are made from. Nothing for any other text.
std::optional<std::string> unwrapped(const std::string& expression) {
    static const LazyRE2 wrappers{R"(int\((.*)\)|torch\.device\(\s*["']cuda["']\s*,(.*)\)|torch\.device\((.*)\)|)"
                                  R"(f["']cuda:\{(.*)\}["']|["']cuda:(?:%d|%s)["']\s*%(.*)|)"
                                  R"(["']cuda:\{\}["']\.format\((.*)\)|["']cuda:["']\s*\+\s*str\((.*)\)|)"
                                  R"(["']cuda:(\d+)["']|(.*?) if torch\.cuda\.is_available\(\) else .*)"};
    std::array<std::string, 9> inner;
    if (!RE2::FullMatch(expression, *wrappers, inner.data(), &inner[1], &inner[2], &inner[3], &inner[4], &inner[5],
                        &inner[6], &inner[7], &inner[8])) {
        return std::nullopt;
    }
    return std::string(trim(join(inner, "")));
}

bool is_same_choice(const DeviceExpression& left, const DeviceExpression& right) {
    return left.kind == right.kind && left.number == right.number && left.variable == right.variable;
}

DeviceExpression evaluate(const PythonCode& code, const std::string& expression, int steps);

DeviceExpression evaluate_name(const PythonCode& code, const std::string& name, int steps) {
    const std::vector<std::string_view>& values = code.assigned_to(name);
    if (values.empty() || values.size() > most_assignments) {
        return {.kind = to_lower(name).ends_with("local_rank") ? DeviceKind::local_rank : DeviceKind::unknown};
    }
    DeviceExpression result = evaluate(code, std::string(values[0]), steps);
    for (std::size_t index = 1; index < values.size(); ++index) {
        if (!is_same_choice(result, evaluate(code, std::string(values[index]), steps))) {
            return {};
        }
    }
    return result;
}

DeviceExpression evaluate(const PythonCode& code, const std::string& expression, int steps) {
    static const LazyRE2 variable{
        R"((?:os\.)?(?:environ\[|environ\.get\(|getenv\()\s*["'](\w*(?:RANK|LOCALID|PROCID))["']\s*(?:,[^,()]*)?[\])])"};
    static const LazyRE2 wrapped{
        R"(.*(?i:rank|localid|procid).*%\s*(?:torch\.cuda\.device_count\(\)|[\w.]*(?i:gpus?|devices)\w*))"};
    static const LazyRE2 global{R"([\w.]*\.[gG]et_rank\(\))"};
    static const LazyRE2 name{R"([A-Za-z_][\w.]*)"};
    std::string found;
    if (steps == 0) {
        return {};
    }
    if (const std::optional<int> number = parse_integer(expression); number >= 0) {
        return {.kind = DeviceKind::number, .number = *number};
    }
    if (expression == R"("cuda")" || expression == "'cuda'" || expression.empty()) {
        return {.kind = DeviceKind::default_device};
    }
    if (RE2::FullMatch(expression, *wrapped)) {
        return {.kind = DeviceKind::wrapped_rank};
    }
    if (const std::optional<std::string> inner = unwrapped(expression)) {
        return evaluate(code, *inner, steps - 1);
    }
    if (RE2::FullMatch(expression, *variable, &found)) {
        return {.kind = DeviceKind::variable, .variable = found};
    }
    if (RE2::FullMatch(expression, *global)) {
        return {.kind = DeviceKind::global_rank};
    }
    if (expression.ends_with(".local_rank()")) {
        return {.kind = DeviceKind::local_rank};
    }
    return RE2::FullMatch(expression, *name) ? evaluate_name(code, expression, steps - 1) : DeviceExpression{};
}

/// What all the calls agree on. Nothing if none of them names a GPU.
std::optional<DeviceExpression> common_choice(const PythonCode& code, const RE2& calls) {
    static const LazyRE2 no_gpu{R"(["']cpu["']|dtype|torch\.(?:b?float|half|double|long|u?int|bool)|\w\.device$)"};
    static const LazyRE2 adapts{R"(device_count|VISIBLE_DEVICES|(?i:n(?:um)?_?gpus?)\b)"};
    std::optional<DeviceExpression> result;
    for (const std::string_view call : code.find_all(calls)) {
        const std::string_view arguments = code.arguments_after(call);
        const std::vector<std::string_view> all = split_outside_brackets(arguments, ',');
        const std::string first(all.empty() || all[0].starts_with("non_blocking") ? "" : trim(all[0]));
        DeviceExpression choice = evaluate(code, std::string(without_prefix(first, "device=")), longest_trace);
        if (choice.kind == DeviceKind::unknown && RE2::PartialMatch(first, *no_gpu) && !contains(first, "args")) {
            continue;
        }
        if (RE2::PartialMatch(code.conditions_of(call), *adapts) ||
            (choice.kind == DeviceKind::number && code.is_optional(call))) {
            return DeviceExpression{};
        }
        choice.at = code.span_of(code.text().substr(static_cast<std::size_t>(call.data() - code.text().data()),
                                                    call.size() + arguments.size() + 1));
        if (result && !is_same_choice(*result, choice)) {
            return DeviceExpression{};
        }
        result = result.value_or(choice);
    }
    return result;
}

}  // namespace

DeviceExpression device_in(const PythonCode& code) {
    static const LazyRE2 spreads{R"(\bnn\.DataParallel\(|\b(?:mp|multiprocessing)\.spawn\(|MirroredStrategy\(\))"};
    static const LazyRE2 selects{R"((?:torch\.)?cuda\.set_device\(|cuda\.select_device\(|cuda\.Device\()"};
    static const LazyRE2 moves{R"(\.to\(|\.cuda\()"};
    static const LazyRE2 chooses_elsewhere{
        R"(accelerate|deepspeed|horovod|ignite|transformers|device_map|device_ids|cuda\.device\(|VISIBLE_DEVICES|)"
        R"(set_default_device|set_device_index|device_mesh|fully_shard|FSDP)"};
    if (const std::optional<Span> at = code.place_of(*spreads)) {
        return {.kind = DeviceKind::every_gpu, .at = *at};
    }
    if (const std::optional<DeviceExpression> selected = common_choice(code, *selects)) {
        return *selected;
    }
    const DeviceExpression moved = common_choice(code, *moves).value_or(DeviceExpression{});
    return moved.kind == DeviceKind::default_device && code.find(*chooses_elsewhere) ? DeviceExpression{} : moved;
}

}  // namespace gresly
