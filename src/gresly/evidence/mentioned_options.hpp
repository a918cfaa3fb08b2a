#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <optional>
#include <span>
#include <vector>

namespace gresly {

/// Jobs that a person's sentences suggest: each of `jobs` with one option that the prose names, and then those options
/// by themselves. They are guesses, to be held against a message.
std::vector<Submission> with_mentioned_options(const Inputs& inputs, std::span<const Submission> jobs);

/// How many GPUs a sentence says that each node has.
std::optional<Located<int>> mentioned_gpus_per_node(const Inputs& inputs);

}  // namespace gresly
