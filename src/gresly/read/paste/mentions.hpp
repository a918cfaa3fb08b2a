#pragma once

#include "gresly/read/paste/parts.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// The sentences of a paragraph, as views into the paste.
std::vector<std::string_view> sentences_of(const Part& prose);

/// The options of sbatch or srun that a sentence names, each with its value.
std::vector<WholeLine> options_in(std::string_view sentence);

/// Adds the settings and Slurm commands that stand inside sentences, where no block shows them.
void add_mentions(std::vector<Part>& parts);

}  // namespace gresly
