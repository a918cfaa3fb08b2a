#include "gresly/read/paste/blocks.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool is_code(Form form) {
    return form == Form::shell || form == Form::python || form == Form::yaml || form == Form::container;
}

bool is_shebang(const PasteLine& line) {
    return trim(line.text).starts_with("#!");
}

bool is_directive(const PasteLine& line) {
    return trim(line.text).starts_with("#SBATCH");
}

/// Whether a line of another form is an ordinary part of a block, when no blank line parts them.
bool fits_in(Form block, const PasteLine& line) {
    const bool opens_script = is_shebang(line) || is_directive(line);
    switch (block) {
    case Form::config: return false;
    case Form::slurm_output:
        return line.form == Form::config || (line.form == Form::output && !contains(line.text, ": "));
    case Form::hardware: return line.form == Form::system || line.form == Form::output;
    case Form::system: return !opens_script && line.form != Form::log;
    case Form::output: return !opens_script && line.form != Form::config && line.form != Form::slurm_output;
    case Form::log: return false;
    default: return is_code(line.form) || line.form == Form::config;
    }
}

class BlockSplitter {
public:
    explicit BlockSplitter(std::span<const PasteLine> lines) : lines_(lines) {}

    std::vector<Block> split() && {
        for (; at_ < lines_.size(); ++at_) {
            read(lines_[at_]);
        }
        close();
        return std::move(blocks_);
    }

private:
    void read(const PasteLine& line) {
        if (line.form == Form::blank) {
            after_blank_ = true;
            return;
        }
        if (line.quote_depth != open_.quote_depth && !is_rest_of_quoted_line(line)) {
            close();
            open_ = {.quote_depth = line.quote_depth};
        }
        if (line.form == Form::fence) {
            cross_fence(line);
        } else if (line.form == Form::ruler && !is_part_of_output()) {
            close_unless_empty();
        } else if (is_typed(line)) {
            start_command();
        } else if (line.form == Form::heading && starts_file(line)) {
            close();
            open_.heading = last_file_name(line.text);
        } else {
            if (!open_.lines.empty() && !continues(line)) {
                close();
            }
            append(line);
        }
        after_blank_ = false;
    }

    /// A mailer that wraps quoted text leaves the overflow unquoted.
    bool is_rest_of_quoted_line(const PasteLine& line) const {
        return !after_blank_ && !open_.lines.empty() && line.quote_depth < open_.quote_depth &&
               at_ + 1 < lines_.size() && lines_[at_ + 1].quote_depth == open_.quote_depth &&
               could_be_wrapped(lines_[at_ - 1].text, line.text);
    }

    /// Tables and programs draw rulers of their own.
    bool is_part_of_output() const {
        return open_.form == Form::hardware || open_.form == Form::slurm_output || open_.form == Form::output ||
               (open_.form == Form::unknown && !open_.typed.empty() && !shows_file());
    }

    void close_unless_empty() {
        if (!open_.lines.empty()) {
            close();
        }
    }

    /// A command or a heading above a fence is about what is in it. A fence that names a language always opens.
    void cross_fence(const PasteLine& line) {
        static const Pattern names_language(R"([`~] ?\w)");
        const bool fenced = !open_.fenced || names_language.occurs_in(line.text);
        if (open_.fenced || !open_.lines.empty()) {
            close();
        }
        open_.fenced = fenced;
    }

    bool is_typed(const PasteLine& line) const {
        if (!line.prompt) {
            return false;
        }
        const bool in_file = !open_.typed.empty() && open_.typed.front().prompt->style != line.prompt->style;
        const bool in_code = is_code(open_.form) || (in_file && open_.lines.empty() && shows_file());
        if (line.prompt->style == PromptStyle::plain) {
            return true;
        }
        if (line.prompt->style == PromptStyle::hash) {
            return !is_commented_out(*line.prompt) &&
                   (in_code ? !open_.typed.empty() && !in_file : !in_file || after_blank_);
        }
        if (in_file && !after_blank_) {
            return false;
        }
        return !in_code || (line.prompt->command.starts_with("sbatch ") && next_form() == Form::output) ||
               (after_blank_ && !open_.fenced && next_form() >= Form::config && next_form() <= Form::log);
    }

    /// A file's comments give examples of commands, and the file goes on below them.
    bool is_commented_out(const Prompt& prompt) const {
        const Printed printed = printed_by(prompt.command);
        const bool may_print_settings = !printed.file.empty() || printed.kind == DocumentKind::hardware ||
                                        printed.kind == DocumentKind::slurm_output;
        const bool file_goes_on = next_form() == Form::config || next_form() == Form::shell ||
                                  (next_form() == Form::comment && !open_.lines.empty() && !lines_[at_ + 1].prompt);
        return file_goes_on && !may_print_settings;
    }

    bool shows_file() const {
        return !open_.typed.empty() && !printed_by(open_.typed.front().prompt->command).file.empty();
    }

    Form next_form() const { return at_ + 1 < lines_.size() ? lines_[at_ + 1].form : Form::blank; }

    /// Elsewhere a file's name is a comment, or a line of a listing.
    bool starts_file(const PasteLine& line) const {
        const std::string_view text = trim(line.text);
        if (text.starts_with("==>")) {
            return true;
        }
        if (!open_.typed.empty() && !after_blank_ && open_.typed.front().prompt->command.starts_with("ls ") &&
            !text.ends_with(':')) {
            return false;
        }
        if (text.starts_with('#')) {
            return open_.typed.empty() && (!is_code(open_.form) || (after_blank_ && text.ends_with(".conf")));
        }
        const bool is_bare = text == last_file_name(text) || text.starts_with('/');
        return !is_bare || after_blank_ || (open_.typed.empty() && !is_code(open_.form) && open_.form != Form::system);
    }

    void start_command() {
        close();
        const std::size_t first = at_;
        while (at_ + 1 < lines_.size() && goes_on_in(lines_[at_], lines_[at_ + 1])) {
            ++at_;
        }
        open_.typed = lines_.subspan(first, at_ + 1 - first);
    }

    static bool goes_on_in(const PasteLine& line, const PasteLine& next) {
        if (trim(line.text).ends_with('\\')) {
            return true;
        }
        if ((next.form != Form::unknown && next.form != Form::shell) || !could_be_wrapped(line.text, next.text)) {
            return false;
        }
        static const Pattern lacks_program(R"((?:srun|sbatch|salloc) (?:.* )?-[^\s]+\s*$)");
        static const Pattern option(R"(^\s*--?[A-Za-z][\w-]*(?:$|[ =]))");
        static const Pattern another_job(R"(^\s*(?:srun|sbatch|salloc) )");
        return option.occurs_in(next.text) || (lacks_program.occurs_in(line.text) && !another_job.occurs_in(next.text));
    }

    bool continues(const PasteLine& line) const {
        const PasteLine& last = open_.lines.back();
        if (open_.form == Form::prose) {
            return !after_blank_ && (line.form == Form::prose || line.form == Form::unknown ||
                                     (could_be_wrapped(last.text, line.text) && is_mid_sentence(last, line)));
        }
        if (is_shebang(line)) {
            return is_code(open_.form) && contains(last.text, "<<");
        }
        if (line.form == Form::prose) {
            return takes_sentence(last, line);
        }
        if (line.form < Form::config) {
            return !after_blank_ || open_.fenced || line.form != Form::unknown || is_code(open_.form) ||
                   !open_.typed.empty() || open_.form == Form::hardware ||
                   (open_.form == Form::output && has_known_message(line.text));
        }
        return open_.form == Form::unknown || line.form == open_.form || takes_other_form(last, line);
    }

    static bool is_mid_sentence(const PasteLine& last, const PasteLine& line) {
        return is_letter(trim(last.text).back()) && line.form != Form::log && !is_shebang(line) && !is_directive(line);
    }

    /// Programs print sentences, and a wrapped message or comment ends in one.
    bool takes_sentence(const PasteLine& last, const PasteLine& line) const {
        const bool introduces = trim(line.text).ends_with(':') && !last_file_name(line.text).empty();
        if (introduces || (is_personal(line.text) && !is_code(open_.form)) || (after_blank_ && !open_.fenced)) {
            return false;
        }
        if (is_code(open_.form)) {
            return open_.fenced || !is_personal(line.text) || is_space(line.text.front());
        }
        const bool is_wrapped = could_be_wrapped(last.text, line.text);
        if (open_.form == Form::config) {
            return last.form == Form::comment && is_wrapped;
        }
        return open_.fenced || !open_.typed.empty() || (open_.form != Form::slurm_output && is_wrapped) ||
               open_.form == Form::hardware;
    }

    bool takes_other_form(const PasteLine& last, const PasteLine& line) const {
        const bool is_one_text = !open_.typed.empty() || open_.fenced;
        if (after_blank_) {
            return (is_one_text && fits_in(open_.form, line)) ||
                   (is_code(open_.form) && is_code(line.form) && is_space(line.text.front()));
        }
        // A daemon's record of a GPU, or of the CPUs, wraps into lines that look like settings.
        const bool is_wrapped_log = open_.form == Form::log && could_be_wrapped(last.text, line.text) &&
                                    !trim(line.text).starts_with("NodeName=") && !contains(line.text, ": error: ");
        return fits_in(open_.form, line) || is_wrapped_log ||
               (!open_.typed.empty() && open_.form != Form::config && !is_code(open_.form));
    }

    void append(const PasteLine& line) {
        const PasteLine* const first = open_.lines.empty() ? &line : open_.lines.data();
        // No job prints its own script, so that is shown after the command and not by it.
        if (first == &line && (is_shebang(line) || is_directive(line)) && !open_.typed.empty() &&
            printed_by(open_.typed.front().prompt->command).kind == DocumentKind::output) {
            detach_announcement();
        }
        open_.lines = {first, &line + 1};
        const bool is_announced = open_.fenced || (!open_.typed.empty() && !after_blank_);
        if (open_.form != Form::unknown) {
            return;
        }
        if (line.form >= Form::config) {
            open_.form = is_shebang(line) && contains(line.text, "python") ? Form::python : line.form;
        } else if (first == &line && is_remark(line, is_announced)) {
            detach_announcement();
            open_.form = Form::prose;
        } else if (line.form == Form::unknown && !is_announced && open_.typed.empty() && open_.heading.empty()) {
            open_.form = Form::prose;
        }
    }

    /// Whether the first line under a command, a heading or a fence is not yet the text that they announce.
    bool is_remark(const PasteLine& line, bool is_announced) const {
        static const Pattern few_words(R"(^[A-Za-z][a-z ,]*:?$)");
        if (line.form == Form::prose) {
            return !is_announced || is_personal(line.text);
        }
        return !is_announced && !open_.typed.empty() && few_words.occurs_in(line.text);
    }

    /// A command that prose follows printed nothing.
    void detach_announcement() {
        if (!open_.typed.empty()) {
            blocks_.push_back({.typed = open_.typed, .quote_depth = open_.quote_depth, .fenced = open_.fenced});
        }
        open_.typed = {};
        open_.heading = {};
    }

    void close() {
        // Markdown's headings look like comments.
        const bool is_announced = open_.fenced || !open_.typed.empty() || !open_.heading.empty();
        open_.form = open_.form == Form::unknown && !is_announced ? Form::prose : open_.form;
        if (!open_.lines.empty() || !open_.typed.empty()) {
            blocks_.push_back(open_);
        }
        open_ = {.quote_depth = open_.quote_depth, .fenced = open_.fenced};
    }

    std::span<const PasteLine> lines_;
    std::size_t at_ = 0;
    bool after_blank_ = false;
    Block open_;
    std::vector<Block> blocks_;
};

}  // namespace

std::vector<Block> split_into_blocks(std::span<const PasteLine> lines) {
    return BlockSplitter(lines).split();
}

bool could_be_wrapped(std::string_view line, std::string_view next, std::size_t width) {
    // Mailers wrap at 66 to 80 columns, the marks of quoting included.
    constexpr std::size_t narrowest = 60;
    next = trim(next);
    return !next.empty() && line.size() + 1 + std::min(next.find(' '), next.size()) > std::max(narrowest, width);
}

}  // namespace gresly
