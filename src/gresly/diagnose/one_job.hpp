#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/model/slurm_state.hpp"

namespace gresly {

/// Keeps what bears on the job: faults in its record, script and output, and those of the nodes that it waits for or
/// failed on. If nothing does, says what Slurm's state and reason mean.
void narrow_to_job(Diagnosis& diagnosis, const ReportedJob& job, const Inputs& inputs);

/// A running cluster's logs hold every user's mistakes. Those that no fault of the cluster explains are not asked
/// about.
void leave_out_logged_jobs(Diagnosis& diagnosis);

}  // namespace gresly
