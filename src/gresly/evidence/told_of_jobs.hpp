#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/read/prose/wording.hpp"

// What the user's own text says around a pasted job.
namespace gresly {

/// By a remark at the end of its command's line.
Claim claim_beside(const SourceSet& sources, const Submission& job);

/// By the line that introduces its command.
Claim claim_above(const SourceSet& sources, const Submission& job);

/// Whether the job is only some options that a sentence names.
bool is_told_in_words(const SourceSet& sources, const Submission& job);

}  // namespace gresly
