#include "gresly/evidence/submissions.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/batch_script.hpp"
#include "gresly/evidence/front_end_jobs.hpp"
#include "gresly/evidence/job_records.hpp"
#include "gresly/evidence/told_of_jobs.hpp"
#include "gresly/evidence/typed_jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gresly {
namespace {

/// The typed commands that run a file with a shell or with srun, by the file's name. They end at a command that asks
/// for GPUs itself.
std::map<std::string_view, Span> files_run_directly(const Inputs& inputs) {
    static const Pattern runs_file(R"(^\s*(?:(?:(?:ba)?sh|source|\.) +|srun +(?:[-\d]\S* +|\w+ +)*)?([^\s-]\S*))");
    static const Pattern asks_itself(R"(--gres|--gpus| -G)");
    std::map<std::string_view, Span> commands;
    for (const Document& document : inputs.documents) {
        const SourceView typed = inputs.view(document);
        if (document.kind != DocumentKind::command) {
            continue;
        }
        if (asks_itself.occurs_in(typed.text)) {
            break;
        }
        commands.emplace(base_name(runs_file.group_in(typed.text)), typed.span_of(trim(typed.text)));
    }
    return commands;
}

void add_unsubmitted_scripts(const Inputs& inputs, const Environment& profile, std::vector<Submission>& jobs) {
    std::set<SourceId> submitted;
    for (const Submission& job : jobs) {
        submitted.insert(job.script);
    }
    const std::map<std::string_view, Span> run_directly = files_run_directly(inputs);
    for (const Document& document : inputs.documents) {
        const SourceView script = inputs.view(document);
        if (document.kind == DocumentKind::script && !submitted.contains(script.id) && is_batch_script(script.text)) {
            Submission job{.at = inputs.sources->line_of(script.span_of(script.text)),
                           .environment = profile,
                           .host = document.host};
            read_batch_script(inputs, document, {}, job);
            if (const auto command = run_directly.find(base_name(document.name));
                !document.name.empty() && command != run_directly.end()) {
                job.run_without_sbatch = command->second;
            }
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
                   contains(inputs.sources->content(job.script), "dask-worker");
        });
    }
}

/// The names of the jobs and of their scripts. A script says more than its record, and can be corrected.
std::set<std::string> names_of_scripts(const Inputs& inputs, std::span<const Submission> jobs) {
    std::set<std::string> names;
    for (const Submission& job : jobs) {
        names.insert("job " + value_of(job.request, Option::job_name));
        if (const Document* script = inputs.document_of(Span::whole_file(job.script))) {
            names.insert(fmt::format("file {}", base_name(script->name)));
        }
    }
    names.erase("job ");
    return names;
}

/// Records that ask for the same and wait for the same reason have the same fate, so the first stands for them all.
void add_records(const Inputs& inputs, const SlurmState& slurm, std::vector<Submission>& jobs) {
    const bool is_only_job = jobs.empty() && slurm.jobs.size() == 1;
    const std::set<std::string> scripts =
        names_of_scripts(inputs, slurm.jobs.empty() ? std::span<const Submission>() : jobs);
    std::set<std::string> requests;
    for (const ReportedJob& record : slurm.jobs) {
        const Located<std::string>* command = record.values.find("Command");
        const bool has_script =
            scripts.contains("job " + record.name.or_empty()) ||
            (command != nullptr && scripts.contains(fmt::format("file {}", base_name(command->value))));
        std::optional<Submission> job = !has_script && (record.state.or_empty() == "PENDING" || is_only_job)
                                            ? submission_of(record, is_only_job)
                                            : std::nullopt;
        if (!job) {
            continue;
        }
        std::string request = record.reason.or_empty();
        for (const GivenOption& setting : job->request.settings) {
            request += setting.option == Option::job_name ? "" : setting.spelling();
        }
        if (requests.insert(std::move(request)).second) {
            jobs.push_back(std::move(*job));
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

Submissions gather_submissions(const Inputs& inputs, const SlurmState& slurm, const Environment& profile) {
    Submissions result = typed_jobs(inputs, profile);
    if (std::ranges::count(inputs.documents, own_command_name, &Document::name) > 0) {
        return result;
    }
    add_unsubmitted_scripts(inputs, profile, result.jobs);
    add_front_end_jobs(inputs, result);
    drop_generated_scripts(inputs, result.jobs);
    add_records(inputs, slurm, result.jobs);
    std::ranges::stable_sort(result.jobs, {}, place_in_order);
    for (int number = 0; Submission & job : result.jobs) {
        job.number = number++;
        job.is_said_to_fail = claim_beside(*inputs.sources, job) == Claim::fails;
        job.is_told_in_words = is_told_in_words(*inputs.sources, job);
    }
    return result;
}

}  // namespace gresly
