#include "gresly/read/config/config_map.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/front_ends/yaml.hpp"

#include <algorithm>

namespace gresly {
namespace {

std::size_t yaml_indent(std::string_view line) {
    return std::min(line.find_first_not_of(' '), line.size());
}

/// The lines below a key that are indented further than it, or blank.
std::span<const std::string_view> lines_of_value(std::span<const std::string_view> below, std::size_t indent) {
    return {below.begin(), std::ranges::find_if(below, [&](std::string_view line) {
                return !trim(line).empty() && yaml_indent(line) <= indent;
            })};
}

void copy_block(SourceView manifest, std::span<const std::string_view> lines, Derivation& file) {
    const auto first = std::ranges::find_if(lines, [](std::string_view line) { return !trim(line).empty(); });
    for (const std::string_view line : std::span(first, lines.end())) {
        const Span kept = manifest.span_of(line.substr(std::min(yaml_indent(*first), yaml_indent(line))));
        file.copy(kept);
        file.replace(kept.after(), "\n");
    }
}

}  // namespace

std::vector<Document> split_config_maps(SourceSet& sources, const Document& manifest) {
    static const Pattern kind(R"((?m)^[ -]*kind: *["']?(?:ConfigMap|Secret)\b)");
    static const Pattern file_key(R"(^ +["']?([\w.-]+\.(?:conf|lua)|topology\.yaml)["']?: +([|"']))");
    const SourceView view(sources, manifest.source);
    if (!contains(view.text, "kind:") || !kind.occurs_in(view.text)) {
        return {};
    }
    std::vector<Document> files;
    const std::vector<std::string_view> lines = split_lines(view.text);
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::optional<Groups> key = file_key.find(lines[index]);
        if (!key) {
            continue;
        }
        const auto value = lines_of_value(std::span(lines).subspan(index + 1), yaml_indent(lines[index]));
        Derivation file(sources, manifest.source);
        if ((*key)[2] == "|") {
            copy_block(view, value, file);
        } else {
            // kubectl quotes a text that has a tab or a blank at the end of a line.
            SourceView quoted = view;
            quoted.text = text_through((*key)[2], value.empty() ? lines[index] : value.back());
            file.replace(view.span_of(quoted.text), read_yaml(quoted).value_or(Datum()).text);
        }
        index += value.size();
        if ((*key)[1] != "slurmdbd.conf") {
            files.push_back({.source = sources.add(std::move(file).finish()),
                             .name = std::string((*key)[1]),
                             .host = manifest.host});
        }
    }
    return files;
}

}  // namespace gresly
