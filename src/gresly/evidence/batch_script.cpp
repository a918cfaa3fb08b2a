#include "gresly/evidence/batch_script.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/options/request.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

void copy_with_plain_dashes(SourceView script, std::string_view line, Derivation& clean) {
    static const LazyRE2 dash = {R"(\s(-?[\x{2013}\x{2014}]-?)[a-zA-Z]([a-z]?))"};
    re2::StringPiece rest(line.data(), line.size());
    re2::StringPiece found;
    re2::StringPiece second_letter;
    while (RE2::FindAndConsume(&rest, *dash, &found, &second_letter)) {
        const auto length = static_cast<std::size_t>(found.data() - line.data());
        clean.copy(script.span_of(line.substr(0, length)));
        clean.replace(script.span_of(line.substr(length, found.size())), second_letter.empty() ? "-" : "--");
        line.remove_prefix(length + found.size());
    }
    clean.copy(script.span_of(line));
}

/// The script as it probably was before it was pasted: with plain dashes, and not indented as a block.
SourceView as_before_pasting(const Inputs& inputs, SourceView script) {
    const auto lines = split(script.text, '\n');
    const bool all_indented =
        std::ranges::none_of(lines, [](std::string_view line) { return line.starts_with("#SBATCH"); });
    Derivation clean(*inputs.sources, script.id);
    for (std::string_view line : lines) {
        line.remove_prefix(all_indented ? std::min(line.find_first_not_of(" \t"), line.size()) : 0);
        copy_with_plain_dashes(script, line, clean);
        clean.copy(script.span_of(script.text.substr(script.span_of(line).end, 1)));
    }
    if (clean.text() == script.text) {
        return script;
    }
    return {*inputs.sources, inputs.sources->add(std::move(clean).finish())};
}

bool is_about_the_file(const std::optional<OptionFault>& fault) {
    using Kind = OptionFault::Kind;
    return fault && (fault->kind == Kind::no_interpreter || fault->kind == Kind::dos_line_breaks);
}

bool was_refused_as_text(const SourceSet& sources, const Submission& submission) {
    static const LazyRE2 complaint = {"DOS line breaks|look like a batch script|Invalid directive|Unable to open file"};
    return std::ranges::any_of(submission.output, [&](Span output) {
        const std::string_view text = sources.text(output);
        return RE2::PartialMatch({text.data(), text.size()}, *complaint);
    });
}

}  // namespace

bool is_batch_script(std::string_view text) {
    static const LazyRE2 directive = {R"((?im)^[ \t]*(#[ \t!]*S(?:BATCH|BTACH|LURM)\b:?[ \t]+\S))", RE2::Latin1};
    static const LazyRE2 generator = {R"((?m)^[^#\n]*(?:<<|(?:echo|printf|=)\s*["']#!))", RE2::Latin1};
    re2::StringPiece first;
    if (!RE2::PartialMatch({text.data(), text.size()}, *directive, &first)) {
        return false;
    }
    return !RE2::PartialMatch({text.data(), static_cast<std::size_t>(first.data() - text.data())}, *generator);
}

void read_batch_script(const Inputs& inputs, const Document& script, std::span<const Argument> words,
                       Submission& submission) {
    const bool is_altered = script.pasted && !was_refused_as_text(*inputs.sources, submission);
    const SourceView header = is_altered ? as_before_pasting(inputs, inputs.view(script)) : inputs.view(script);
    submission.request = read_batch_request(header, words, submission.environment);
    if (is_altered && is_about_the_file(submission.request.fault)) {
        submission.request.fault.reset();
    }
    submission.script = script.source;
    submission.partial = script.extent == Extent::excerpt;
    submission.pasted = script.pasted;
}

void adopt_wrapped_command(const Inputs& inputs, Submission& submission) {
    const Argument& wrapped = submission.request.find(Option::wrap)->value;
    if (!wrapped.known || !wrapped.at.has_text()) {
        return;
    }
    const std::string_view typed = inputs.sources->text(wrapped.at);
    Derivation script(*inputs.sources, wrapped.at.source);
    if (const std::size_t offset = typed.find(wrapped.text); offset != std::string_view::npos) {
        script.copy(inputs.sources->span_of(wrapped.at.source, typed.substr(offset, wrapped.text.size())));
    } else {
        script.replace(wrapped.at, wrapped.text);
    }
    submission.script = inputs.sources->add(std::move(script).finish());
}

}  // namespace gresly
