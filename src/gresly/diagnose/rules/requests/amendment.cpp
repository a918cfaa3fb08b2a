#include "gresly/diagnose/rules/requests/amendment.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

std::string as_shell_word(const GivenOption& setting) {
    return setting.value.text.empty() ? setting.spelling()
                                      : "--" + setting.name + "=" + shell_quoted(setting.value.text);
}

/// What stands before an option's value, such as "-n " or "--part=". Nothing unless it is written out plainly.
std::optional<std::string_view> written_name(const GivenOption& setting, const SourceSet& sources) {
    const std::string_view text =
        setting.origin != Origin::variable && setting.at.has_text() ? sources.text(setting.at) : "";
    const bool is_plain =
        text.starts_with('-') && text.find_first_of("\"'$,\\\n") >= text.size() - setting.value.text.size();
    if (!setting.value.known || !text.ends_with(setting.value.text) || text == setting.value.text || !is_plain) {
        return std::nullopt;
    }
    return text.substr(0, text.size() - setting.value.text.size());
}

std::string summary_of(const OptionChange& change, const Submission& submission, const SourceSet& sources) {
    if (!change.from) {
        return "add " + as_shell_word(*change.to);
    }
    if (change.to) {
        const bool keeps_name = change.from->name == change.to->name && !change.from->value.text.empty();
        const std::optional<std::string_view> name = keeps_name ? written_name(*change.from, sources) : std::nullopt;
        return fmt::format("write {} in place of {}",
                           name ? std::string(*name) + shell_quoted(change.to->value.text) : as_shell_word(*change.to),
                           as_written(*change.from, sources));
    }
    if (is_written_by_dask(*change.from, submission)) {
        const bool is_ntasks = change.from->option == Option::ntasks;
        return fmt::format("add \"{}\" to job_directives_skip", is_ntasks ? "-n 1" : "--" + change.from->name + "=");
    }
    return change.from->origin == Origin::variable ? "unset " + change.from->variable
                                                   : "remove " + as_written(*change.from, sources);
}

/// Turns changes into edits of a script, a command line or a front end's file.
class OptionEditor {
public:
    OptionEditor(const Submission& submission, const SourceSet& sources) : submission_(submission), sources_(sources) {}

    bool make(const OptionChange& change) {
        if (submission_.is_record() || (change.from && !change.from->at.has_text())) {
            return false;
        }
        if (!change.from) {
            return add(*change.to);
        }
        return change.to ? replace(*change.from, *change.to) : remove_every(*change.from);
    }

    std::vector<Edit> edits;

private:
    /// Two insertions at one place would conflict.
    void insert(Edit edit) {
        if (const auto earlier = std::ranges::find(edits, edit.at, &Edit::at); earlier != edits.end()) {
            earlier->text += edit.text;
        } else {
            edits.push_back(std::move(edit));
        }
    }

    bool add(const GivenOption& setting) {
        const std::vector<GivenOption>& given = submission_.request.settings;
        const auto directive = std::ranges::find(given.rbegin(), given.rend(), Origin::directive, &GivenOption::origin);
        if (directive != given.rend()) {
            insert(add_line_after(sources_, directive->at, "#SBATCH " + as_shell_word(setting)));
            return true;
        }
        if (submission_.form != SubmissionForm::command) {
            return false;
        }
        const std::string_view command = split_words(sources_.text(submission_.at)).front();
        insert({sources_.span_of(submission_.at.source, command).after(), " " + as_shell_word(setting)});
        return true;
    }

    bool replace(const GivenOption& from, const GivenOption& to) {
        const std::string_view written = sources_.text(from.value.at);
        const std::size_t offset = from.value.text.empty() ? std::string_view::npos : written.rfind(from.value.text);
        if (from.name == to.name && offset != std::string_view::npos && shell_quoted(to.value.text) == to.value.text) {
            const std::string_view value = written.substr(offset, from.value.text.size());
            edits.push_back({sources_.span_of(from.value.at.source, value), to.value.text});
            return true;
        }
        const std::string_view whole = sources_.text(from.at);
        // In a front end's file, only a plain option inside one string can be written over.
        const bool is_plain = whole.starts_with('-') && whole.find_first_of("\"'\n<{") == std::string_view::npos;
        if (from.origin == Origin::variable || (submission_.is_from_front_end() && !is_plain)) {
            return false;
        }
        edits.push_back({from.at, as_shell_word(to)});
        return true;
    }

    /// An earlier option of the same name would take its place.
    bool remove_every(const GivenOption& setting) {
        const auto removed = [&](const Replaced& pair) { return pair.lost.name != setting.name || remove(pair.lost); };
        return remove(setting) && std::ranges::all_of(submission_.request.replaced, removed);
    }

    bool remove(const GivenOption& setting) {
        if (submission_.is_from_front_end()) {
            return remove_entries(setting.at);
        }
        if (setting.origin == Origin::variable) {
            return false;
        }
        const Span line = sources_.line_of(setting.at);
        const std::string_view before = trim(sources_.text(line.before().through(setting.at.before())));
        const std::string_view after =
            line.contains(setting.at) ? trim(sources_.text(setting.at.after().through(line))) : "";
        const bool is_alone = before == "#SBATCH" && (after.empty() || after.starts_with('#'));
        edits.push_back(is_alone ? remove_lines(sources_, setting.at) : remove_word(sources_, setting.at));
        return true;
    }

    bool remove_entries(Span option) {
        const std::size_t earlier = edits.size();
        for (const FrontEndEntry& entry : submission_.entries) {
            if (option.contains(entry.at)) {
                edits.push_back({entry.whole, ""});
            } else if (entry.at.contains(option)) {
                edits.push_back(remove_word(sources_, option));
            }
        }
        return edits.size() > earlier;
    }

    const Submission& submission_;
    const SourceSet& sources_;
};

}  // namespace

bool is_written_by_dask(const GivenOption& setting, const Submission& submission) {
    const auto holds_it = [&](const FrontEndEntry& entry) { return entry.whole.contains(setting.at.before()); };
    return submission.form == SubmissionForm::dask && setting.at.source == submission.at.source &&
           std::ranges::none_of(submission.entries, holds_it);
}

std::string as_written(const GivenOption& setting, const SourceSet& sources) {
    const std::optional<std::string_view> name = written_name(setting, sources);
    return name ? std::string(*name) + setting.value.text : setting.spelling();
}

OptionChange dropping(const GivenOption& setting) {
    return {.from = setting};
}

OptionChange changing(const GivenOption& setting, std::string value) {
    return replacing(setting, setting.name, std::move(value));
}

OptionChange replacing(const GivenOption& setting, std::string_view name, std::string value) {
    GivenOption successor = make_option(name, std::move(value), setting.at);
    successor.origin = setting.origin;
    return {setting, std::move(successor)};
}

OptionChange setting_in(const Request& request, std::string_view name, std::string value) {
    const GivenOption* given = request.find(name);
    return given == nullptr ? OptionChange{.to = make_option(name, std::move(value))}
                            : changing(*given, std::move(value));
}

Request amended(Request request, const Amendment& amendment) {
    for (const OptionChange& change : amendment) {
        if (change.from) {
            std::erase_if(request.settings, [&](const GivenOption& given) { return given.name == change.from->name; });
        }
        if (change.to) {
            request.set(*change.to);
        }
    }
    return request;
}

Amendment followed_by(Amendment first, const Amendment& second) {
    for (const OptionChange& change : second) {
        const auto earlier = std::ranges::find_if(first, [&](const OptionChange& made) {
            return made.to && change.from && made.to->name == change.from->name;
        });
        if (earlier == first.end()) {
            first.push_back(change);
        } else {
            earlier->to = change.to;
        }
    }
    std::erase_if(first, [](const OptionChange& change) {
        return change.from && change.to ? change.from->spelling() == change.to->spelling() : !change.from && !change.to;
    });
    return first;
}

Fix fix_from(const Amendment& amendment, const Submission& submission, const SourceSet& sources) {
    OptionEditor editor(submission, sources);
    std::vector<std::string> steps;
    bool editable = true;
    for (const OptionChange& change : amendment) {
        steps.push_back(summary_of(change, submission, sources));
        editable = editable && editor.make(change);
    }
    return {.summary = listed(steps), .edits = editable ? std::move(editor.edits) : std::vector<Edit>()};
}

}  // namespace gresly
