#include "gresly/read/shell/parser.hpp"

#include "gresly/base/limits.hpp"

#include <algorithm>

namespace gresly::shell {

Parser::Level::Level(Parser& parser) : parser_(parser) {
    if (++parser.nesting_.depth > limits::nesting) {
        parser.nesting_.is_too_deep = true;
        parser.position_ = parser.view_.size();
    }
}

bool Parser::take(std::string_view token) {
    if (!rest().starts_with(token)) {
        return false;
    }
    position_ += token.size();
    return true;
}

bool Parser::take_continuation() {
    return take("\\\n") || take("\\\r\n");
}

std::string_view Parser::take_name() {
    const std::size_t begin = position_;
    while (is_name_character(peek())) {
        ++position_;
    }
    return view_.substr(begin, position_ - begin);
}

bool Parser::at_word() const {
    return !ends(Context::word);
}

bool Parser::at_keyword(std::string_view keyword) const {
    return rest().starts_with(keyword) &&
           std::string_view(" \t\r\n;&|()<>").find(peek(keyword.size())) != std::string_view::npos;
}

bool Parser::take_keyword(std::string_view keyword) {
    return at_keyword(keyword) && take(keyword);
}

void Parser::skip_blanks() {
    while (take(" ") || take("\t") || take("\r") || take_continuation()) {
    }
    if (peek() == '#') {
        position_ = std::min(view_.find('\n', position_), view_.size());
    }
}

void Parser::skip_lines() {
    for (skip_blanks(); take("\n"); skip_blanks()) {
        read_documents();
    }
}

Script parse(const ShellText& text) {
    Parser::Nesting nesting;
    Commands commands = Parser(text, nesting).script();
    return {std::move(commands), nesting.is_too_deep};
}

std::string_view bare_text(const Word& word) {
    const bool bare =
        word.parts.size() == 1 && !word.parts[0].quoted && std::holds_alternative<Literal>(word.parts[0].form);
    return bare ? word.parts[0].text.view() : std::string_view();
}

}  // namespace gresly::shell
