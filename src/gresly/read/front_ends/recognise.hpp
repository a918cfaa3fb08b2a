#pragma once

#include <cstdint>
#include <string_view>

namespace gresly {

/// Whether the text is what Open OnDemand, Dask or submitit builds a job from. The name may be empty.
/// A log with Open OnDemand's `execve` lines is not: it is output, and is searched for them as such.
bool looks_like_front_end(std::string_view text, std::string_view name);

enum class Workflow : std::uint8_t { none, parsl, hydra, snakemake, nextflow };

/// Which of these front ends a text is for.
Workflow workflow_of(std::string_view text);

}  // namespace gresly
