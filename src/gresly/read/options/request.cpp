#include "gresly/read/options/request.hpp"

#include "gresly/read/options/header.hpp"
#include "gresly/read/options/pbs.hpp"
#include "gresly/read/options/table.hpp"
#include "gresly/read/options/variables.hpp"
#include "gresly/read/options/words.hpp"

#include <algorithm>
#include <utility>

namespace gresly {
namespace {

/// Slurm's own limit on the parts of a heterogeneous job.
constexpr std::size_t most_components = 128;

bool is_component_separator(const Argument& word) {
    return word.known && word.text == ":";
}

/// Word processors and mail programs turn "--" into an en or em dash.
bool starts_with_long_dash(std::string_view word) {
    return word.starts_with("\u2013") || word.starts_with("\u2014");
}

Request& part_of(Request& request, std::size_t index) {
    index = std::min(index, most_components);
    if (request.components.size() < index) {
        request.components.resize(index, Request{.command = request.command});
    }
    return index == 0 ? request : request.components[index - 1];
}

void read_directives(std::span<const Argument> words, Request& part) {
    const std::size_t taken = read_option_words(words, Origin::directive, part);
    if (taken < words.size() && !part.fault) {
        part.fault =
            OptionFault{.kind = OptionFault::Kind::stray_word, .at = words[taken].at, .word = words[taken].text};
    }
}

void check_script_operands(Request& request) {
    if (request.operands.empty() || request.fault) {
        return;
    }
    const Argument& script = request.operands.front();
    if (starts_with_long_dash(script.text)) {
        request.fault =
            OptionFault{.kind = OptionFault::Kind::option_taken_as_script, .at = script.at, .word = script.text};
        return;
    }
    for (GivenOption& lost : options_among(std::span(request.operands).subspan(1), Origin::command_line)) {
        request.ignored.push_back({IgnoredText::Why::after_script_name, lost.at, script.at, {std::move(lost)}});
    }
}

/// Lays variables and the command line over what `request` has from directives.
void read_invocation(std::span<const Argument> words, const Environment& environment, Request& request) {
    read_option_variables(environment, request);
    for (std::size_t index = 0;; ++index) {
        Request& part = part_of(request, index);
        // A fault in the directives must not keep the command line from being read.
        auto earlier_fault = std::exchange(part.fault, std::nullopt);
        words = words.subspan(read_option_words(words, Origin::command_line, part));
        part.fault = part.fault ? part.fault : std::move(earlier_fault);

        // The parts have one script between them, wherever it is given.
        if (const GivenOption* wrapped = part.find(Option::wrap); wrapped != nullptr && index > 0) {
            request.set(*wrapped);
        }

        const auto separator = std::ranges::find_if(words, is_component_separator);
        // Only srun has a program for each part.
        if (separator == words.end() || (separator != words.begin() && request.command != SlurmCommand::srun)) {
            (request.command == SlurmCommand::srun ? part : request).operands.assign(words.begin(), words.end());
            break;
        }
        part.operands.assign(words.begin(), separator);
        words = words.subspan(part.operands.size() + 1);
    }
    if (request.command == SlurmCommand::sbatch) {
        check_script_operands(request);
    }
}

}  // namespace

Request read_request(SlurmCommand command, std::span<const Argument> words, const Environment& environment) {
    Request request{.command = command};
    read_invocation(words, environment, request);
    return request;
}

Request read_batch_request(SourceView script, std::span<const Argument> words, const Environment& environment) {
    BatchHeader header = read_batch_header(script);
    const auto read_over = [&](std::span<const Argument> pbs_words) {
        Request request{.ignored = header.ignored};
        read_pbs_words(pbs_words, request);
        for (std::size_t index = 0; index < header.parts.size(); ++index) {
            read_directives(header.parts[index], part_of(request, index));
        }
        read_invocation(words, environment, request);
        return request;
    };
    Request request = read_over({});
    if (!header.pbs_words.empty() && !request.has(Option::ignore_pbs)) {
        request = read_over(header.pbs_words);
    }
    if (header.fault) {
        request.fault = std::move(header.fault);
        request.fault->script = request.operands.empty() ? "" : request.operands.front().text;
    }
    // Last, so that a caller who knows that it has only a piece of the script can drop this and lose nothing.
    if (!request.fault) {
        request.fault = script_file_fault(script);
    }
    return request;
}

GivenOption make_option(std::string_view name, std::string value, Span at) {
    GivenOption given{.option = Option::foreign, .name = std::string(name), .value = {std::move(value), at}, .at = at};
    for (const SlurmCommand command : {SlurmCommand::sbatch, SlurmCommand::srun, SlurmCommand::salloc}) {
        if (const OptionSpec* spec = option_named(command, name)) {
            given.option = spec->option;
            given.name = spec->name;
        }
    }
    return given;
}

}  // namespace gresly
