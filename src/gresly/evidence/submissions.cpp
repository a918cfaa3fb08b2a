#include "gresly/evidence/submissions.hpp"

#include "gresly/base/text.hpp"
#include "gresly/evidence/batch_script.hpp"
#include "gresly/evidence/front_end_jobs.hpp"
#include "gresly/evidence/job_records.hpp"
#include "gresly/evidence/typed_jobs.hpp"

#include <algorithm>
#include <set>

namespace gresly {
namespace {

void add_unsubmitted_scripts(const Inputs& inputs, std::vector<Submission>& jobs) {
    std::set<SourceId> submitted;
    for (const Submission& job : jobs) {
        submitted.insert(job.script);
    }
    for (const Document& document : inputs.documents) {
        const SourceView script = inputs.view(document);
        if (document.kind == DocumentKind::script && !submitted.contains(script.id) && is_batch_script(script.text)) {
            Submission job{.at = inputs.sources->line_of(script.span_of(script.text)), .host = document.host};
            read_batch_script(inputs, document, {}, job);
            jobs.push_back(std::move(job));
        }
    }
}

/// People print the script that Dask makes beside the call that makes it, and only the call can be corrected.
void drop_generated_scripts(const Inputs& inputs, std::vector<Submission>& jobs) {
    const auto is_whole_call = [](const Submission& job) {
        return job.form == SubmissionForm::dask && !job.entries.empty();
    };
    if (std::ranges::any_of(jobs, is_whole_call)) {
        std::erase_if(jobs, [&](const Submission& job) {
            return job.pasted && job.script != SourceId::none &&
                   contains(inputs.sources->text(job.script), "dask-worker");
        });
    }
}

/// The script says more than its record, and can be corrected.
bool has_script_of(const Inputs& inputs, const ReportedJob& record, std::span<const Submission> jobs) {
    const Located<std::string>* command = record.values.find("Command");
    return std::ranges::any_of(jobs, [&](const Submission& job) {
        const GivenOption* name = job.request.find(Option::job_name);
        const Document* script = inputs.document_of(Span::whole_file(job.script));
        return (name != nullptr && name->value.text == record.name.or_empty()) ||
               (script != nullptr && command != nullptr && base_name(command->value) == base_name(script->name));
    });
}

void add_records(const Inputs& inputs, const SlurmState& slurm, std::vector<Submission>& jobs) {
    constexpr std::size_t most_records = 200;
    const std::size_t others = jobs.size();
    for (const ReportedJob& record : slurm.jobs) {
        const bool matters = record.state.or_empty() == "PENDING" || (others == 0 && slurm.jobs.size() == 1);
        if (matters && jobs.size() < others + most_records && !has_script_of(inputs, record, {jobs.data(), others})) {
            if (auto job = submission_of(record)) {
                jobs.push_back(std::move(*job));
            }
        }
    }
}

int place_in_order(const Submission& job) {
    if (job.result == SubmitResult::accepted) {
        return 3;
    }
    if (job.is_record()) {
        return 2;
    }
    return job.result == SubmitResult::refused ? 0 : 1;
}

}  // namespace

Submissions gather_submissions(const Inputs& inputs, const SlurmState& slurm) {
    Submissions result{.jobs = typed_jobs(inputs)};
    if (std::ranges::count(inputs.documents, own_command_name, &Document::name) > 0) {
        return result;
    }
    add_unsubmitted_scripts(inputs, result.jobs);
    add_front_end_jobs(inputs, result);
    drop_generated_scripts(inputs, result.jobs);
    add_records(inputs, slurm, result.jobs);
    std::ranges::stable_sort(result.jobs, {}, place_in_order);
    return result;
}

}  // namespace gresly
