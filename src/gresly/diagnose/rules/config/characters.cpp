#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/evidence/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// What word processors, web pages and chat programs put in place of plain characters.
struct Lookalike {
    std::string_view bytes;
    std::string_view name;
    std::string_view plain;
};

constexpr std::array lookalikes{
    Lookalike{byte_order_mark, "a byte order mark", ""},
    Lookalike{"\u00A0", "a no-break space", " "},
    Lookalike{"\u200B", "a zero-width space", ""},
    Lookalike{"\u2011", "a no-break hyphen", "-"},
    Lookalike{"\u2013", "an en dash", "-"},
    Lookalike{"\u2014", "an em dash", "-"},
    Lookalike{"\u2212", "a minus sign", "-"},
    Lookalike{"\u201C", "a curly quote", "\""},
    Lookalike{"\u201D", "a curly quote", "\""},
    Lookalike{"\u3000", "a wide space", " "},
    Lookalike{"\uFF0C", "a wide comma", ","},
    Lookalike{"\uFF1A", "a wide colon", ":"},
};

Finding garbled(const Context& context, const ConfigFile& file, Span at, std::string_view what) {
    const auto is_gres_conf = [&](const SameNodes& nodes) { return nodes.setup.config.gres == &file; };
    Finding finding{.rule = RuleId::invisible_character,
                    .message =
                        fmt::format("{} {}, so Slurm does not read it as it looks", file_name_at(context, at), what),
                    .predicts = {SymptomKind::config_refused, SymptomKind::daemon_failed, SymptomKind::gres_count_low,
                                 SymptomKind::device_file_missing, SymptomKind::gres_record_invalid,
                                 SymptomKind::gres_without_file, SymptomKind::registration_refused},
                    .then = "restart the daemons that read it"};
    if (std::ranges::any_of(context.cluster.nodes, is_gres_conf)) {
        finding.kind = RuleId::gres_conf_invalid;
    }
    return finding;
}

/// The lookalikes of a line, outside its comment and its quoted values.
std::vector<std::pair<std::string_view, const Lookalike*>> lookalikes_in(std::string_view line) {
    std::vector<std::pair<std::string_view, const Lookalike*>> found;
    bool is_quoted = false;
    for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
        is_quoted = is_quoted != (line[at] == '"');
        const std::string_view rest = line.substr(at);
        const auto* const match =
            std::ranges::find_if(lookalikes, [&](const Lookalike& each) { return rest.starts_with(each.bytes); });
        if (match != lookalikes.end() && !is_quoted) {
            found.emplace_back(rest.substr(0, match->bytes.size()), match);
        }
    }
    return found;
}

/// Slurm ends a line only at LF, so to it such a file is one line, or one comment.
Finding bare_returns(const Context& context, const ConfigFile& file, SourceView view) {
    const Span first = view.span_of(view.text.substr(view.text.find('\r'), 1));
    Finding finding = garbled(context, file, first, "ends its lines with CR alone");
    finding.at = {{first, "no line end to Slurm"}};
    finding.fix = Fix{"end each line with LF", true};
    for (std::size_t at = view.text.find('\r'); at != std::string_view::npos; at = view.text.find('\r', at + 1)) {
        finding.fix->edits.push_back({view.span_of(view.text.substr(at, 1)), "\n"});
    }
    return finding;
}

void find_in_source(const Context& context, const ConfigFile& file, SourceId source, Findings& findings) {
    const SourceView view(context.sources, source);
    if (std::ranges::none_of(view.text, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
        return;
    }
    std::optional<Finding> finding;
    for (const std::string_view line : split_lines(view.text)) {
        for (const auto& [text, lookalike] : lookalikes_in(line)) {
            const Span at = view.span_of(text);
            if (!finding) {
                finding = garbled(context, file, at, fmt::format("holds {}", lookalike->name));
                finding->at = {{at, std::string(lookalike->name)}};
                finding->fix = Fix{lookalike->plain.empty() ? "remove it" : "retype it as a plain character", true};
            }
            finding->fix->edits.push_back({at, std::string(lookalike->plain)});
        }
    }
    if (finding) {
        findings.add(*std::move(finding));
    }
}

}  // namespace

void find_invisible_characters(const Context& context, const ConfigFile& file, Findings& findings) {
    for (const SourceId source : file.sources) {
        const Span whole = Span::whole_file(source);
        const Document* const document = context.inputs.document_of(whole);
        // Mail and forums add such characters themselves.
        if (document != nullptr && document->pasted && context.saw(SymptomKind::config_refused) == nullptr) {
            continue;
        }
        if (context.sources[source].storage == Storage::utf16) {
            Finding finding = garbled(context, file, whole, "is stored as UTF-16");
            finding.at = {{whole, "UTF-16"}};
            finding.fix = Fix{"convert it: iconv -f UTF-16 -t UTF-8"};
            findings.add(std::move(finding));
        } else if (const SourceView view(context.sources, source);
                   contains(trim(view.text), "\r") && !contains(trim(view.text), "\n")) {
            findings.add(bare_returns(context, file, view));
        } else {
            find_in_source(context, file, source, findings);
        }
    }
}

}  // namespace gresly
