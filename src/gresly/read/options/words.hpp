#pragma once

#include "gresly/model/request.hpp"

#include <cstddef>
#include <span>

namespace gresly {

/// Reads options as getopt does, into `request`, up to the first word that is none or the first fault.
/// Returns how many words it took.
std::size_t read_option_words(std::span<const Argument> words, Origin origin, Request& request);

/// The options that some words would set for sbatch, were they read.
std::vector<GivenOption> options_among(std::span<const Argument> words, Origin origin);

}  // namespace gresly
