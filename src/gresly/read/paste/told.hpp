#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/symptom.hpp"

#include <vector>

namespace gresly {

/// The messages that a paragraph quotes, and the few faults that people tell because nothing prints them.
std::vector<Symptom> read_told_symptoms(SourceView prose);

}  // namespace gresly
