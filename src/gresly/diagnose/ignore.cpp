#include "gresly/diagnose/ignore.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <map>

namespace gresly {
namespace {

struct IgnoreComment {
    std::string rule;
    Span reach;
};

std::vector<IgnoreComment> ignore_comments(const SourceSet& sources, SourceId file) {
    constexpr std::string_view marker = "gresly:";
    std::vector<IgnoreComment> comments;
    const std::string_view text = sources.content(file);
    for (std::size_t at = text.find(marker); at != std::string_view::npos;) {
        const Span line = sources.line_of(sources.span_of(file, text.substr(at, marker.size())));
        const std::string_view lead = trim(text.substr(line.begin, at - line.begin));
        const std::string rest = replace_all(text.substr(at, line.end - at).substr(marker.size()), ",", " ");
        const std::vector<std::string_view> words = split_words(rest);
        if (lead.ends_with('#') && !words.empty() && words.front() == "ignore") {
            const Span reach = lead == "#" ? Span{file, line.begin, Span::no_offset} : line;
            for (const std::string_view rule : std::span(words).subspan(1)) {
                comments.push_back({std::string(rule), reach});
            }
        }
        at = text.find(marker, line.end);
    }
    return comments;
}

}  // namespace

void remove_ignored(std::vector<Finding>& findings, std::span<const std::string> rules, const SourceSet& sources) {
    std::map<SourceId, std::vector<IgnoreComment>> comments;
    const auto is_ignored = [&](const Finding& finding) {
        const auto names_it = [&](std::string_view rule) {
            return rule == name_of(finding.rule) || rule == name_of(kind_of(finding).value_or(finding.rule));
        };
        const auto is_silenced = [&](const Label& label) {
            const Span at = sources.original(label.at);
            if (at.has_source() && !comments.contains(at.source)) {
                comments[at.source] = ignore_comments(sources, at.source);
            }
            return std::ranges::any_of(comments[at.source], [&](const IgnoreComment& comment) {
                return names_it(comment.rule) && comment.reach.contains(at.before());
            });
        };
        return std::ranges::any_of(rules, names_it) || std::ranges::any_of(finding.at, is_silenced);
    };
    std::erase_if(findings, is_ignored);
}

}  // namespace gresly
