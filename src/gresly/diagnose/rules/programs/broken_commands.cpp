#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/programs/rules.hpp"

#include <fmt/core.h>

#include <utility>

namespace gresly {
namespace {

std::optional<Finding> blank_after_backslash(const ExaminedScript& script, Span at) {
    const SourceSet& sources = script.context.sources;
    const std::string_view line = script.text(sources.line_of(at));
    const std::size_t last = line.find_last_not_of(" \t");
    if (last == std::string_view::npos || line[last] != '\\') {
        return std::nullopt;
    }
    const Span blanks = sources.span_of(at.source, line.substr(last + 1));
    return Finding{.rule = RuleId::command_cannot_run,
                   .message = "a blank follows the backslash, so the command ends here and takes that blank for its "
                              "program, and the next line runs by itself",
                   .at = {{sources.span_of(at.source, line.substr(last)), "this does not continue the line"}},
                   .fix = Fix{.summary = "remove the blanks after the backslash", .edits = {{blanks, ""}}}};
}

Finding option_as_command(Span at) {
    return {.rule = RuleId::command_cannot_run,
            .severity = Severity::warning,
            .message = "a line of options is run as a command of its own, so the command above does not get them",
            .at = {{at, "the shell takes this for a program"}},
            .fix =
                Fix{.summary = "end the line above with a backslash, with no blank, comment or empty line after it"}};
}

Finding python_as_script(const ExaminedScript& script, Span at) {
    return {.rule = RuleId::command_cannot_run,
            .message = fmt::format("torchrun runs Python itself and takes {} for the path of a script, so every worker "
                                   "fails at once",
                                   script.text(at)),
            .at = {{at, "the script belongs here"}},
            .fix = Fix{.summary = "give torchrun the script without the interpreter, or add --no-python"}};
}

}  // namespace

std::optional<Finding> broken_command(const ExaminedScript& script, Span at, const BrokenCommand& command) {
    using Why = BrokenCommand::Why;
    if (!at.has_text()) {
        return std::nullopt;
    }
    std::optional<Finding> finding;
    switch (command.why) {
    case Why::blank_program: finding = blank_after_backslash(script, at); break;
    case Why::option_as_program: finding = option_as_command(at); break;
    case Why::python_as_script: finding = python_as_script(script, at); break;
    case Why::nodes_without_hostfile:
        finding = Finding{
            .rule = RuleId::command_cannot_run,
            .message =
                "deepspeed reaches other nodes only through a hostfile, and stops if it is to use several without one",
            .at = {{at, "no --hostfile names these"}},
            .fix = Fix{.summary = "write a line 'NODE slots=GPUS' for each of the job's nodes, and name that file with "
                                  "--hostfile"},
            .assumes = {"the site has no /job/hostfile"}};
        break;
    }
    if (!finding) {
        return std::nullopt;
    }
    // Forums and terminals drop backslashes and pad lines.
    const bool may_be_mangled = script.started.submission.pasted &&
                                (command.why == Why::blank_program || command.why == Why::option_as_program);
    if (may_be_mangled) {
        finding->notes.emplace_back("pasting may have done this, so look at the file itself");
    }
    return script.judged(std::move(*finding),
                         may_be_mangled || command.conditional ? Confidence::suspect : Confidence::likely);
}

}  // namespace gresly
