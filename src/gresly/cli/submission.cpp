#include "gresly/cli/submission.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/collect/named_programs.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/read/options/request.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>

namespace gresly {
namespace {

/// Inside a job, srun's variables describe that job and not a new one.
Environment submitter_variables(SlurmCommand command) {
    Environment variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
            variables[std::string(text.substr(0, equals))] = {.text = std::string(text.substr(equals + 1))};
        }
    }
    return command == SlurmCommand::srun && variables.contains("SLURM_JOB_ID") ? Environment() : variables;
}

/// As a shell would take it. Of the variables it shows only those that set an option, since others may be secret.
std::string typed_form(SlurmCommand name, const std::vector<std::string>& command) {
    std::vector<std::string> words;
    for (const GivenOption& setting : read_request(name, {}, submitter_variables(name)).settings) {
        if (const char* value = getenv(setting.variable.c_str())) {
            words.push_back(setting.variable + "=" + shell_quoted(value));
        }
    }
    for (const std::string& word : command) {
        words.push_back(shell_quoted(word));
    }
    return join(words, " ") + "\n";
}

Result<Source> load_batch_script(const std::string& path) {
    if (path == "-" && isatty(STDIN_FILENO) == 1) {
        return fail("sbatch needs a script: name one, give --wrap, or pipe it in");
    }
    auto text = path == "-" ? read_up_to(STDIN_FILENO, limits::file_bytes) : read_file(path);
    if (!text) {
        return fail("cannot read the script {}: {}", path, text.error().message);
    }
    return Source{.path = path, .text = std::move(*text)};
}

}  // namespace

Result<> add_submission(Inputs& inputs, const std::vector<std::string>& command, std::optional<Source> script) {
    const auto name = command.empty() ? std::nullopt : slurm_command_named(command.front());
    if (!name) {
        return fail("name sbatch, srun or salloc, and then its arguments");
    }
    std::vector<Argument> words;
    for (const std::string& word : std::span(command).subspan(1)) {
        words.push_back({.text = word});
    }
    const Request request = read_request(*name, words);
    const std::string path = request.operands.empty() ? "-" : request.operands.front().text;
    const bool only_prints = request.has(Option::help) || request.has(Option::usage) || request.has(Option::version);
    const bool has_script = *name == SlurmCommand::sbatch && !request.has(Option::wrap) && !only_prints;
    if (has_script && !script && !request.fault) {
        auto loaded = load_batch_script(path);
        if (!loaded) {
            return pass_on(loaded);
        }
        script = std::move(*loaded);
    }

    const SourceId typed = inputs.sources->add(std::string(own_command_name), typed_form(*name, command));
    const GivenOption* const chdir = request.find(Option::chdir);
    const std::array<std::filesystem::path, 2> folders{chdir != nullptr ? chdir->value.text : "",
                                                       has_script ? std::filesystem::path(path).parent_path() : ""};
    if (has_script && script) {
        const SourceId source = inputs.sources->add(std::move(*script));
        add_named_programs(inputs, source, folders);
        inputs.documents.push_back({.source = source, .kind = DocumentKind::script, .name = path});
    } else {
        add_named_programs(inputs, typed, folders);
    }
    inputs.documents.push_back({.source = typed, .kind = DocumentKind::command, .name = std::string(own_command_name)});
    return {};
}

}  // namespace gresly
