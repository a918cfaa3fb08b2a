#pragma once

#include "gresly/catalogue/rule_id.hpp"
#include "gresly/model/symptom.hpp"

#include <string_view>

namespace gresly {

/// A message that has one cause, whatever the files that are not at hand hold.
struct SingleCause {
    SymptomKind symptom;
    /// If not empty, the symptom's subject must be this, in any case.
    std::string_view subject;
    RuleId rule;
    std::string_view fix;
    /// The options of which one is at fault, separated by spaces. A job that is shown must have one.
    std::string_view options;
    /// What follows from it, in place of the symptom's meaning.
    std::string_view meaning;
};

/// Null if the message has several causes.
const SingleCause* single_cause_of(const Symptom& symptom);

/// What else Slurm says when this has gone wrong.
std::vector<SymptomKind> aftermath_of(SymptomKind kind);

}  // namespace gresly
