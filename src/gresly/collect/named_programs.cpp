#include "gresly/collect/named_programs.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/programs/settings.hpp"

#include <re2/re2.h>

#include "gresly/read/programs/python.hpp"
#include <set>

namespace gresly {
namespace {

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

/// Python looks for modules beside the program, and often in the working directory.
void add_imported_modules(Inputs& inputs, SourceId program, std::span<const std::filesystem::path> job_folders) {
    constexpr std::size_t most_modules = 32;
    std::vector<std::filesystem::path> folders{std::filesystem::path((*inputs.sources)[program].path).parent_path()};
    folders.insert(folders.end(), job_folders.begin(), job_folders.end());
    std::vector<std::string> names = imported_files(inputs.sources->content(program));
    for (std::size_t index = 0, added = 0; index < names.size() && added < most_modules; ++index) {
        const std::optional<std::string> path = find_named_file(names[index], folders);
        const auto is_same = [&](const Document& each) { return (*inputs.sources)[each.source].path == path; };
        if (auto content =
                path && std::ranges::none_of(inputs.documents, is_same) ? read_file(*path) : fail("it is not wanted")) {
            const SourceId source = inputs.sources->add(*path, std::move(*content));
            inputs.documents.push_back({.source = source, .kind = DocumentKind::program, .name = names[index]});
            folders.push_back(std::filesystem::path(*path).parent_path());
            std::ranges::move(imported_files(inputs.sources->content(source)), std::back_inserter(names));
            ++added;
        }
    }
}

void add_programs_in(Inputs& inputs, std::string_view text, std::span<const std::filesystem::path> folders,
                     std::set<std::string>& tried) {
    constexpr std::size_t most_names = 64;
    static const LazyRE2 file_name = {R"(([\w./+-]+\.(?:py|sh|bash|env|ya?ml)\b|\B\./[\w./+-]+|\B-m +[\w.]+))",
                                      RE2::Latin1};
    re2::StringPiece rest(text.data(), text.size());
    for (std::string name; tried.size() < most_names && RE2::FindAndConsume(&rest, *file_name, &name);) {
        name = name.starts_with("-m ") ? replace_all(trim(name.substr(2)), ".", "/") + ".py"
                                       : std::string(without_prefix(name, "./"));
        // A path that starts with a variable, as in "$PROJECT/train.py", is looked for here.
        while (contains(name, "/") && !find_named_file(name, folders)) {
            name.erase(0, name.find('/') + 1);
        }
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
            add_programs_in(inputs, inputs.sources->content(source), folders, tried);
        } else if (name.ends_with(".py")) {
            add_imported_modules(inputs, source, folders);
        }
    }
}

}  // namespace

void add_named_programs(Inputs& inputs, SourceId job, std::span<const std::filesystem::path> folders) {
    const Source& source = (*inputs.sources)[job];
    std::set<std::string> tried{std::string(without_prefix(source.path, "./"))};
    add_programs_in(inputs, source.text, folders, tried);
}

}  // namespace gresly
