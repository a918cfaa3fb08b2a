#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <span>
#include <vector>

namespace gresly {

/// Jobs that a person's sentences suggest: each of `jobs` with one option that the prose names, and then those options
/// by themselves. They are guesses, to be held against a message.
std::vector<Submission> with_mentioned_options(const Inputs& inputs, std::span<const Submission> jobs);

}  // namespace gresly
