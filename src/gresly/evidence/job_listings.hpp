#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <optional>
#include <span>

namespace gresly {

/// The most GPUs on a node that any job of the evidence asks for. Nothing if there is no job, or one cannot be told.
std::optional<int> most_gpus_asked(std::span<const Submission> jobs);

/// The first GPU past that many in a listing of the document. Nowhere if it lists no more.
Span listing_of_more(const Inputs& inputs, const Document& document, int asked);

/// A GPU past those that it asked for, in what a job of one task printed. Nowhere if there is none.
Span foreign_gpu_listed_by_job(const Inputs& inputs);

/// A row of nvidia-smi's process table, if it shows several copies of one program, all on one GPU, beside a job that
/// asks for more. Nowhere otherwise.
Span processes_crowding_one_gpu(const Inputs& inputs);

/// The one GPU at work, in a listing of as many as a job asks for. Nowhere if there is no such listing.
Span only_busy_gpu(const Inputs& inputs);

}  // namespace gresly
