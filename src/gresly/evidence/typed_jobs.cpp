#include "gresly/evidence/typed_jobs.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/batch_script.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/evidence/told_of_jobs.hpp"
#include "gresly/read/options/request.hpp"
#include "gresly/read/paste/prompt.hpp"
#include "gresly/read/shell/words.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// More than any support thread or history file needs, and each is simulated many times over.
constexpr std::size_t most_typed_jobs = 200;

Argument typed_argument(const Located<std::string>& word, bool may_expand) {
    const std::size_t expansion = may_expand ? word.value.find_first_of("$`") : std::string::npos;
    return {word.value.substr(0, expansion), word.at, expansion == std::string::npos};
}

void assign_typed(const Located<std::string>& assignment, bool may_expand, Environment& environment) {
    const std::size_t equals = assignment.value.find('=');
    if (equals == std::string::npos) {
        return;
    }
    Span value_at = assignment.at;
    value_at.begin = std::min(value_at.end, value_at.begin + static_cast<std::uint32_t>(equals) + 1);
    environment[assignment.value.substr(0, equals)] =
        typed_argument({assignment.value.substr(equals + 1), value_at}, may_expand);
}

/// Past `sudo -u name`, `time` and the like.
auto slurm_word_of(const CommandLine& command) {
    const auto is_slurm = [](const Located<std::string>& word) {
        return slurm_command_named(base_name(word.value)).has_value();
    };
    const auto& words = command.words;
    const std::string_view first = words.empty() ? std::string_view() : words.front().value;
    if (first == "ssh" || first == "sudo" || first == "time" || first == "env" || first == "exec" || first == "nohup") {
        return std::ranges::find_if(words, is_slurm);
    }
    return !words.empty() && is_slurm(words.front()) ? words.begin() : words.end();
}

bool submits_nothing(const Request& request) {
    return request.has(Option::help) || request.has(Option::usage) || request.has(Option::version) ||
           request.has(Option::jobid);
}

bool names_gpus(const Request& request) {
    return std::ranges::any_of(request.settings, [](const GivenOption& setting) {
        return setting.option == Option::gres || setting.name.starts_with("gpus");
    });
}

/// Each site writes its own sinteractive, and only these options mean the same in all of them.
bool has_only_common_options(const Request& request) {
    static constexpr auto common = std::to_array<std::string_view>(
        {"account", "constraint", "cpus-per-task", "gpus", "gpus-per-node", "gres", "mem", "partition", "qos", "time"});
    return !request.fault && request.operands.empty() &&
           std::ranges::all_of(request.settings,
                               [](const GivenOption& setting) { return std::ranges::count(common, setting.name) > 0; });
}

/// Whether an srun is another try at the session that `open` asks for, and no step in it. A session's prompt would name
/// another host.
bool is_another_try(const Submission& job, const Submission& open) {
    return open.request.command == SlurmCommand::srun && job.host == open.host && job.request.has(Option::pty) &&
           names_gpus(job.request) && job.request.find("overlap") == nullptr;
}

/// salloc's shell stays on the submit host, unless a prompt shows another. srun's is on the node, unless a prompt shows
/// the submit host.
bool is_on_the_node(const Document& command, const Submission& session) {
    const bool prompts_tell = !command.host.empty() && !session.host.empty();
    return prompts_tell ? command.host != session.host : session.request.command == SlurmCommand::srun;
}

/// What a command's output shows Slurm to have said.
SubmitResult submit_result_of(SlurmCommand command, std::string_view output) {
    static const Pattern accepted("Submitted batch job|(?:Granted|Pending) job allocation|queued and waiting|"
                                  "has been allocated|: tasks? [0-9]|Unable to create step");
    static const Pattern refused("(?:sbatch|srun|salloc): (?:error|fatal|unrecognized|invalid|option)");
    if (accepted.occurs_in(output)) {
        return SubmitResult::accepted;
    }
    if (refused.occurs_in(output)) {
        return SubmitResult::refused;
    }
    // Anything that srun prints without a complaint comes from the program.
    const bool ran = command == SlurmCommand::srun && !trim(output).empty() && !contains(output, "srun") &&
                     !contains(output, "allocat");
    return ran ? SubmitResult::accepted : SubmitResult::unknown;
}

class TypedJobs {
public:
    TypedJobs(const Inputs& inputs, Environment profile);

    void read(const Document& document);
    Submissions finish() &&;

private:
    void read_command(const Document& document, const CommandLine& typed);
    void read_wrapper(const Document& document, const CommandLine& typed);
    void add(const Document& document, Submission job, std::span<const Argument> words);
    void attach_output(const Document& document, Submission& job) const;
    [[nodiscard]] const Document* script_named(const std::string& name, const Document& command,
                                               bool may_be_unnamed) const;
    void add_to_session(const Document& document, Span command);
    void leave_allocation();

    const Inputs& inputs_;
    std::vector<const Document*> scripts_;
    int sbatch_commands_ = 0;
    std::vector<Submission> jobs_;
    std::vector<Unchecked> unread_;
    Environment exported_;
    /// The job in `jobs_` whose shell the user is typing into, and the commands typed there.
    std::optional<std::size_t> allocation_;
    std::vector<Span> steps_;
};

TypedJobs::TypedJobs(const Inputs& inputs, Environment profile) : inputs_(inputs), exported_(std::move(profile)) {
    for (const Document& document : inputs.documents) {
        if (document.kind == DocumentKind::script) {
            scripts_.push_back(&document);
        } else if (document.kind == DocumentKind::command && contains(inputs.view(document).text, "sbatch")) {
            ++sbatch_commands_;
        }
    }
}

/// The latest one shown before the command, since a transcript may show a script before and after a change.
const Document* TypedJobs::script_named(const std::string& name, const Document& command, bool may_be_unnamed) const {
    const Document* named = nullptr;
    std::vector<const Document*> unnamed;
    for (const Document* script : scripts_) {
        if (script->name.empty() && is_batch_script(inputs_.view(*script).text)) {
            unnamed.push_back(script);
        } else if (base_name(script->name) == base_name(name) && (named == nullptr || script < &command)) {
            named = script;
        }
    }
    if (named != nullptr || unnamed.empty() || !may_be_unnamed) {
        return named;
    }
    const auto after = std::ranges::upper_bound(unnamed, &command);
    return after == unnamed.begin() ? *after : *std::prev(after);
}

void TypedJobs::attach_output(const Document& document, Submission& job) const {
    const Span typed = inputs_.sources->original(job.at);
    const std::span following(&document + 1, std::to_address(inputs_.documents.end()));
    for (const Document& next : following) {
        if (!next.command.has_source() || !inputs_.sources->original(next.command).contains(typed)) {
            break;
        }
        const SourceView output = inputs_.view(next);
        static const Pattern id(R"((?:batch job|job allocation|srun: job) (\d+))");
        job.id = job.id.empty() ? id.group_in(output.text) : job.id;
        job.output.push_back(output.span_of(output.text));
        job.result = std::max(job.result, submit_result_of(job.request.command, output.text));
    }
}

void TypedJobs::add_to_session(const Document& document, Span command) {
    steps_.push_back(command);
    for (const Document* next = &document + 1;
         next != std::to_address(inputs_.documents.end()) && next->command.source == document.source; ++next) {
        jobs_[*allocation_].session_output.push_back(next->source);
    }
}

void TypedJobs::leave_allocation() {
    if (allocation_ && !steps_.empty()) {
        const SourceSet& sources = *inputs_.sources;
        const SourceId transcript = sources.original(steps_.front()).source;
        Derivation script(sources, transcript);
        for (const Span step : steps_) {
            if (const Span origin = sources.original(step); origin.source == transcript) {
                sources.text(origin) == sources.text(step) ? script.copy(origin)
                                                           : script.replace(origin, sources.text(step));
                script.replace(origin.after(), "\n");
            }
        }
        jobs_[*allocation_].script = inputs_.sources->add(std::move(script).finish());
        jobs_[*allocation_].is_session = true;
    }
    allocation_.reset();
    steps_.clear();
}

void TypedJobs::add(const Document& document, Submission job, std::span<const Argument> words) {
    attach_output(document, job);
    if (job.result == SubmitResult::unknown && claim_beside(*inputs_.sources, job) == Claim::works) {
        job.result = SubmitResult::accepted;
    }
    if (job.request.has(Option::wrap)) {
        adopt_wrapped_command(inputs_, job);
    } else if (job.request.command == SlurmCommand::sbatch) {
        const std::string name = job.request.operands.empty() ? "-" : job.request.operands.front().text;
        // Of several commands that were not seen to run, none is known to have added its options to a script with no
        // name.
        const bool may_be_unnamed = !job.output.empty() || job.request.settings.empty() || sbatch_commands_ <= 1;
        if (const Document* script = script_named(name, document, may_be_unnamed)) {
            read_batch_script(inputs_, *script, words, job);
        } else {
            job.partial = true;
        }
    }
    job.partial = job.partial || job.request.unknown_options.has_value();
    const bool opens_shell = job.request.has(Option::pty) || job.request.command == SlurmCommand::salloc;
    if (opens_shell && job.result != SubmitResult::refused) {
        leave_allocation();
        allocation_ = jobs_.size();
    }
    jobs_.push_back(std::move(job));
}

/// A site's wrapper passes its options on to Slurm, with more of its own.
void TypedJobs::read_wrapper(const Document& document, const CommandLine& typed) {
    std::vector<Argument> words;
    std::transform(std::next(typed.words.begin()), typed.words.end(), std::back_inserter(words),
                   [&](const Located<std::string>& word) { return typed_argument(word, typed.has_expansion); });
    Submission job{.form = SubmissionForm::command,
                   .at = typed.words.front().at.through(typed.words.back().at),
                   .request = read_request(SlurmCommand::salloc, words, {}),
                   .partial = true,
                   .pasted = document.pasted,
                   .host = document.host};
    if (!names_gpus(job.request) || !has_only_common_options(job.request)) {
        return;
    }
    attach_output(document, job);
    if (job.result == SubmitResult::unknown) {
        static const Pattern queued(R"((?i)\bjob ?(?:id)?\W{1,3}\d|waiting for job)");
        const SourceSet& sources = *inputs_.sources;
        const bool works = claim_beside(sources, job) == Claim::works || claim_above(sources, job) == Claim::works ||
                           std::ranges::any_of(job.output, [&](Span at) { return queued.occurs_in(sources.text(at)); });
        job.result = works ? SubmitResult::accepted : SubmitResult::unknown;
    }
    // Where Slurm did not answer, the wrapper may not have passed the options on.
    if (job.result != SubmitResult::unknown) {
        jobs_.push_back(std::move(job));
    }
}

void follow_exports(const CommandLine& typed, std::string_view program, Environment& exported) {
    for (const Located<std::string>& word : typed.words) {
        if (program == "export") {
            assign_typed(word, typed.has_expansion, exported);
        } else if (program == "unset") {
            exported.erase(word.value);
        }
    }
}

void TypedJobs::read_command(const Document& document, const CommandLine& typed) {
    const std::string_view program = typed.words.empty() ? std::string_view() : typed.words.front().value;
    if (program == "exit" || program == "logout") {
        leave_allocation();
    }
    follow_exports(typed, program, exported_);
    const auto name = slurm_word_of(typed);
    if (name == typed.words.end()) {
        if (allocation_ && document.kind == DocumentKind::command && !typed.words.empty() &&
            is_on_the_node(document, jobs_[*allocation_])) {
            const Span first = (typed.assignments.empty() ? typed.words : typed.assignments).front().at;
            add_to_session(document, first.through(typed.words.back().at));
        }
        return;
    }
    if (jobs_.size() >= most_typed_jobs) {
        if (unread_.empty()) {
            unread_.push_back(
                {.what = fmt::format("only the first {} typed jobs were tried", most_typed_jobs), .at = name->at});
        }
        return;
    }
    const SlurmCommand command = *slurm_command_named(base_name(name->value));
    Submission job{.form = SubmissionForm::command,
                   .at = name->at.through(typed.words.back().at),
                   .environment = exported_,
                   .pasted = document.pasted,
                   .host = program == "ssh"
                               ? printed_by(inputs_.sources->text(typed.words.front().at.through(name->at))).host
                               : document.host};
    for (const Located<std::string>& assignment : typed.assignments) {
        assign_typed(assignment, typed.has_expansion, job.environment);
    }
    std::vector<Argument> words;
    std::transform(std::next(name), typed.words.end(), std::back_inserter(words),
                   [&](const Located<std::string>& word) { return typed_argument(word, typed.has_expansion); });
    job.request = read_request(command, words, job.environment);
    // A script's srun is a step if the script is run inside a job, which cannot be told.
    if (submits_nothing(job.request) || (command == SlurmCommand::srun && document.kind == DocumentKind::script)) {
        return;
    }
    if (command == SlurmCommand::srun && allocation_ && !job.request.has(Option::partition) &&
        !is_another_try(job, jobs_[*allocation_])) {
        add_to_session(document, job.at);
    } else {
        if (allocation_ && command == SlurmCommand::sbatch) {
            job.enclosing = jobs_[*allocation_].request;
        }
        add(document, std::move(job), words);
    }
}

void TypedJobs::read(const Document& document) {
    const SourceView source = inputs_.view(document);
    for (const CommandLine& typed : split_commands(source, source.text)) {
        if (!typed.words.empty() && typed.words.front().value == "sinteractive" && jobs_.size() < most_typed_jobs) {
            read_wrapper(document, typed);
        } else {
            read_command(document, typed);
        }
    }
}

Submissions TypedJobs::finish() && {
    leave_allocation();
    return {std::move(jobs_), std::move(unread_)};
}

}  // namespace

Submissions typed_jobs(const Inputs& inputs, const Environment& profile) {
    TypedJobs jobs(inputs, profile);
    if (const auto own = std::ranges::find(inputs.documents, own_command_name, &Document::name);
        own != inputs.documents.end()) {
        jobs.read(*own);
        return std::move(jobs).finish();
    }
    for (const Document& document : inputs.documents) {
        const std::string_view text = inputs.view(document).text;
        if (document.kind == DocumentKind::command ||
            (document.kind == DocumentKind::script && contains(text, "sbatch") && !is_batch_script(text))) {
            jobs.read(document);
        }
    }
    return std::move(jobs).finish();
}

}  // namespace gresly
