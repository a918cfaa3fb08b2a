#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/symptom.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// What the messages in a log, a job's output or a sentence say, in order of first appearance. Repeats are
/// folded, and what a daemon said before its latest start-up is left out.
std::vector<Symptom> read_symptoms(SourceView text);

/// What one bare message says. It may be in any case, or cut short. The result has no span.
std::optional<Symptom> symptom_of_message(std::string_view message);

/// Whether a text holds a message that gresly knows, any other error about GPUs, or a job's refusal.
bool has_known_message(std::string_view text);

/// Every line that gives a symptom only together with other lines has one of these.
std::span<const std::string_view> context_words();

}  // namespace gresly
