#include "gresly/read/programs/python_code.hpp"

#include "gresly/base/text.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

constexpr std::size_t most_matches = 64;
constexpr std::size_t longest_expression = 4096;

/// The offset after the one-line string that opens at `begin`.
std::size_t end_of_string(std::string_view text, std::size_t begin) {
    std::size_t at = begin + 1;
    while (at < text.size() && text[at] != text[begin] && text[at] != '\n') {
        at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
}

std::string without_comments(std::string_view text) {
    std::string result(text);
    for (std::size_t at = text.find_first_of("#\"'"); at < text.size(); at = text.find_first_of("#\"'", at)) {
        const std::string_view opening = text.substr(at, 3);
        const bool is_long = opening == R"(""")" || opening == "'''";
        if (text[at] != '#' && !is_long) {
            const std::size_t end = end_of_string(text, at);
            // A call inside a string is not run. Other text stays, since devices and variables are named by strings.
            if (const std::string_view literal = text.substr(at, end - at); !contains(literal, "{")) {
                std::ranges::replace(std::span(result).subspan(at, end - at), '(', ' ');
            }
            at = end;
            continue;
        }
        const std::size_t close = std::min(is_long ? text.find(opening, at + 3) : text.find('\n', at), text.size());
        for (const std::size_t end = std::min(close + (is_long ? 3 : 0), text.size()); at < end; ++at) {
            result[at] = text[at] == '\n' ? '\n' : ' ';
        }
    }
    return result;
}

std::string_view view_of(re2::StringPiece piece) {
    return {piece.data(), piece.size()};
}

/// Parameters, loop variables, and the targets of `a, b = ...` and `a += ...`.
std::vector<std::string_view> names_bound_otherwise(std::string_view code) {
    static const LazyRE2 binding{
        R"((?m)(\bdef +\w+\([^)]*\)|\bfor +[\w, ()]+ in\b|^[ \t]*[\w.]+(?: *, *[\w.]+)+ *=[^=]|[\w.]+ *[-+*/%]=))"};
    static const LazyRE2 name{R"(([\w.]+))"};
    std::vector<std::string_view> names;
    re2::StringPiece rest(code.data(), code.size());
    for (re2::StringPiece found; RE2::FindAndConsume(&rest, *binding, &found);) {
        for (re2::StringPiece each; RE2::FindAndConsume(&found, *name, &each);) {
            names.push_back(view_of(each));
        }
    }
    return names;
}

}  // namespace

PythonCode::PythonCode(const ShellText& text) : original_(text), code_(without_comments(text.view())) {
    static const LazyRE2 assignment{R"((?m)(?:^|;)[ \t]*([\w.]+)(?:[ \t]*:[ \t]*\w+)?[ \t]*=([^=\n;][^\n;]*))"};
    re2::StringPiece rest(code_);
    re2::StringPiece name;
    re2::StringPiece value;
    while (RE2::FindAndConsume(&rest, *assignment, &name, &value)) {
        // A keyword argument on a line of its own ends in a comma.
        if (const std::string_view right = trim(view_of(value)); !right.ends_with(',')) {
            assignments_[view_of(name)].push_back(right.substr(0, longest_expression));
        }
    }
    for (const std::string_view rebound : names_bound_otherwise(code_)) {
        assignments_.erase(rebound);
    }
}

Span PythonCode::span_of(std::string_view part) const {
    const auto begin = static_cast<std::size_t>(part.data() - code_.data());
    return original_.span(begin, begin + part.size());
}

std::vector<std::string_view> PythonCode::find_all(const RE2& pattern) const {
    std::vector<std::string_view> result;
    re2::StringPiece match;
    for (std::size_t from = 0; result.size() < most_matches && from < code_.size() &&
                               pattern.Match(code_, from, code_.size(), RE2::UNANCHORED, &match, 1);) {
        result.push_back(view_of(match));
        from = static_cast<std::size_t>(match.data() - code_.data()) + std::max<std::size_t>(match.size(), 1);
    }
    return result;
}

std::optional<std::string_view> PythonCode::find(const RE2& pattern) const {
    re2::StringPiece match;
    const bool found = pattern.Match(code_, 0, code_.size(), RE2::UNANCHORED, &match, 1);
    return found ? std::optional(view_of(match)) : std::nullopt;
}

std::optional<Span> PythonCode::place_of(const RE2& pattern) const {
    const std::optional<std::string_view> match = find(pattern);
    return match ? std::optional(span_of(*match)) : std::nullopt;
}

std::string_view PythonCode::arguments_after(std::string_view opening) const {
    const std::string_view rest =
        text().substr(static_cast<std::size_t>(opening.data() - code_.data()) + opening.size(), longest_expression);
    int open = 1;
    std::size_t length = 0;
    for (; length < rest.size(); ++length) {
        const std::string_view c = rest.substr(length, 1);
        open += static_cast<int>(contains("([{", c)) - static_cast<int>(contains(")]}", c));
        if (open == 0) {
            break;
        }
    }
    return rest.substr(0, length);
}

std::string PythonCode::conditions_of(std::string_view part) const {
    static const LazyRE2 condition{R"([ \t]*(?:if|elif|else|while)\b.*)"};
    const auto begin = static_cast<std::size_t>(part.data() - code_.data());
    const std::size_t first = begin - std::min(begin, longest_expression);
    std::vector<std::string_view> lines = split(text().substr(first, begin + 1 - first), '\n');
    std::ranges::reverse(lines);
    std::string conditions;
    std::size_t depth = std::string_view::npos;
    for (const std::string_view line : lines) {
        if (const std::size_t indent = line.find_first_not_of(" \t\r"); indent < depth) {
            conditions += RE2::FullMatch(std::string(line), *condition) ? line : "";
            // An `else` turns on the `if` at its own depth.
            depth = line.substr(indent).starts_with("el") ? indent + 1 : indent;
        }
    }
    return conditions;
}

bool PythonCode::is_optional(std::string_view part) const {
    static const LazyRE2 usually_met{R"(if +(?:__name__|torch\.cuda\.is_available\(\) *:|[^:]*SLURM))"};
    std::string conditions = conditions_of(part);
    RE2::GlobalReplace(&conditions, *usually_met, "");
    return contains(conditions, "if ") || contains(conditions, "else");
}

const std::vector<std::string_view>& PythonCode::assigned_to(std::string_view name) const {
    static const std::vector<std::string_view> none;
    const auto found = assignments_.find(name);
    return found == assignments_.end() ? none : found->second;
}

std::optional<std::string_view> keyword_argument(std::string_view arguments, std::string_view name) {
    for (const std::string_view argument : split_outside_brackets(arguments, ',')) {
        const std::size_t equals = argument.find('=');
        if (equals != std::string_view::npos && trim(argument.substr(0, equals)) == name) {
            return trim(argument.substr(equals + 1));
        }
    }
    return std::nullopt;
}

}  // namespace gresly
