#include "gresly/read/shell/words.hpp"

#include "gresly/read/shell/syntax.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// Adds a word's text to `text`, and notes any expansion.
void spell(const shell::Word& word, std::string& text, CommandLine& command) {
    for (const shell::WordPart& part : word.parts) {
        text += part.text.view();
        command.has_expansion |= !std::holds_alternative<shell::Literal>(part.form) || !part.text.is_known();
    }
    std::erase(text, ShellText::unknown_mark);
}

CommandLine as_typed(const shell::Simple& simple) {
    CommandLine result;
    const auto add = [&](const shell::Assignment& assignment, std::vector<Located<std::string>>& words) {
        words.push_back({assignment.name + "=", assignment.at});
        spell(assignment.value, words.back().value, result);
    };
    for (const shell::Assignment& assignment : simple.assignments) {
        add(assignment, result.assignments);
    }
    for (const shell::Word& word : simple.words) {
        result.words.push_back({.at = word.at});
        spell(word, result.words.back().value, result);
    }
    for (const shell::Assignment& assignment : simple.declarations) {
        add(assignment, result.words);
    }
    return result;
}

void collect_typed(const shell::Commands& commands, std::vector<CommandLine>& result);

void collect_typed(const shell::Simple& simple, std::vector<CommandLine>& result) {
    for (const shell::Assignment& assignment : simple.assignments) {
        for (const shell::WordPart& part : assignment.value.parts) {
            if (const auto* substitution = std::get_if<shell::Substitution>(&part.form)) {
                collect_typed(substitution->commands, result);
            }
        }
    }
    if (!simple.words.empty() || !simple.assignments.empty()) {
        result.push_back(as_typed(simple));
    }
}

void collect_typed(const shell::Commands& commands, std::vector<CommandLine>& result) {
    for (const shell::Command& command : commands) {
        if (const auto* simple = std::get_if<shell::Simple>(&command.form)) {
            collect_typed(*simple, result);
        } else if (const auto* group = std::get_if<shell::Group>(&command.form)) {
            collect_typed(group->commands, result);
        } else if (const auto* chain = std::get_if<shell::Chain>(&command.form)) {
            collect_typed(chain->commands, result);
        } else if (const auto* loop = std::get_if<shell::ForEach>(&command.form)) {
            collect_typed(loop->body, result);
        }
    }
}

}  // namespace

std::vector<CommandLine> split_commands(SourceView source, std::string_view text) {
    std::vector<CommandLine> result;
    collect_typed(shell::parse(ShellText::written(text, source.span_of(text))).commands, result);
    return result;
}

}  // namespace gresly
