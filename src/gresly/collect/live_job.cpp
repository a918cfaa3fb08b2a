#include "gresly/collect/live_job.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/collect/live_slurm.hpp"
#include "gresly/collect/load.hpp"
#include "gresly/collect/named_programs.hpp"
#include "gresly/evidence/job_records.hpp"
#include "gresly/evidence/slurm_state.hpp"
#include "gresly/model/file_pattern.hpp"
#include "gresly/read/options/request.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

namespace gresly {
namespace {

std::string value_in_record(const ReportedJob& job, std::string_view key) {
    const Located<std::string>* const field = job.values.find(key);
    return field == nullptr || field->value == "(null)" ? "" : field->value;
}

/// Lower is more worth a look.
int triage_order(const ReportedJob& job) {
    if (job.state.or_empty() == "RUNNING" || job.state.or_empty() == "COMPLETED" ||
        job.state.or_empty() == "CANCELLED") {
        return 2;
    }
    return job.state.or_empty() == "PENDING" ? 1 : 0;
}

/// The options by which the job that Slurm holds differs from its script's header, as the command line made it.
std::vector<std::string> options_over_header(const ReportedJob& record, const Request& header) {
    constexpr std::array deciding{Option::partition,      Option::nodes, Option::ntasks, Option::ntasks_per_node,
                                  Option::cpus_per_task,  Option::gres,  Option::gpus,   Option::gpus_per_task,
                                  Option::gpus_per_socket};
    const Request held = submission_of(record).value_or(Submission()).request;
    std::vector<std::string> words;
    for (const Option option : deciding) {
        const std::string value = value_of(held, option);
        // The record has counts that nobody asked for, and one field for --gres and --gpus-per-node.
        const bool follows = (option == Option::ntasks && !header.has(option) &&
                              (held.has(Option::ntasks_per_node) || value == value_of(held, Option::nodes))) ||
                             (option == Option::nodes && !header.has(option) && value == "1");
        if (option == Option::gres && header.has(Option::gpus_per_node) && value.starts_with("gpu:")) {
            if (value.substr(4) != value_of(header, Option::gpus_per_node)) {
                words.push_back("--gpus-per-node=" + value.substr(4));
            }
        } else if (!value.empty() && value != value_of(header, option) && !follows) {
            words.push_back(held.find(option)->spelling());
        }
    }
    return words;
}

class JobLoader {
public:
    JobLoader(Inputs& inputs, std::string id, std::chrono::milliseconds timeout)
        : inputs_(inputs), id_(std::move(id)), timeout_(timeout) {}

    Result<ReportedJob> load() && {
        const ProgramResult shown = ask({"scontrol", "show", "job", id_});
        if (shown.succeeded() && add_record("scontrol show job " + id_, shown.output)) {
            if (has_started(job_) && value_in_record(job_, "BatchFlag") == "1") {
                add_held_script();
                add_outputs({value_in_record(job_, "StdOut"), value_in_record(job_, "StdErr")});
            }
            return std::move(job_);
        }
        const ProgramResult account =
            ask({"sacct", "-X", "-P", "-j", id_, "-o", "JobID,JobName,Partition,State,ExitCode,NodeList"});
        if (account.succeeded() && add_record("sacct -j " + id_, account.output)) {
            add_from_accounts();
            return std::move(job_);
        }
        return fail("cannot look at job {}: {}{}", id_, why_it_failed(shown, timeout_),
                    contains(shown.errors, "Invalid job id") ? ", and sacct does not know it either" : "");
    }

private:
    [[nodiscard]] ProgramResult ask(std::vector<std::string> words) const {
        return run_program({std::move(words)}, timeout_);
    }

    bool add_record(const std::string& command, std::string text) {
        add_command_output(inputs_, command, std::move(text), {.kind = DocumentKind::slurm_output});
        const SlurmState state = gather_slurm_state({inputs_.sources, {inputs_.documents.back()}});
        if (state.jobs.empty()) {
            inputs_.documents.pop_back();
            return false;
        }
        job_ = *std::ranges::min_element(state.jobs, {}, triage_order);
        return true;
    }

    /// Findings point at the user's own file, unless that has changed since.
    Document add_script(const std::string& command, const std::string& text, const std::string& path,
                        const std::string& folder) {
        Document script{.kind = DocumentKind::script, .name = path.empty() ? "script" : std::string(base_name(path))};
        if (read_file(path).value_or("") == text) {
            script.source = inputs_.sources->add(path, text);
            inputs_.documents.push_back(script);
        } else {
            add_command_output(inputs_, command, text, script);
            script = inputs_.documents.back();
        }
        const std::array<std::filesystem::path, 2> folders{folder, std::filesystem::path(path).parent_path()};
        add_named_programs(inputs_, script.source, folders);
        return script;
    }

    void add_submit_line(const std::string& line) {
        add_command_output(inputs_, fmt::format("the options of job {}", id_), line + "\n",
                           {.kind = DocumentKind::command});
    }

    void add_held_script() {
        const std::string path = value_in_record(job_, "Command");
        const ProgramResult held = ask({"scontrol", "write", "batch_script", job_.id, "-"});
        const std::string text = held.output.starts_with("#!") ? held.output : read_file(path).value_or("");
        const std::string command = fmt::format("scontrol write batch_script {} -", job_.id);
        if (!text.starts_with("#!")) {
            inputs_.skipped.push_back({"the script of job " + id_, why_it_failed(held, timeout_)});
            return;
        }
        const Document script = add_script(command, text, path, value_in_record(job_, "WorkDir"));
        std::vector<std::string> words = options_over_header(job_, read_batch_request(inputs_.view(script), {}));
        words.push_back(script.name);
        std::ranges::transform(words, words.begin(), shell_quoted);
        add_submit_line("sbatch " + join(words, " "));
    }

    /// Empty on a release that does not keep it.
    [[nodiscard]] std::string accounted(const std::string& field) const {
        const ProgramResult answer = ask({"sacct", "-X", "-P", "-n", "-j", job_.id, "-o", field});
        return answer.succeeded() ? answer.output.substr(0, answer.output.find('\n')) : "";
    }

    /// The accounts hold the command line, which leads to the script, whose header names the output.
    void add_from_accounts() {
        const std::string line = accounted("SubmitLine");
        const std::filesystem::path folder = accounted("WorkDir");
        std::vector<Argument> words;
        for (const std::string_view word : split_words(line)) {
            words.push_back({.text = std::string(word)});
        }
        if (words.empty() || base_name(words.front().text) != "sbatch") {
            inputs_.skipped.push_back({"the script and output of job " + id_, "sacct shows no sbatch command for it"});
            return;
        }
        words.erase(words.begin());
        Request request = read_request(SlurmCommand::sbatch, words);
        if (!request.operands.empty() && !request.has(Option::wrap)) {
            const std::string path = (folder / request.operands.front().text).lexically_normal();
            if (const Result<std::string> text = read_file(path)) {
                request = read_batch_request(inputs_.view(add_script(path, *text, path, folder)), words);
                add_submit_line(line);
            } else {
                inputs_.skipped.push_back({path, text.error().message});
            }
        }
        const auto file_for = [&](std::string_view option, std::string_view usual) {
            const GivenOption* const given = request.find(option);
            const std::string_view name = given == nullptr ? usual : given->value.text;
            return name.empty() ? "" : (folder / name).lexically_normal().string();
        };
        add_outputs(
            {file_for("output", contains(job_.id, "_") ? "slurm-%A_%a.out" : "slurm-%j.out"), file_for("error", "")});
    }

    [[nodiscard]] std::optional<std::string> file_name_part(char code, int width) const {
        const auto padded = [&](const std::string& number) { return fmt::format("{:0>{}}", number, width); };
        const std::size_t task = job_.id.find('_');
        switch (code) {
        case 'J':
        case 'j': return padded(job_.id.find_first_of("_+") == std::string::npos ? job_.id : accounted("JobIDRaw"));
        case 'A': return padded(job_.id.substr(0, task));
        case 'a': return padded(job_.id.substr(task + 1));
        case 'N': return job_.nodes.or_empty().empty() ? std::nullopt : std::optional(job_.nodes.or_empty().front());
        case 'u': return accounted("User");
        case 'x': return job_.name.or_empty();
        default: return std::nullopt;
        }
    }

    void add_outputs(std::vector<std::string> patterns) {
        patterns.erase(std::unique(patterns.begin(), patterns.end()), patterns.end());
        for (const std::string& pattern : patterns) {
            if (pattern.empty() || pattern == "/dev/null") {
                continue;
            }
            const std::string path =
                fill_file_pattern(pattern, [this](char code, int width) { return file_name_part(code, width); });
            const Document output{.kind = DocumentKind::output};
            if (const Result<> loaded = load_file(inputs_, path, output, MissingInclude::unknown); !loaded) {
                inputs_.skipped.push_back({path, loaded.error().message});
            }
        }
    }

    Inputs& inputs_;
    std::string id_;
    std::chrono::milliseconds timeout_;
    ReportedJob job_;
};

}  // namespace

Result<ReportedJob> add_live_job(Inputs& inputs, const std::string& id, std::chrono::milliseconds timeout) {
    static const Pattern job_id(R"(^\d{1,10}(?:[_+]\d{1,10})?$)");
    if (!job_id.occurs_in(id)) {
        return fail("--job: '{}' is not a job id, such as 7104 or 7104_3", id);
    }
    return JobLoader(inputs, id, timeout).load();
}

}  // namespace gresly
