#pragma once

#include "gresly/model/request.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gresly {

/// The shape in which the evidence holds a job.
enum class SubmissionForm : std::uint8_t {
    /// A batch script that no command in the evidence submits.
    script,
    /// An sbatch, srun or salloc command, with the script that it names if that is at hand.
    command,
    /// What `scontrol show job` says of it.
    job_record,
    /// The portal's log or its job_script_options.json, which only repeat what the user wrote elsewhere.
    open_ondemand_record,
    open_ondemand,
    dask,
    submitit,
};

/// What the evidence shows Slurm to have said at submission.
enum class SubmitResult : std::uint8_t { unknown, accepted, refused };

/// An item of a list, or a key with its value, in a front end's file.
struct FrontEndEntry {
    /// The text that becomes options.
    Span at;
    /// With its quotes and its comma, or its whole lines: what goes when it is removed.
    Span whole;
};

/// One job, as it was or would be handed to Slurm.
struct Submission {
    SubmissionForm form = SubmissionForm::script;
    /// The command, the call, the record or the script's first line.
    Span at;
    Request request;
    /// The submitter's variables, as far as they are known.
    Environment environment;
    /// The batch script, or the text of --wrap as a source of its own. None if it is not in the evidence.
    SourceId script = SourceId::none;
    /// There may be more options than `request` has, so nothing follows from the lack of one.
    bool partial = false;
    /// A front end computes its GPU counts, and `request` has 1 for each.
    bool guesses_counts = false;
    /// It went through a terminal, a mail or a forum, so its bytes may not be the file's.
    bool pasted = false;
    /// Where it was submitted. Empty: unknown.
    std::string host;
    SubmitResult result = SubmitResult::unknown;
    /// What the command printed, or the record itself.
    std::vector<Span> output;
    std::vector<FrontEndEntry> entries;

    [[nodiscard]] bool is_from_front_end() const { return form >= SubmissionForm::open_ondemand_record; }
    /// Editing its text would change no job.
    [[nodiscard]] bool is_record() const {
        return form == SubmissionForm::job_record || form == SubmissionForm::open_ondemand_record;
    }
};

}  // namespace gresly
