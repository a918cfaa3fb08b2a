#include "gresly/read/paste/split.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/paste/failing_job.hpp"
#include "gresly/read/paste/mentions.hpp"
#include "gresly/read/paste/pieces.hpp"
#include "gresly/read/paste/rivals.hpp"
#include "gresly/read/prose/wording.hpp"
#include "gresly/read/recognise.hpp"

#include <algorithm>
#include <set>

namespace gresly {
namespace {

bool starts_with_prompt(std::string_view text) {
    text = trim(without_prefix(text, byte_order_mark));
    const std::string_view line = text.substr(0, text.find('\n'));
    // Most files are ruled out without compiling a pattern.
    if (line.starts_with('#') || line.find_first_of("$#%>\xE2") == std::string_view::npos) {
        return false;
    }
    const std::optional<Prompt> prompt = read_prompt(line);
    return prompt && prompt->style == PromptStyle::plain;
}

/// Checking each line is slow, so a file that is named as a format, or is far longer than any mail, is a paste
/// only if it starts as one.
bool may_be_paste(std::string_view text, std::string_view name) {
    constexpr std::size_t longest_mail = std::size_t{256} * 1024;
    constexpr std::size_t opening_bytes = 2000;
    if (text.size() > limits::paste_bytes) {
        return false;
    }
    if (starts_with_prompt(text)) {
        return true;
    }
    if (names_a_format(name)) {
        return false;
    }
    static const Pattern is_structured(R"(^\s*(?:\{\s*["}]|<\?xml))");
    if (is_structured.occurs_in(text)) {
        return false;
    }
    return text.size() <= longest_mail ||
           std::ranges::any_of(split_lines(text.substr(0, opening_bytes)),
                               [](auto line) { return form_of(line) == Form::prose && is_personal(line); });
}

bool is_written_by_a_person(const Block& block) {
    return block.form == Form::prose && std::ranges::any_of(block.lines, [](const PasteLine& line) {
               return line.form == Form::prose && (is_personal(line.text) || !last_file_name(line.text).empty());
           });
}

/// What `cat slurm.conf gres.conf` prints. In a file with a name, such a mix is a fault to report.
bool joins_config_files(std::span<const PasteLine> lines, std::string_view name) {
    std::set<DocumentKind> kinds;
    for (const PasteLine& line : name.empty() || name == "-" ? lines : lines.first(0)) {
        kinds.insert(line.form == Form::config ? config_kind_of_line(trim(line.text)) : DocumentKind::unrecognised);
    }
    kinds.erase(DocumentKind::unrecognised);
    return kinds.size() > 1;
}

bool has_signs_of_paste(std::span<const Block> blocks) {
    std::set<Form> forms;
    for (const Block& block : blocks) {
        const bool has_prompt =
            !block.typed.empty() && (block.typed[0].prompt->style != PromptStyle::none || !block.lines.empty());
        const bool has_heading = !block.heading.empty() && blocks.size() > 1;
        if (has_prompt || has_heading || block.fenced || block.quote_depth > 0 || is_written_by_a_person(block)) {
            return true;
        }
        forms.insert(block.form);
    }
    // A job's output holds sentences, listings and bits of code.
    const auto count = [&](std::initializer_list<Form> wanted) {
        return std::ranges::count_if(wanted, [&](Form form) { return forms.contains(form); });
    };
    const bool has_script = std::ranges::any_of(blocks, [](const Block& block) {
        return block.form == Form::shell && trim(block.lines.front().text).starts_with('#');
    });
    const auto files = count({Form::config, Form::slurm_output, Form::log}) + (has_script ? 1 : 0);
    const bool quotes_message = std::ranges::any_of(blocks, [](const Block& block) {
        return block.form == Form::prose && std::ranges::any_of(block.lines, has_known_message, &PasteLine::text);
    });
    const bool has_command = std::ranges::any_of(blocks, [](const Block& block) { return !block.typed.empty(); });
    return files > 1 || (has_command && (quotes_message || forms.contains(Form::output))) ||
           (quotes_message && (has_script || forms.contains(Form::config))) ||
           (files == 1 && count({Form::output, Form::hardware}) > 0) ||
           (count({Form::config}) + (has_script ? 1 : 0) > 0 && blocks.front().form == Form::prose &&
            blocks.front().lines.front().form == Form::prose);
}

/// An error that is shown further down answers the last command, if that printed nothing.
void attach_late_output(std::vector<Part>& parts) {
    for (std::size_t index = 1; index < parts.size(); ++index) {
        Part& part = parts[index];
        const Part& before = parts[index - 1];
        part.is_printed = part.is_printed || (part.is(DocumentKind::output) && before.is(DocumentKind::command) &&
                                              before.document.scene == part.document.scene && is_job(before) &&
                                              claim_of(before.lead_in) != Claim::works);
    }
}

}  // namespace

std::optional<std::vector<Document>> split_paste(SourceSet& sources, const Document& paste) {
    if (!may_be_paste(sources.content(paste.source), paste.name)) {
        return std::nullopt;
    }
    const CleanPaste clean = clean_paste(sources, paste.source);
    const std::vector<PasteLine> lines = read_paste_lines(sources, clean);
    const std::vector<Block> blocks = split_into_blocks(lines);
    if (!clean.had_prompts && !has_signs_of_paste(blocks) && !joins_config_files(lines, paste.name)) {
        return std::nullopt;
    }
    std::vector<Part> parts = parts_of(blocks, is_hard_wrapped(lines));
    add_mentions(parts);
    rebuild_failing_job(parts);
    join_pieces_of_scripts(parts);
    separate_rivals(parts);
    std::ranges::stable_partition(parts, [](const Part& part) { return !part.is(DocumentKind::prose); });
    attach_late_output(parts);

    std::vector<Document> documents;
    Span command;
    for (Part& part : parts) {
        Document& document = documents.emplace_back(std::move(part.document));
        document.source = derive_lines(sources, clean.source, part.lines);
        document.host = document.host.empty() ? paste.host : document.host;
        document.command = part.is_printed ? command : Span();
        if (document.kind == DocumentKind::command) {
            command = sources.span_of(document.source, trim(sources.content(document.source)));
        }
    }
    return documents;
}

}  // namespace gresly
