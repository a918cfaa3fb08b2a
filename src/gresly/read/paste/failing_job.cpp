#include "gresly/read/paste/failing_job.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/paste/mentions.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>
#include <optional>
#include <string>

namespace gresly {
namespace {

constexpr std::string_view directive_mark = "#SBATCH";

/// A change to a job, as a sentence or a few directives tell it.
struct ToldChange {
    std::vector<WholeLine> options;
    std::string sentence;
    std::size_t part = 0;
};

bool is_directive_line(const WholeLine& line) {
    return line.front().starts_with(directive_mark);
}

/// "gres" for both "--gres=gpu:1" and "--gres gpu:1".
std::string_view option_name(std::string_view word) {
    return word.substr(0, word.starts_with("--") ? word.find('=') : 2);
}

std::string spelling_of(const WholeLine& line) {
    return replace_all(text_of(line), "=", " ") + " ";
}

WholeLine words_of(const WholeLine& line) {
    WholeLine words;
    for (const std::string_view piece : line) {
        std::ranges::copy(split_words(piece), std::back_inserter(words));
    }
    return words;
}

bool shows_option(const Part& job, const WholeLine& option) {
    return std::ranges::any_of(job.lines, [&](const WholeLine& line) {
        const bool is_comment = line.front().starts_with('#') && !is_directive_line(line);
        return !is_comment && contains(spelling_of(line), spelling_of(option));
    });
}

bool takes_options(const WholeLine& line, bool of_step) {
    static const Pattern command(R"(^\s*(?:srun|sbatch|salloc)\b)");
    return of_step ? command.occurs_in(line.front()) : is_directive_line(line);
}

/// Returns whether the option stood in a command.
bool remove_option(Part& job, std::string_view name) {
    bool in_command = false;
    for (WholeLine& line : job.lines) {
        WholeLine words = words_of(line);
        const auto found = std::ranges::find(words, name, option_name);
        if (found == words.end() || (!takes_options(line, true) && !takes_options(line, false))) {
            continue;
        }
        const bool has_value_apart =
            *found == name && std::next(found) != words.end() &&
            (name.size() == 2 || std::next(found)->find_first_of("0123456789") != std::string_view::npos);
        words.erase(found, std::next(found, has_value_apart ? 2 : 1));
        in_command = in_command || !is_directive_line(line);
        line = std::move(words);
    }
    std::erase_if(job.lines, [](const WholeLine& line) { return line.size() == 1 && line.front() == directive_mark; });
    return in_command;
}

void add_option(Part& job, const WholeLine& option, bool to_command) {
    const auto is_place = [&](const WholeLine& line) { return takes_options(line, to_command); };
    const auto last = std::find_if(job.lines.rbegin(), job.lines.rend(), is_place);
    if (to_command && last != job.lines.rend()) {
        *last = words_of(*last);
        last->insert(std::next(last->begin()), option.begin(), option.end());
        return;
    }
    WholeLine directive{directive_mark};
    directive.insert(directive.end(), option.begin(), option.end());
    const bool has_shebang = !job.lines.empty() && job.lines.front().front().starts_with("#!");
    job.lines.insert(last == job.lines.rend() ? job.lines.begin() + (has_shebang ? 1 : 0) : last.base(), directive);
}

void apply(const ToldChange& change, Part& job) {
    static const Pattern replaces(R"((?i)\b(?:replac|chang|instead|swap|switch|remov|drop|delet|without|rather than))");
    bool to_command = job.is(DocumentKind::command) || contains(change.sentence, "srun");
    std::vector<WholeLine> added;
    for (const WholeLine& option : change.options) {
        if (!shows_option(job, option)) {
            added.push_back(option);
        } else if (replaces.occurs_in(change.sentence)) {
            to_command = remove_option(job, option_name(option.front())) || to_command;
        }
    }
    for (const WholeLine& option : added) {
        // Two --gres of different resources are the user's own mistake, and stay.
        const bool overrides = !contains_ignoring_case(change.sentence, "add") && !contains(change.sentence, "srun");
        const bool was_in_command = overrides && remove_option(job, option_name(option.front()));
        add_option(job, option, to_command || was_in_command);
    }
    job.lead_in = change.sentence;
}

std::optional<ToldChange> change_told_in(const Part& part, std::size_t index) {
    static const Pattern changes(
        R"((?i)\b(?:add|append|replac|chang|instead|swap|switch|remov|drop|uncomment|as soon as|)"
        R"((?:if|when|once) (?:I|we)\b|but with\b|(?:except|difference|extra)\b))");
    static const Pattern advises(R"((?i)^try\b|\byou\b|\btried\b|\bshould\b)");
    const auto tells_change = [&](const std::string& sentence) {
        return changes.occurs_in(sentence) && !advises.occurs_in(sentence) && claim_of(sentence) != Claim::works;
    };
    if (part.is(DocumentKind::script) && std::ranges::all_of(part.lines, is_directive_line) &&
        tells_change(part.lead_in)) {
        ToldChange change{.sentence = part.lead_in, .part = index};
        for (const WholeLine& line : part.lines) {
            std::ranges::move(options_in(line.front()), std::back_inserter(change.options));
        }
        return change;
    }
    for (const std::string_view sentence : part.is(DocumentKind::prose) ? sentences_of(part) : WholeLine()) {
        ToldChange change{options_in(sentence), replace_all(sentence, "\n", " "), index};
        if (!change.options.empty() && tells_change(change.sentence)) {
            return change;
        }
    }
    return std::nullopt;
}

/// The job must be said to work, or the change to fail: otherwise the job as shown may be the one that fails.
void change_the_working_job(std::vector<Part>& parts, const ToldChange& change) {
    constexpr std::size_t most_options = 8;
    std::vector<Part*> jobs;
    for (Part& part : parts) {
        if (is_job(part) && &part != &parts[change.part] && part.quote_depth == parts[change.part].quote_depth) {
            jobs.push_back(&part);
        }
    }
    const auto shows_result = [&](const Part* job) {
        return claim_of(job->lead_in) == Claim::fails ||
               (jobs.size() > 1 && std::ranges::all_of(change.options, [&](const WholeLine& option) {
                    return shows_option(*job, option);
                }));
    };
    if (jobs.empty() || change.options.size() > most_options || std::ranges::any_of(jobs, shows_result)) {
        return;
    }
    const auto script = std::ranges::find_if(jobs, [](const Part* job) { return job->is(DocumentKind::script); });
    Part& job = script == jobs.end() ? *jobs.front() : **script;
    const bool printed_its_own_result = &job != &parts.back() && std::next(&job)->is_printed;
    if (claim_of(job.lead_in) != Claim::works && claim_of(change.sentence) != Claim::fails &&
        !change.sentence.ends_with(':')) {
        return;
    }
    Part changed = job;
    apply(change, changed);
    if (parts[change.part].is(DocumentKind::script)) {
        parts[change.part].lines.clear();
    }
    if (printed_its_own_result) {
        parts.insert(parts.begin() + static_cast<std::ptrdiff_t>(change.part), std::move(changed));
    } else {
        job = std::move(changed);
    }
}

/// The first sentence that names an option for GPUs stands for the job.
void add_job_of_named_options(std::vector<Part>& parts) {
    static const Pattern for_gpus(R"(^(?:--gres[= ]gpu|(?:--gpus[\w-]*|-G)[= ]?\S*\d))");
    for (auto part = parts.begin(); part != parts.end(); ++part) {
        for (const std::string_view sentence : part->is(DocumentKind::prose) ? sentences_of(*part) : WholeLine()) {
            const std::vector<WholeLine> options = options_in(sentence);
            const bool asks =
                std::ranges::any_of(options, [](const WholeLine& each) { return for_gpus.occurs_in(text_of(each)); });
            if (!asks || is_hypothetical(sentence) || claim_of(sentence) == Claim::works || sentence.ends_with('?') ||
                contains(sentence, " or ") || contains(sentence, "docker ")) {
                continue;
            }
            Part job{.document = {.kind = DocumentKind::script, .extent = Extent::excerpt, .pasted = true},
                     .quote_depth = part->quote_depth,
                     .is_from_sentence = true};
            for (const WholeLine& option : options) {
                add_option(job, option, false);
            }
            parts.insert(part, std::move(job));
            return;
        }
    }
}

}  // namespace

bool is_job(const Part& part) {
    if (part.is(DocumentKind::command)) {
        return takes_options(part.lines.front(), true) && contains(part.text(), " -") &&
               !contains(part.text(), " -V") && !contains(part.text(), "--version");
    }
    return part.is(DocumentKind::script) && std::ranges::any_of(part.lines, is_directive_line);
}

void rebuild_failing_job(std::vector<Part>& parts) {
    const auto shows_job = [](const Part& part) { return is_job(part) || part.is(DocumentKind::front_end); };
    if (std::ranges::none_of(parts, shows_job)) {
        add_job_of_named_options(parts);
        return;
    }
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (const std::optional<ToldChange> change = change_told_in(parts[index], index)) {
            change_the_working_job(parts, *change);
            break;
        }
    }
    std::erase_if(parts, [](const Part& part) { return part.lines.empty(); });
}

}  // namespace gresly
