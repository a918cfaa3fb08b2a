#pragma once

#include "gresly/base/source.hpp"
#include "gresly/read/shell/run.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace gresly {

/// Follows a script and keeps the commands that it would run.
class Recording final : public ShellHost {
public:
    struct Command {
        std::vector<ShellWord> words;
        Environment environment;
        ControlFlow flow;
        std::optional<ShellText> input;
    };

    explicit Recording(std::string script, const Environment& variables = {}) {
        const SourceView view(sources, sources.add("job.sh", std::move(script)));
        ShellScope scope;
        for (const auto& [name, value] : variables) {
            scope.provide(name, value);
        }
        run_shell(ShellText::written(view.text, view.span_of(view.text)), scope, *this, budget);
    }

    void run(const ShellCommand& command) override {
        commands.push_back({{command.words.begin(), command.words.end()},
                            command.environment->environment(),
                            command.flow,
                            command.input});
    }
    void wait(const ShellWait& /*wait*/) override { ++waits; }
    std::optional<ShellText> script_named(std::string_view path) override {
        return path == "known.sh" ? std::optional(ShellText::made("FROM_FILE=yes")) : std::nullopt;
    }

    /// One line a command: its words joined by "|", with "?" for what is unknown, after "maybe " if it is conditional.
    [[nodiscard]] std::vector<std::string> lines() const {
        std::vector<std::string> result;
        for (const Command& command : commands) {
            std::string line = command.flow.conditional ? "maybe " : "";
            for (const ShellWord& word : command.words) {
                line += &word == command.words.data() ? "" : "|";
                line += word.value.view();
            }
            std::ranges::replace(line, ShellText::unknown_mark, '?');
            result.push_back(line);
        }
        return result;
    }

    SourceSet sources;
    ShellBudget budget;
    std::vector<Command> commands;
    int waits = 0;
};

}  // namespace gresly
