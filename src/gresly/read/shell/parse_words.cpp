#include "gresly/read/shell/parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace gresly::shell {
namespace {

bool is_one_of(char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
}

void add_literal(Word& word, ShellText text, bool quoted) {
    if (!word.parts.empty() && word.parts.back().quoted == quoted &&
        std::holds_alternative<Literal>(word.parts.back().form)) {
        word.parts.back().text.append(text);
    } else {
        word.parts.push_back({.form = Literal{}, .text = std::move(text), .quoted = quoted});
    }
}

struct ModifierSpelling {
    std::string_view sign;
    Modifier modifier;
};

/// Longer signs come before their prefixes.
constexpr std::array<ModifierSpelling, 14> modifier_spellings{{
    {":-", Modifier::use_default},
    {":=", Modifier::assign_default},
    {":?", Modifier::require},
    {":+", Modifier::use_alternative},
    {"-", Modifier::use_default},
    {"=", Modifier::assign_default},
    {"?", Modifier::require},
    {"+", Modifier::use_alternative},
    {"##", Modifier::drop_long_prefix},
    {"#", Modifier::drop_short_prefix},
    {"%%", Modifier::drop_long_suffix},
    {"%", Modifier::drop_short_suffix},
    {"//", Modifier::replace_all},
    {"/", Modifier::replace_first},
}};

}  // namespace

Word Parser::word(Context context) {
    const std::size_t begin = position_;
    Word result;
    parts(result, context);
    result.at = span_from(begin);
    return result;
}

std::vector<Word> Parser::words() {
    std::vector<Word> result;
    for (skip_blanks(); at_word(); skip_blanks()) {
        result.push_back(word());
    }
    return result;
}

bool Parser::ends(Context context) const {
    if (at_end()) {
        return true;
    }
    switch (context) {
    case Context::word: return is_one_of(peek(), "<>") ? peek(1) != '(' : is_one_of(peek(), " \t\r\n;&|()");
    case Context::quotes: return peek() == '"';
    case Context::document: return false;
    case Context::arithmetic: return is_one_of(peek(), "();");
    case Context::index: return is_one_of(peek(), "]\n");
    case Context::operand:
    case Context::quoted_operand: return is_one_of(peek(), "}");
    case Context::pattern: return is_one_of(peek(), "}/\n");
    }
    return true;
}

void Parser::parts(Word& word, Context context) {
    const Level level(*this);
    const bool quoted =
        context == Context::quotes || context == Context::document || context == Context::quoted_operand;
    while (!ends(context)) {
        const char c = peek();
        const bool starts_expansion = c == '$' && (is_name_character(peek(1)) || is_one_of(peek(1), "{(@*#?$!-"));
        if (c == '\\') {
            escape(word, context);
        } else if (!quoted && take("'")) {
            single_quotes(word);
        } else if (!quoted && take("$'")) {
            ansi_quotes(word);
        } else if (context != Context::document && take("\"")) {
            double_quotes(word);
        } else if (starts_expansion || c == '`' || (context == Context::word && is_one_of(c, "<>"))) {
            word.parts.push_back(expansion(quoted));
        } else {
            const std::size_t begin = position_;
            do {
                ++position_;
            } while (!ends(context) && !is_one_of(peek(), "\\'\"$`<>"));
            add_literal(word, text_.slice(begin, position_), quoted);
        }
    }
}

void Parser::escape(Word& word, Context context) {
    if (take_continuation()) {
        return;
    }
    const char next = peek(1);
    const bool is_quoted = context == Context::quotes || context == Context::quoted_operand;
    const bool is_special =
        is_one_of(next, "$`\\") || (is_quoted && next == '"') || (context == Context::quoted_operand && next == '}');
    const bool escapes = is_quoted || context == Context::document ? is_special : next != '\n';
    position_ += escapes ? 2 : 1;
    add_literal(word, text_.slice(position_ - 1, position_), true);
}

void Parser::single_quotes(Word& word) {
    const std::size_t begin = position_;
    position_ = std::min(view_.find('\'', begin), view_.size());
    add_literal(word, text_.slice(begin, position_), true);
    if (!take("'")) {
        add_literal(word, ShellText::unknown(span_from(begin - 1)), true);
    }
}

void Parser::double_quotes(Word& word) {
    const std::size_t begin = position_ - 1;
    const bool is_empty = peek() == '"';
    parts(word, Context::quotes);
    if (!take("\"")) {
        add_literal(word, ShellText::unknown(span_from(begin)), true);
    } else if (is_empty) {
        add_literal(word, {}, true);
    }
}

void Parser::ansi_quotes(Word& word) {
    add_literal(word, {}, true);
    while (!at_end() && !take("'")) {
        const std::size_t begin = position_++;
        if (view_[begin] != '\\' || at_end()) {
            add_literal(word, text_.slice(begin, position_), true);
            continue;
        }
        const std::size_t known = std::string_view("nt\\'\"").find(view_[position_++]);
        add_literal(word,
                    known == std::string_view::npos
                        ? ShellText::unknown(span_from(begin))
                        : ShellText::made(std::string_view("\n\t\\'\"").substr(known, 1), span_from(begin)),
                    true);
    }
}

WordPart Parser::expansion(bool quoted) {
    const std::size_t begin = position_;
    WordPart part{.form = Unreadable{}, .quoted = quoted};
    if (take("`")) {
        part.form = backquotes();
    } else if (take("$((")) {
        Word expression = arithmetic();
        if (take("))")) {
            part.form = Arithmetic{std::move(expression)};
        }
    } else if (take("$(") || take("<(") || take(">(")) {
        part.form = substitution();
    } else if (take("${")) {
        if (std::optional<Parameter> parameter = braced_parameter(quoted)) {
            part.form = std::move(*parameter);
        }
    } else {
        take("$");
        part.form = Parameter{.name = parameter_name(false)};
    }
    part.text = text_.slice(begin, position_);
    return part;
}

Substitution Parser::backquotes() {
    ShellText inner;
    std::size_t begin = position_;
    for (; !at_end() && peek() != '`'; ++position_) {
        if (peek() == '\\' && is_one_of(peek(1), "$`\\")) {
            inner.append(text_.slice(begin, position_));
            begin = ++position_;
        }
    }
    inner.append(text_.slice(begin, position_));
    return take("`") ? Substitution{Parser(inner, nesting_).script()} : Substitution{};
}

Substitution Parser::substitution() {
    Substitution result{list()};
    take(")");
    return result;
}

std::string Parser::parameter_name(bool braced) {
    if (is_one_of(peek(), "@*#?$!-") || (is_digit(peek()) && !braced)) {
        return {view_[position_++]};
    }
    return std::string(take_name());
}

std::optional<Word> Parser::index() {
    if (!take("[")) {
        return std::nullopt;
    }
    Word result = word(Context::index);
    take("]");
    return result;
}

std::optional<Parameter> Parser::braced_parameter(bool quoted) {
    Parameter result;
    if (peek(1) != '}' && take("#")) {
        result.modifier = Modifier::length;
    }
    result.name = parameter_name(true);
    result.index = index();
    const auto* spelling =
        std::ranges::find_if(modifier_spellings, [&](const ModifierSpelling& row) { return take(row.sign); });
    if (spelling != modifier_spellings.end()) {
        result.modifier = spelling->modifier;
        result.empty_is_unset = spelling->sign.starts_with(':');
        if (spelling->sign.starts_with('/')) {
            result.operand = word(Context::pattern);
            take("/");
            result.replacement = word(Context::operand);
        } else {
            const bool is_pattern = is_one_of(spelling->sign[0], "#%");
            result.operand = word(quoted && !is_pattern ? Context::quoted_operand : Context::operand);
        }
    }
    if (take("}")) {
        return result.name.empty() ? std::nullopt : std::optional(std::move(result));
    }
    // Another modifier, or a brace that is never closed: the damage ends with the line.
    for (int open = 1; open > 0 && peek() != '\n' && (!quoted || peek() != '"'); ++position_) {
        open += static_cast<int>(peek() == '{') - static_cast<int>(peek() == '}');
    }
    return std::nullopt;
}

Word Parser::arithmetic() {
    const std::size_t begin = position_;
    Word result;
    for (int open = 0;; ++position_) {
        parts(result, Context::arithmetic);
        open += peek() == '(' ? 1 : -1;
        if (open < 0 || !is_one_of(peek(), "()")) {
            break;
        }
        add_literal(result, text_.slice(position_, position_ + 1), false);
    }
    result.at = span_from(begin);
    return result;
}

}  // namespace gresly::shell
