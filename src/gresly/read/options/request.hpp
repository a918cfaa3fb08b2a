#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/request.hpp"

#include <span>

// Reading never fails: what Slurm would refuse is left in `Request::fault`.
namespace gresly {

/// A command line, less the command's name, with the variables that the command reads: SBATCH_*, SALLOC_* or, for
/// srun, SLURM_*. Pass srun the job's environment, since that is how a step inherits the job's options.
Request read_request(SlurmCommand command, std::span<const Argument> words, const Environment& environment = {});

/// As `read_request` for sbatch, over the directives of the script. Call that first to learn the script's name.
Request read_batch_request(SourceView script, std::span<const Argument> words, const Environment& environment = {});

/// One setting by its full long name, as a front end or a suggestion would give it.
GivenOption make_option(std::string_view name, std::string value, Span at = {});

}  // namespace gresly
