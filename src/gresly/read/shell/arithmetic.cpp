#include "gresly/read/shell/arithmetic.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/read/shell/parser.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace gresly::shell {
namespace {

/// Nothing: unknown.
using Number = std::optional<std::int64_t>;

struct BinaryOperator {
    std::string_view sign;
    int precedence;
    Number (*apply)(std::int64_t, std::int64_t);
};

/// Larger operands give an unknown result, so that nothing overflows.
constexpr std::int64_t largest_operand = std::int64_t{1} << 31U;

Number truth(bool value) {
    return value ? 1 : 0;
}

/// Longer signs come before their prefixes.
constexpr std::array<BinaryOperator, 13> binary_operators{{
    {"||", 1, [](std::int64_t a, std::int64_t b) { return truth(a != 0 || b != 0); }},
    {"&&", 2, [](std::int64_t a, std::int64_t b) { return truth(a != 0 && b != 0); }},
    {"==", 3, [](std::int64_t a, std::int64_t b) { return truth(a == b); }},
    {"!=", 3, [](std::int64_t a, std::int64_t b) { return truth(a != b); }},
    {"<=", 4, [](std::int64_t a, std::int64_t b) { return truth(a <= b); }},
    {">=", 4, [](std::int64_t a, std::int64_t b) { return truth(a >= b); }},
    {"<", 4, [](std::int64_t a, std::int64_t b) { return truth(a < b); }},
    {">", 4, [](std::int64_t a, std::int64_t b) { return truth(a > b); }},
    {"+", 5, [](std::int64_t a, std::int64_t b) { return Number(a + b); }},
    {"-", 5, [](std::int64_t a, std::int64_t b) { return Number(a - b); }},
    {"*", 6, [](std::int64_t a, std::int64_t b) { return Number(a * b); }},
    {"/", 6, [](std::int64_t a, std::int64_t b) { return b == 0 ? Number() : a / b; }},
    {"%", 6, [](std::int64_t a, std::int64_t b) { return b == 0 ? Number() : a % b; }},
}};

Number combine(std::string_view sign, Number left, Number right) {
    const auto fits = [](Number value) { return value && *value > -largest_operand && *value < largest_operand; };
    if (!fits(left) || !fits(right)) {
        return std::nullopt;
    }
    return std::ranges::find(binary_operators, sign, &BinaryOperator::sign)->apply(*left, *right);
}

/// A leading zero would make it octal.
Number decimal(std::string_view text) {
    return text.size() > 1 && text.starts_with('0') ? std::nullopt : parse_integer<std::int64_t>(text);
}

class Calculator {
public:
    Calculator(const ShellText& expression, ShellScope& scope, Span at)
        : rest_(expression.view()), scope_(scope), at_(at), assumed_(expression.is_assumed()) {}

    ShellText result() {
        Number value = expression();
        while (take(",")) {
            value = expression();
        }
        return text_of(trim(rest_).empty() ? value : std::nullopt);
    }

private:
    bool take(std::string_view token) {
        rest_ = trim(rest_);
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    std::string_view token() {
        rest_ = trim(rest_);
        const auto is_part = [](char c) { return is_name_character(c) || c == ShellText::unknown_mark; };
        const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_part) - rest_.begin());
        const std::string_view result = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return result;
    }

    [[nodiscard]] ShellText text_of(Number value) const {
        const ShellText text = value ? ShellText::made(std::to_string(*value), at_) : ShellText::unknown(at_);
        return assumed_ ? text.as_assumed() : text;
    }

    Number value_of(std::string_view name) {
        const ShellVariable* variable = scope_.find(name);
        if (variable == nullptr) {
            return std::nullopt;
        }
        const ShellText text = variable->first();
        assumed_ = assumed_ || text.is_assumed();
        return text.empty() ? 0 : decimal(trim(text.view()));
    }

    Number store(std::string_view name, Number value) {
        scope_.assign(name, {text_of(value)}, at_);
        return value;
    }

    /// Past the limit on nesting, the rest is given up.
    template <typename Read> Number nested(Read read) {
        Number value;
        if (++depth_ > limits::nesting) {
            rest_ = "\\";
        } else {
            value = read();
        }
        --depth_;
        return value;
    }

    Number expression() {
        return nested([this]() -> Number {
            const Number condition = binary(1);
            if (!take("?")) {
                return condition;
            }
            const Number if_true = expression();
            const Number if_false = take(":") ? expression() : std::nullopt;
            if (!condition) {
                return std::nullopt;
            }
            return *condition != 0 ? if_true : if_false;
        });
    }

    Number binary(int precedence) {
        Number left = unary();
        for (;;) {
            const auto* found = std::ranges::find_if(binary_operators, [&](const BinaryOperator& row) {
                return row.precedence >= precedence && take(row.sign);
            });
            if (found == binary_operators.end()) {
                return left;
            }
            left = combine(found->sign, left, binary(found->precedence + 1));
        }
    }

    Number unary() {
        for (const std::string_view sign : {"++", "--"}) {
            if (take(sign)) {
                const std::string_view name = token();
                return store(name, combine(sign.substr(1), value_of(name), 1));
            }
        }
        for (const std::string_view sign : {"-", "+", "!"}) {
            if (take(sign)) {
                return combine(sign == "!" ? "==" : sign, 0, nested([this] { return unary(); }));
            }
        }
        if (take("(")) {
            const Number value = expression();
            return take(")") ? value : std::nullopt;
        }
        const std::string_view word = token();
        return word.empty() || is_digit(word[0]) ? decimal(word) : variable(word);
    }

    Number variable(std::string_view name) {
        const Number value = value_of(name);
        for (const std::string_view sign : {"++", "--"}) {
            if (take(sign)) {
                store(name, combine(sign.substr(1), value, 1));
                return value;
            }
        }
        for (const std::string_view sign : {"+=", "-=", "*=", "/=", "%="}) {
            if (take(sign)) {
                return store(name, combine(sign.substr(0, 1), value, expression()));
            }
        }
        return !rest_.starts_with("==") && take("=") ? store(name, expression()) : value;
    }

    std::string_view rest_;
    ShellScope& scope_;
    Span at_;
    bool assumed_;
    int depth_ = 0;
};

}  // namespace

ShellText calculate(const ShellText& expression, ShellScope& scope, Span at) {
    return Calculator(expression, scope, at).result();
}

}  // namespace gresly::shell
