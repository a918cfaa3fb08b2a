#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/model/symptom.hpp"

#include <optional>
#include <span>

namespace gresly {

/// The most GPUs on a node that any job of the evidence asks for. Nothing if there is no job, or one cannot be told.
std::optional<int> most_gpus_asked(std::span<const Submission> jobs);

/// What the listings of GPUs that jobs printed show, held against what the jobs asked for.
struct JobListings {
    /// A GPU past those that a job of one task asked for, or that an ssh login beside a job lists.
    std::optional<Symptom> foreign_gpu;
    /// A job outside a container lists its own GPUs and no others.
    bool shows_confinement = false;
    /// A row of nvidia-smi's process table, if it shows several copies of one program, all on one GPU, beside a job
    /// that asks for more.
    Span crowded_gpu;
    /// The one GPU at work, in a listing of as many as a job asks for.
    Span only_busy_gpu;
};

JobListings read_job_listings(const Inputs& inputs, std::span<const Submission> jobs);

}  // namespace gresly
