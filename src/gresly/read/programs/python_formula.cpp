#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/programs/python_code.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace gresly {
namespace {

using FormulaKind = Formula::Kind;

/// How many assignments, calls and operators an expression is followed through, and how many in all its branches.
constexpr int longest_trace = 16;
constexpr int most_steps = 300;

/// Where `sign` last stands outside brackets and strings.
std::size_t last_at_top(std::string_view text, std::string_view sign) {
    std::size_t found = std::string_view::npos;
    int depth = 0;
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view c = text.substr(at, 1);
        if (quote != 0 || contains("\"'", c)) {
            quote = quote == 0 ? c[0] : static_cast<char>(quote * static_cast<int>(quote != c[0]));
            continue;
        }
        found = depth == 0 && at > 0 && text.substr(at).starts_with(sign) ? at : found;
        depth += static_cast<int>(contains("([{", c)) - static_cast<int>(contains(")]}", c));
    }
    return found;
}

/// The text of a string literal, or nothing.
std::optional<std::string_view> string_in(std::string_view text) {
    static const Pattern literal(R"re(^f?(?:"([^"]*)"|'([^']*)')$)re");
    const std::optional<Groups> parts = literal.find(text);
    return parts ? std::optional((*parts)[text.back() == '"' ? 1 : 2]) : std::nullopt;
}

bool is_gpu_prefix(std::string_view text) {
    return string_in(trim(text)).value_or("").starts_with("cuda:");
}

class FormulaReader {
public:
    explicit FormulaReader(const PythonCode& code) : code_(code) {}

    Formula read(std::string_view text) {
        text = trim(text);
        if (depth_ >= longest_trace || ++steps_ > most_steps || text.empty()) {
            return {};
        }
        ++depth_;
        Formula formula = read_expression(text);
        --depth_;
        formula.at = formula.at.has_source() ? formula.at : code_.span_of(text);
        return formula;
    }

private:
    Formula one_of(const std::vector<std::string_view>& texts) {
        Formula formula{.kind = FormulaKind::one_of};
        for (const std::string_view text : std::span(texts).first(std::min<std::size_t>(texts.size(), most_steps))) {
            formula.operands.push_back(read(text));
        }
        return formula.operands.size() == 1 ? std::move(formula.operands.front()) : formula;
    }

    Formula read_expression(std::string_view text) {
        if (const std::size_t condition = last_at_top(text, " if "), other = last_at_top(text, " else ");
            condition < other && other < text.size()) {
            return one_of({text.substr(0, condition), text.substr(other + std::string_view(" else ").size())});
        }
        for (const auto& signs : {std::array{"+", "-", "+"}, std::array{"%", "//", "*"}}) {
            // Of operators that bind alike, the last is applied last.
            const std::string_view sign = *std::ranges::max_element(
                signs, {}, [&](std::string_view each) { return last_at_top(text, each) + 1; });
            if (const std::size_t at = last_at_top(text, sign); at < text.size()) {
                const std::string_view right = text.substr(at + sign.size());
                return is_gpu_prefix(text.substr(0, at)) ? read(right)
                                                         : Formula{.kind = FormulaKind::arithmetic,
                                                                   .name = std::string(sign),
                                                                   .operands = {read(text.substr(0, at)), read(right)}};
            }
        }
        if (const std::optional<int> number = parse_integer(text)) {
            return {.kind = FormulaKind::number, .number = *number};
        }
        if (const std::optional<std::string_view> literal = string_in(text)) {
            return read_string(*literal);
        }
        static const Pattern variable(R"(^(?:os\.)?environ\[\s*["'](\w+)["']\s*\]$)");
        if (const std::string_view name = variable.group_in(text); !name.empty()) {
            return read_variable(name, std::nullopt);
        }
        if (const std::size_t opening = last_at_top(text, "("); text.ends_with(')')) {
            const std::size_t begin = opening < text.size() ? opening : 0;
            return read_call(text.substr(0, begin), text.substr(begin + 1, text.size() - begin - 2));
        }
        return std::ranges::all_of(text, [](char c) { return is_name_character(c) || c == '.'; }) ? read_name(text)
                                                                                                  : Formula{};
    }

    Formula read_string(std::string_view text) {
        if (text == "cuda" || text == "gpu") {
            return {.kind = FormulaKind::current_device};
        }
        if (text == "cpu" || text == "mps" || text == "meta") {
            return {.kind = FormulaKind::no_choice};
        }
        text = without_prefix(text, "cuda:");
        if (text.starts_with('{') && text.ends_with('}')) {
            return read(text.substr(1, text.size() - 2));
        }
        const std::optional<int> number = parse_integer(text);
        return number ? Formula{.kind = FormulaKind::number, .number = *number} : Formula{};
    }

    /// The program may set the variable itself, for the case that nothing else has.
    Formula read_variable(std::string_view name, std::optional<std::string_view> fallback) {
        Formula formula{.kind = FormulaKind::variable, .name = std::string(name)};
        if (const auto& own = code_.assigned_to("environ " + formula.name); !own.empty()) {
            formula.operands = {one_of(own)};
        } else if (fallback) {
            formula.operands = {read(*fallback)};
        }
        return formula;
    }

    Formula read_call(std::string_view function, std::string_view arguments) {
        const std::string_view name = function.substr(function.rfind('.') + 1);
        const std::string_view first = argument_of(arguments, "device", 0).value_or("");
        if (function.empty() || function == "int" || function == "str" ||
            (name == "format" && function.substr(1).starts_with("cuda:"))) {
            return read(first);
        }
        if (name == "device") {
            return read(argument_of(arguments, "index", 1).value_or(first));
        }
        if (name == "getenv" || function.ends_with("environ.get")) {
            return string_in(first) ? read_variable(string_in(first).value_or(""), argument_of(arguments, "default", 1))
                                    : Formula{};
        }
        if (const PythonCode::Function* const own = code_.function_named(name)) {
            return one_of(returns_of(*own));
        }
        static constexpr auto known =
            std::to_array<std::pair<std::string_view, FormulaKind>>({{"device_count", FormulaKind::gpu_count},
                                                                     {"getDeviceCount", FormulaKind::gpu_count},
                                                                     {"current_device", FormulaKind::current_device},
                                                                     {"get_rank", FormulaKind::global_rank},
                                                                     {"Get_rank", FormulaKind::global_rank},
                                                                     {"rank", FormulaKind::global_rank},
                                                                     {"local_rank", FormulaKind::local_rank},
                                                                     {"get_local_rank", FormulaKind::local_rank},
                                                                     {"get_node_local_rank", FormulaKind::local_rank}});
        const auto* const found = std::ranges::find(known, name, &std::pair<std::string_view, FormulaKind>::first);
        return found == known.end() ? Formula{} : Formula{.kind = found->second};
    }

    static std::vector<std::string_view> returns_of(const PythonCode::Function& function) {
        std::vector<std::string_view> values;
        for (const std::string_view line : split_lines(function.text)) {
            if (trim(line).starts_with("return ")) {
                values.push_back(without_prefix(trim(line), "return "));
            }
        }
        return values;
    }

    /// What the callers pass, or else its default. Nothing if the function has no such parameter.
    std::optional<Formula> read_parameter(const PythonCode::Function& function, std::string_view name) {
        const auto parameter = std::ranges::find(function.parameters, name, [](std::string_view text) {
            return trim(text.substr(0, text.find_first_of(":=")));
        });
        if (parameter == function.parameters.end()) {
            return std::nullopt;
        }
        const std::string_view fallback = contains(*parameter, "=") ? parameter->substr(parameter->find('=') + 1) : "";
        std::vector<std::string_view> values;
        for (const std::string_view call : code_.calls_of(function.name) | std::views::take(most_steps)) {
            values.push_back(argument_of(code_.arguments_after(call), name,
                                         static_cast<std::size_t>(parameter - function.parameters.begin()))
                                 .value_or(fallback));
        }
        return values.empty() ? by_its_name(name) : one_of(values);
    }

    /// The option of argparse whose value goes to an attribute of this name.
    std::optional<Formula> read_option(std::string_view attribute) {
        for (const std::string_view call : code_.calls_of("add_argument")) {
            const std::string_view arguments = code_.arguments_after(call);
            Formula formula{.kind = FormulaKind::argument};
            bool is_meant = string_in(keyword_argument(arguments, "dest").value_or("")) == attribute;
            for (const std::string_view each : split_outside_brackets(arguments, ',')) {
                const std::string_view flag = string_in(trim(each)).value_or("");
                formula.name += flag.starts_with('-') ? std::string(flag) + " " : "";
                is_meant = is_meant || (flag.starts_with("--") && replace_all(flag.substr(2), "-", "_") == attribute);
            }
            if (is_meant) {
                if (const auto fallback = keyword_argument(arguments, "default")) {
                    formula.operands = {read(*fallback)};
                }
                return formula;
            }
        }
        return std::nullopt;
    }

    static Formula by_its_name(std::string_view name) {
        static const Pattern no_gpu(R"(dtype$|^torch\.(?:b?float|half|double|long|u?int|bool)|^None$)");
        if (to_lower(name).ends_with("local_rank") || name.ends_with("local_process_index")) {
            return {.kind = FormulaKind::local_rank};
        }
        return {.kind = no_gpu.occurs_in(name) ? FormulaKind::no_choice : FormulaKind::unknown};
    }

    /// A plain name has the values that its own function gives it, or else those of the module. An attribute has all.
    Formula read_name(std::string_view name) {
        const bool is_attribute = contains(name, ".");
        const std::string_view last = name.substr(name.rfind('.') + 1);
        const auto within = [&](const std::vector<std::string_view>& places, const PythonCode::Function* scope) {
            std::vector<std::string_view> found;
            std::ranges::copy_if(
                places | std::views::take(most_steps), std::back_inserter(found), [&](std::string_view place) {
                    const bool is_its_own = place.begin() <= name.begin() && name.begin() < place.end();
                    return !is_its_own && (is_attribute || code_.function_around(place) == scope);
                });
            return found;
        };
        const PythonCode::Function* const function = code_.function_around(name);
        for (const PythonCode::Function* const scope : {function, static_cast<const PythonCode::Function*>(nullptr)}) {
            if (!within(code_.rebindings_of(name), scope).empty()) {
                return by_its_name(name);
            }
            Formula formula{.kind = FormulaKind::one_of};
            if (const auto values = within(code_.assigned_to(name), scope); !values.empty()) {
                formula.operands.push_back(one_of(values));
            }
            if (auto given = is_attribute ? read_option(last) : std::nullopt;
                given && !name.starts_with("self." + std::string(last))) {
                formula.operands.push_back(*std::move(given));
            }
            if (auto passed = scope != nullptr ? read_parameter(*scope, name) : std::nullopt) {
                formula.operands.push_back(*std::move(passed));
            }
            if (!formula.operands.empty()) {
                return formula.operands.size() == 1 ? std::move(formula.operands.front()) : formula;
            }
        }
        return by_its_name(name);
    }

    const PythonCode& code_;
    int depth_ = 0;
    int steps_ = 0;
};

}  // namespace

Formula formula_of(const PythonCode& code, std::string_view expression) {
    return FormulaReader(code).read(expression);
}

}  // namespace gresly
