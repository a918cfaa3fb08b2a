#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/read/front_ends/data.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// Gathers the arguments that a front end would give sbatch, each pointing at the user's own text.
class JobWords {
public:
    JobWords(const SourceSet& sources, SubmissionForm form, Span at);

    /// An option whose value is a member of a map or a call. A null adds nothing. `value` replaces its text.
    void add_member(std::string_view option, const Datum& member, std::string_view value = {});
    /// The same for one that the front end cannot do without, so that no fix removes it.
    void add_required(std::string_view option, const Datum& member, std::string_view value = {});
    /// One that the front end adds by itself.
    void add_default(std::string_view option, std::string_view value);
    /// Each item of a list as one word.
    void add_words(const Datum& list);
    /// Each item of a list as the rest of an #SBATCH line.
    void add_directives(const Datum& list);
    /// One text as the rest of an #SBATCH line, or as several whole such lines.
    void add_option_text(const Datum& text);
    void note_unknown_options() { job_.partial = true; }

    [[nodiscard]] Submission finish() &&;

private:
    void add_word(std::string_view text, Span at);
    void add_entry(Span at, Span outer);
    [[nodiscard]] const std::vector<Datum>& items_of(const Datum& list);

    const SourceSet& sources_;
    Submission job_;
    std::vector<Argument> words_;
};

}  // namespace gresly
