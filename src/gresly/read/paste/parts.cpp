#include "gresly/read/paste/parts.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/prose/wording.hpp"
#include "gresly/read/recognise.hpp"

#include <algorithm>
#include <utility>

namespace gresly {
namespace {

DocumentKind usual_kind_of(Form form) {
    switch (form) {
    case Form::prose: return DocumentKind::prose;
    case Form::slurm_output: return DocumentKind::slurm_output;
    case Form::hardware: return DocumentKind::hardware;
    case Form::log: return DocumentKind::daemon_log;
    case Form::shell: return DocumentKind::script;
    case Form::python: return DocumentKind::program;
    case Form::container: return DocumentKind::container;
    case Form::system: return DocumentKind::system;
    default: return DocumentKind::output;
    }
}

/// The name that an introduction gives a configuration: "gres.conf" also for "my gres file", or an included file's.
std::string_view config_name_in(std::string_view lead_in, DocumentKind kind) {
    static const Pattern in_words(R"((?i)\b(slurm|gres|cgroup)[ _-]?(?:conf|config|configuration|file)\b)");
    const std::string_view usual = name_of(kind);
    if (contains_ignoring_case(lead_in, usual) || to_lower(in_words.group_in(lead_in)) + ".conf" == usual) {
        return usual;
    }
    const std::string_view name = last_file_name(lead_in);
    return name.ends_with(".conf") && config_kind_of("", name) == DocumentKind::unrecognised ? name : "";
}

/// Below an evidence folder a name is relative, and an Include finds its file by the path's end.
std::string_view document_name(std::string_view path) {
    return path.starts_with('/') || path.starts_with('~') ? base_name(path) : without_prefix(path, "./");
}

bool has_omission(const Block& block) {
    return std::ranges::count(block.lines, Form::omission, &PasteLine::form) > 0;
}

/// Without a `cat` to vouch for it, a file is whole if it is shown under its name and has what such a file has.
bool is_evidently_whole(const Part& part) {
    static const Pattern nodes(R"((?im)^(?:NodeName=|include\s))");
    static const Pattern partitions(R"((?im)^(?:PartitionName=|include\s))");
    const std::string text = part.text();
    if (announces_excerpt(part.lead_in) && (part.is_config() || part.is(DocumentKind::script))) {
        return part.is(DocumentKind::script) && text.starts_with("#!") && !contains(part.lead_in, "relevant");
    }
    if (part.is(DocumentKind::slurm_conf)) {
        return nodes.occurs_in(text) && partitions.occurs_in(text);
    }
    if (part.is(DocumentKind::script)) {
        return text.starts_with("#!");
    }
    return !part.is_config() || !part.document.name.empty();
}

/// "on gpu01", "from node gpu01".
std::string_view host_named_in(std::string_view sentence) {
    static const Pattern host(
        R"(\b(?:[Oo]n|[Ff]rom) (?:the )?(?:node |host )?`?([a-z][a-z-]*\d[a-z\d-]*)(?:$|[`:,) ]))");
    return host.group_in(sentence);
}

/// Where an introduction such as "On gpu01:" says that the commands below it were typed. For a job a role will do,
/// as in "On the login node:", since it matters only that two hosts differ.
std::string host_introduced_by(std::string_view lead_in, std::string_view command) {
    if (!lead_in.ends_with(':')) {
        return "";
    }
    static const Pattern named(R"(\b(?:[Oo]n|[Ff]rom) (?:node |host )?`?([a-z][a-z-]+\d[a-z\d-]*)`?:$)");
    static const Pattern role(
        R"(\b(?:[Oo]n|[Ff]rom) (?:the|an?|our) ((?:\w+ ){1,2}(?:node|host|server)|portal)[\w ]{0,30}:$)");
    static const Pattern job(R"(^(?:srun|sbatch|salloc) )");
    const std::string_view host = named.group_in(lead_in);
    return host.empty() && job.occurs_in(command) ? replace_all(role.group_in(lead_in), " ", "-") : std::string(host);
}

/// Some output looks like a file, or like the node's own view, and only its introduction says otherwise.
DocumentKind kind_told_by(std::string_view lead_in, Form form) {
    static const Pattern in_job(
        R"((?i)\b(?:in|inside|within|from) (?:the|a|my|that) (?:\w+ )?(?:job|container|allocation|step)\b|\bsrun\b)");
    if (form == Form::hardware && in_job.occurs_in(lead_in)) {
        return DocumentKind::output;
    }
    if (form != Form::config || contains(lead_in, ".conf")) {
        return DocumentKind::unrecognised;
    }
    static const Pattern put_in_file(R"(\b(?:line|pasted|added|put|copied)\b)");
    if (contains(lead_in, "slurmd -C") && !put_in_file.occurs_in(lead_in)) {
        return DocumentKind::hardware;
    }
    return contains(lead_in, "scontrol show") ? DocumentKind::slurm_output : DocumentKind::unrecognised;
}

/// Only a named host's listing counts: the controller needs no gres.conf.
bool lists_folder_without_gres_conf(const Block& block, const Part& listing) {
    if (block.typed.empty() || listing.document.host.empty() || listing.document.extent != Extent::whole) {
        return false;
    }
    static const Pattern whole_folder(R"((?:^| )(?:ls|ll)(?: +-\w+)* +/etc/slurm(?:-llnl)?/?\s*$)");
    return whole_folder.occurs_in(block.typed.front().prompt->command) && contains(listing.text(), "slurm.conf") &&
           !contains(listing.text(), "gres.conf");
}

class PartMaker {
public:
    explicit PartMaker(bool hard_wrapped) : hard_wrapped_(hard_wrapped) {}

    void add(const Block& block) {
        Part part{
            .document = {.pasted = true}, .lines = unwrap(block, hard_wrapped_), .quote_depth = block.quote_depth};
        lead_in_ = block.quote_depth == lead_in_depth_ && block.heading.empty() ? lead_in_ : "";
        if (block.form == Form::prose && !part.lines.empty()) {
            add_prose(std::move(part));
            return;
        }
        part.lead_in = lead_in_;
        const Printed printed = block.typed.empty() ? Printed{} : add_command(block, part);
        if (part.lines.empty()) {
            return;
        }
        part.document.name =
            document_name(block.heading.empty() && !printed.shows_several_files ? printed.file : block.heading);
        part.document.extent = has_omission(block) ? Extent::excerpt : printed.extent;
        if (is_missing_file(part)) {
            return;
        }
        if (lists_folder_without_gres_conf(block, part)) {
            add_absent_file(part, "gres.conf");
            return;
        }
        part.document.kind = kind_of(block, part, printed);
        if (part.is_config() && (block.typed.empty() || part.document.name.empty())) {
            add_config_files(part, !block.heading.empty());
        } else {
            finish(std::move(part));
        }
    }

    std::vector<Part> finish() && { return std::move(parts_); }

private:
    void add_prose(Part part) {
        part.document.kind = DocumentKind::prose;
        const std::string text = part.text();
        const std::vector<std::string_view> sentences = split_sentences(text);
        const std::string_view last = sentences.empty() ? "" : sentences.back();
        lead_in_ = last.substr(last.size() - std::min(last.size(), longest_lead_in));
        lead_in_depth_ = part.quote_depth;
        parts_.push_back(std::move(part));
    }

    /// A transcript that is itself shown with `cat` lends its host to its bare prompts.
    Printed add_command(const Block& block, Part& output) {
        const Prompt& prompt = *block.typed.front().prompt;
        Printed printed = printed_by(prompt.command);
        if (!printed.file.empty()) {
            transcript_host_ = block.lines.empty() ? prompt.host : "";
        }
        Part command{.document = {.kind = DocumentKind::command,
                                  .host = std::string(prompt.host.empty() ? transcript_host_ : prompt.host),
                                  .pasted = true},
                     .lines = {{prompt.command}},
                     .quote_depth = block.quote_depth,
                     .lead_in = lead_in_};
        if (command.document.host.empty()) {
            command.document.host = host_introduced_by(lead_in_, prompt.command);
        }
        for (const PasteLine& line : block.typed.subspan(1)) {
            if (trim(command.lines.back().back()).ends_with('\\')) {
                command.lines.emplace_back();
            }
            command.lines.back().push_back(trim(line.text));
        }
        output.document.host = printed.host.empty() ? command.document.host : printed.host;
        output.is_printed = !prompt.command.empty();
        if (output.is_printed) {
            parts_.push_back(std::move(command));
        }
        return printed;
    }

    bool is_missing_file(const Part& part) {
        const std::string text = part.text();
        if (!contains(text, "No such file")) {
            return false;
        }
        static const Pattern missing(R"(^\w+: (?:cannot \w+ )?'?(\S*/slurm\S*\.conf|gres\.conf)'?: No such file)");
        const std::string_view name = base_name(missing.group_in(text));
        if (name != "gres.conf" && name != "cgroup.conf") {
            return false;
        }
        add_absent_file(part, name);
        return true;
    }

    void add_absent_file(Part part, std::string_view name) {
        part.document.name = name;
        part.document.kind = config_kind_of("", name);
        part.document.extent = Extent::absent;
        parts_.push_back(std::move(part));
    }

    static DocumentKind kind_of(const Block& block, const Part& part, const Printed& printed) {
        const std::string text = part.text();
        const std::string_view name = part.document.name.empty() ? last_file_name(part.lead_in) : part.document.name;
        const bool is_submission = block.form == Form::shell && !contains(text, "#SBATCH") && !text.starts_with("#!");
        if (const DocumentKind told = block.typed.empty() ? kind_told_by(part.lead_in, block.form) : printed.kind;
            told != DocumentKind::unrecognised) {
            return told;
        }
        if (block.form == Form::log || (block.form == Form::config && part.document.name.empty())) {
            return block.form == Form::log ? DocumentKind::daemon_log : DocumentKind::slurm_conf;
        }
        if (block.form == Form::unknown && printed.extent == Extent::excerpt && name.ends_with(".conf")) {
            return DocumentKind::output;
        }
        const bool may_be_output = name.ends_with(".out") || name.ends_with(".err");
        const DocumentKind kind = kind_of_text(text, may_be_output ? name : part.document.name);
        if (kind != DocumentKind::unrecognised &&
            (kind != DocumentKind::output || block.form != Form::shell || (is_submission && may_be_output))) {
            return kind;
        }
        const bool is_code_by_chance = !block.typed.empty() && printed.file.empty() && block.form >= Form::shell;
        return is_code_by_chance ? DocumentKind::output : usual_kind_of(block.form);
    }

    /// Under a heading, another file can begin only after a blank line: a misplaced setting is a fault to report.
    void add_config_files(const Part& all, bool is_headed) {
        Part file = all;
        file.lines.clear();
        file.document.name = is_headed ? all.document.name : "";
        file.document.kind = is_headed ? all.document.kind : DocumentKind::unrecognised;
        bool after_blank = false;
        for (const WholeLine& line : all.lines) {
            const std::string text = text_of(line);
            const DocumentKind kind = config_kind_of_line(text);
            if (kind != DocumentKind::unrecognised && !file.is(kind) && (!is_headed || after_blank)) {
                if (!file.is(DocumentKind::unrecognised)) {
                    finish(file);
                    file.lines.clear();
                    file.document.name.clear();
                }
                file.document.kind = kind;
            }
            file.lines.push_back(line);
            after_blank = trim(text).empty();
        }
        file.document.kind = file.is(DocumentKind::unrecognised) ? DocumentKind::slurm_conf : file.document.kind;
        finish(std::move(file));
    }

    void finish(Part part) {
        Document& document = part.document;
        if (!part.is_printed) {
            if (document.name.empty() && part.is_config()) {
                document.name = config_name_in(part.lead_in, document.kind);
            } else if (document.name.empty() && (part.is(DocumentKind::script) || part.is(DocumentKind::program))) {
                const std::string_view name = last_file_name(part.lead_in);
                const bool fits = name.ends_with(".py") == part.is(DocumentKind::program) && !name.ends_with(".conf");
                document.name = fits ? name : "";
            }
            document.extent = is_evidently_whole(part) ? document.extent : Extent::excerpt;
            document.host = part.is(DocumentKind::script) ? "" : host_named_in(part.lead_in);
        }
        parts_.push_back(std::move(part));
    }

    bool hard_wrapped_;
    std::vector<Part> parts_;
    std::string lead_in_;
    int lead_in_depth_ = 0;
    std::string_view transcript_host_;
};

}  // namespace

std::string text_of(const WholeLine& line) {
    std::string text;
    for (const std::string_view& piece : line) {
        text += &piece == line.data() ? "" : " ";
        text += piece;
    }
    return text;
}

std::string Part::text() const {
    std::string all;
    for (const WholeLine& line : lines) {
        all += text_of(line) + "\n";
    }
    return all;
}

std::vector<Part> parts_of(std::span<const Block> blocks, bool hard_wrapped) {
    PartMaker maker(hard_wrapped);
    for (const Block& block : blocks) {
        maker.add(block);
    }
    return std::move(maker).finish();
}

}  // namespace gresly
