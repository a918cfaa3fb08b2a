#pragma once

#include "gresly/model/fact.hpp"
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
    parsl,
    snakemake,
    nextflow,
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
    /// A front end computes whole options, which `request` lacks.
    bool computes_options = false;
    /// It went through a terminal, a mail or a forum, so its bytes may not be the file's.
    bool pasted = false;
    SubmitResult result = SubmitResult::unknown;
    /// Where it was submitted. Empty: unknown.
    std::string host;

    /// What the command printed, or the record itself.
    std::vector<Span> output;
    std::vector<FrontEndEntry> entries;
    /// Its place among the jobs of the evidence, by which symptoms and findings are tied to it.
    int number = 0;
    /// Slurm's id. Empty: unknown.
    std::string id;

    /// The nodes that the record of its script shows it to have had.
    Fact<std::vector<std::string>> ran_on;
    /// `script` holds the commands that were typed in the job's shell, and these are what they printed.
    bool is_session = false;
    std::vector<SourceId> session_output;
    /// "<-- fails" stands beside its command.
    bool is_said_to_fail = false;
    /// It is only some options that a sentence names.
    bool is_told_in_words = false;
    /// It is the record of a pending job whose script is at hand, and tells only why it waits.
    bool repeats_script = false;
    /// A setting of a front end that asks for GPUs, and that it does not pass on to Slurm.
    Span unheeded_gpu_setting;
    /// The request of the job in whose shell it was typed.
    std::optional<Request> enclosing;
    /// A command by which a shell or srun ran the script, in place of sbatch.
    Span run_without_sbatch;

    [[nodiscard]] bool is_from_front_end() const { return form >= SubmissionForm::open_ondemand_record; }
    /// Editing its text would change no job.
    [[nodiscard]] bool is_record() const {
        return form == SubmissionForm::job_record || form == SubmissionForm::open_ondemand_record;
    }
};

}  // namespace gresly
