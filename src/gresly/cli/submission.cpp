#include "gresly/cli/submission.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/read/options/request.hpp"
#include "gresly/read/programs/settings.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <filesystem>
#include <set>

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

/// What a file that a job names is to the plan, if anything.
std::optional<DocumentKind> kind_of_named_file(std::string_view path, SourceView source) {
    if (path.ends_with(".yaml") || path.ends_with(".yml")) {
        return read_accelerate_settings(source) ? std::optional(DocumentKind::program) : std::nullopt;
    }
    if (path.ends_with(".py")) {
        return DocumentKind::program;
    }
    const std::string_view first_line = source.text.substr(0, source.text.find('\n'));
    const bool is_shell =
        first_line.starts_with("#!") ? contains(first_line, "sh") : path.ends_with("sh") || path.ends_with(".env");
    return is_shell ? std::optional(DocumentKind::script) : std::nullopt;
}

/// The path of a small file that a job names, in the first of the folders that has one.
std::optional<std::string> find_named_file(const std::string& name, std::span<const std::filesystem::path> folders) {
    for (const std::filesystem::path& folder : folders) {
        if (std::error_code ignored; std::filesystem::file_size(folder / name, ignored) <= limits::mebibyte) {
            return folder / name;
        }
    }
    return std::nullopt;
}

/// The wrapper scripts, Python programs and settings that a job names show which GPU each rank opens.
void add_named_programs(Inputs& inputs, std::string_view text, std::span<const std::filesystem::path> folders,
 std::set<std::string>& tried) {
    constexpr std::size_t most_names = 64;
    static const LazyRE2 file_name = {R"(([\w./+-]+\.(?:py|sh|bash|env|ya?ml)\b|\B\./[\w./+-]+))", RE2::Latin1};
    re2::StringPiece rest(text.data(), text.size());
    for (std::string name; tried.size() < most_names && RE2::FindAndConsume(&rest, *file_name, &name);) {
        name = std::string(without_prefix(name, "./"));
        const std::optional<std::string> path = find_named_file(name, folders);
        auto content = tried.insert(path.value_or(name)).second && path ? read_file(*path) : fail("it is not wanted");
        if (!content) {
            continue;
        }
        const SourceId source = inputs.sources->add(*path, std::move(*content));
        const std::optional<DocumentKind> kind = kind_of_named_file(name, {*inputs.sources, source});
        if (kind) {
            inputs.documents.push_back({.source = source, .kind = *kind, .name = name});
        }
        if (kind == DocumentKind::script) {
            add_named_programs(inputs, inputs.sources->text(source), folders, tried);
        }
    }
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
    std::set<std::string> tried;
    if (has_script && script) {
        const SourceId source = inputs.sources->add(std::move(*script));
        tried.emplace(without_prefix(path, "./"));
        add_named_programs(inputs, inputs.sources->text(source), folders, tried);
        inputs.documents.push_back({.source = source, .kind = DocumentKind::script, .name = path});
    } else {
        add_named_programs(inputs, inputs.sources->text(typed), folders, tried);
    }
    inputs.documents.push_back({.source = typed, .kind = DocumentKind::command, .name = std::string(own_command_name)});
    return {};
}

}  // namespace gresly
