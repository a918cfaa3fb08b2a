#pragma once

#include "gresly/base/source.hpp"
#include "gresly/read/slurm_output/command.hpp"
#include "gresly/read/slurm_output/record.hpp"

// Each adds the records that it finds in its own format, and ignores all other text.
namespace gresly {

/// `scontrol show node|partition|job`.
void read_scontrol_records(SourceView source, const ShowCommand& command, ReportedRecords& records);
/// `scontrol show config`.
void read_scontrol_settings(SourceView source, const ShowCommand& command, ReportedRecords& records);
/// sinfo, squeue and sacct.
void read_slurm_tables(SourceView source, const ShowCommand& command, ReportedRecords& records);
/// --json of any of them, and slurmrestd's replies.
void read_slurm_json(SourceView source, ReportedRecords& records);

}  // namespace gresly
