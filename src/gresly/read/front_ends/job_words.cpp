#include "gresly/read/front_ends/job_words.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/options/header.hpp"
#include "gresly/read/options/request.hpp"
#include "gresly/read/options/table.hpp"

namespace gresly {
namespace {

constexpr std::size_t most_job_words = 1000;

bool awaits_value(const std::vector<Argument>& words) {
    return !words.empty() && words.back().text.starts_with('-') && !contains(words.back().text, "=");
}

bool ends_in_bare_foreign_option(const Request& request) {
    return !request.settings.empty() && request.settings.back().option == Option::foreign &&
           request.settings.back().value.text.empty();
}

/// Whether a GPU option is known but for its count, so that its type can still be checked.
bool lacks_only_count(const GivenOption& setting, const SourceSet& sources) {
    static const Pattern field_after_hole(R"((?:%>|\})[^:]*:)");
    const std::string& known = setting.value.text;
    const bool has_name = setting.option == Option::gres && known.starts_with("gpu:") && known.ends_with(':');
    const bool is_count = setting.name.starts_with("gpus") && (known.empty() || known.ends_with(':'));
    return (has_name || is_count) && !field_after_hole.occurs_in(sources.text(setting.value.at));
}

}  // namespace

JobWords::JobWords(const SourceSet& sources, SubmissionForm form, Span at)
    : sources_(sources), job_{.form = form, .at = at} {}

void JobWords::add_word(std::string_view text, Span at) {
    const std::size_t hole = text.find(Datum::hole);
    if (words_.size() >= most_job_words || (hole == 0 && !awaits_value(words_))) {
        job_.partial = true;
    } else {
        words_.push_back({std::string(text.substr(0, hole)), at, hole == std::string_view::npos});
    }
}

void JobWords::add_entry(Span at, Span outer) {
    if (job_.entries.size() >= most_job_words) {
        return;
    }
    static const Pattern separator(R"(^[ \t]*,[ \t]*)");
    const std::string_view text = sources_.content(outer.source);
    const auto comma = separator.find(text.substr(outer.end));
    Span whole{outer.source, outer.begin, outer.end + static_cast<std::uint32_t>(comma ? comma->front().size() : 0)};
    const Span line = sources_.line_of(whole);
    const std::string_view before = trim(text.substr(line.begin, whole.begin - line.begin));
    const std::size_t line_end = std::min(text.find('\n', whole.end), text.size() - 1) + 1;
    const std::string_view after = trim(text.substr(whole.end, line_end - whole.end));
    if ((before.empty() || before == "-") && (after.empty() || after.starts_with('#'))) {
        whole = {outer.source, line.begin, static_cast<std::uint32_t>(line_end)};
    }
    job_.entries.push_back({at, whole});
}

void JobWords::add_required(std::string_view option, const Datum& member, std::string_view value) {
    if (member.kind != Datum::Kind::text || equal_ignoring_case(member.text, "false")) {
        return;
    }
    // A value that comes from a variable stands elsewhere than its key.
    const bool is_beside_key = member.key_at.source == member.outer.source && member.key_at.end <= member.outer.begin;
    const Span key_at = is_beside_key ? member.key_at : member.outer;
    const std::string name = "--" + std::string(option);
    const OptionSpec* const spec = option_named(SlurmCommand::sbatch, option);
    value = value.empty() ? std::string_view(member.text) : value;
    if (equal_ignoring_case(member.text, "true")) {
        add_word(name, key_at.through(member.outer));
    } else if (spec == nullptr || spec->arity != Arity::required) {
        add_word(name + "=" + std::string(value), key_at.through(member.outer));
    } else {
        add_word(name, key_at);
        add_word(value, member.outer);
    }
}

void JobWords::add_member(std::string_view option, const Datum& member, std::string_view value) {
    add_required(option, member, value);
    if (member.kind == Datum::Kind::text && member.key_at.has_text() && member.key_at.end <= member.outer.begin) {
        add_entry(member.key_at.through(member.outer), member.key_at.through(member.outer));
    }
}

void JobWords::add_default(std::string_view option, std::string_view value) {
    add_word("--" + std::string(option) + "=" + std::string(value), job_.at);
}

const std::vector<Datum>& JobWords::items_of(const Datum& list) {
    job_.partial = job_.partial || list.is_computed();
    return list.items;
}

void JobWords::add_words(const Datum& list) {
    for (const Datum& item : items_of(list)) {
        if (item.kind == Datum::Kind::text) {
            add_word(item.text, item.at);
            add_entry(item.at, item.outer);
        }
    }
}

void JobWords::add_directives(const Datum& list) {
    for (const Datum& item : items_of(list)) {
        const bool is_verbatim = sources_.text(item.at) == item.text;
        SourceView value;
        value.text = item.text;
        for (const Argument& word : directive_words(value)) {
            const Span written{item.at.source, item.at.begin + word.at.begin, item.at.begin + word.at.end};
            add_word(word.text, is_verbatim ? written : item.at);
        }
        if (item.kind == Datum::Kind::text) {
            add_entry(item.at, item.outer);
        }
    }
}

void JobWords::add_option_text(const Datum& text) {
    const std::string_view written = sources_.text(text.at);
    for (const std::string_view line : split_lines(text.text)) {
        SourceView value;
        value.text = without_prefix(trim(line), "#SBATCH");
        for (const Argument& word : directive_words(value)) {
            const std::size_t begin = written.find(word.text);
            add_word(word.text, begin == std::string_view::npos
                                    ? text.at
                                    : sources_.span_of(text.at.source, written.substr(begin, word.text.size())));
        }
    }
}

Submission JobWords::finish() && {
    Request& request = job_.request = read_request(SlurmCommand::sbatch, words_);
    // The script comes from the front end, so a word that is no option is a mistake, or the value of a site's own.
    if (!request.operands.empty() && ends_in_bare_foreign_option(request)) {
        job_.partial = true;
    } else if (!request.fault && !request.operands.empty() && request.operands.front().known) {
        const Argument& stray = request.operands.front();
        request.fault = OptionFault{.kind = OptionFault::Kind::stray_word, .at = stray.at, .word = stray.text};
    }
    request.operands.clear();
    request.ignored.clear();
    for (GivenOption& setting : request.settings) {
        if (!setting.value.known && lacks_only_count(setting, sources_)) {
            setting.value = {setting.value.text + "1", setting.value.at.after()};
            job_.guesses_counts = true;
        }
    }
    const auto dropped =
        std::erase_if(request.settings, [](const GivenOption& setting) { return !setting.value.known; });
    job_.partial = job_.partial || job_.guesses_counts || dropped > 0 || request.unknown_options.has_value();
    job_.computes_options = job_.partial;
    request.unknown_options.reset();
    return std::move(job_);
}

}  // namespace gresly
