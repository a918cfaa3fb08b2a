#include "gresly/evidence/job_listings.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/hardware/listing.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gresly {
namespace {

/// Shares of a GPU count as one. Nothing for another resource.
std::optional<int> gpus_asked_by(const GivenOption& given) {
    const std::string_view value = without_gres_prefix(given.value.text);
    const std::string_view resource = given.option == Option::gres ? value.substr(0, value.find(':')) : "gpu";
    if (resource != "gpu") {
        return resource == "shard" || resource == "mps" ? std::optional(1) : std::nullopt;
    }
    const int count = parse_integer(value.substr(value.rfind(':') + 1)).value_or(1);
    return count < 0 ? 1 : count;
}

bool is_one_task(const Request& request) {
    return std::ranges::all_of(std::array{Option::nodes, Option::ntasks, Option::ntasks_per_node}, [&](Option option) {
        return !request.has(option) || request.find(option)->value.text == "1";
    });
}

bool asks_for_nothing(const Inputs& inputs, const Submission& job) {
    static const Pattern may_give_gpus(R"(--(?:gres|gpus|tres|exclusive)| -G|\$)");
    return !may_give_gpus.occurs_in(inputs.sources->text(job.at));
}

/// What srun printed, and what nvidia-smi printed in the shell that it opened.
std::vector<const Document*> listed_by_srun(const Inputs& inputs, const Submission& job) {
    static const Pattern leaves_shell(R"(\b(?:exit|logout|ssh|srun|salloc|sudo|su)\b)");
    std::vector<const Document*> found;
    if (job.request.command != SlurmCommand::srun) {
        return found;
    }
    if (!job.output.empty()) {
        found.push_back(inputs.document_of(job.output.front()));
    }
    const Document* start = job.request.has(Option::pty) ? inputs.document_of(job.at) : nullptr;
    for (const Document& next : inputs.documents) {
        if (start == nullptr || &next <= start) {
            continue;
        }
        if (next.kind == DocumentKind::command && leaves_shell.occurs_in(inputs.view(next).text)) {
            break;
        }
        if (next.command.has_text() && trim(inputs.sources->text(next.command)).starts_with("nvidia-smi") &&
            inputs.sources->original(next.command).source == inputs.sources->original(job.at).source) {
            found.push_back(&next);
        }
    }
    return found;
}

/// The output of a batch script that runs nvidia-smi or a container, and leaves the choice of GPUs to Slurm.
std::vector<const Document*> listed_by_script(const Inputs& inputs, const Submission& job) {
    static const Pattern lists(R"((?m)^\s*nvidia-smi\b|\b(?:docker|podman) +(?:container +)?run\b)");
    static const Pattern interferes(R"(\b(?:ssh|mpirun)\b|(?m:^\s*(?:export +)?\w+_VISIBLE_DEVICES=))");
    const std::string_view script = inputs.sources->content(job.script);
    std::vector<const Document*> found;
    if (!lists.occurs_in(script) || interferes.occurs_in(script)) {
        return found;
    }
    for (const Document& document : inputs.documents) {
        if (document.kind == DocumentKind::output) {
            found.push_back(&document);
        }
    }
    return found;
}

/// The first GPU past that many in a listing of the document. Nowhere if it lists no more.
Span listing_of_more(const Inputs& inputs, const Document& document, int asked) {
    if (document.kind == DocumentKind::hardware || document.kind == DocumentKind::output) {
        for (const Listing& listing : read_listings(inputs.view(document), "")) {
            if (static_cast<int>(listing.machine.gpus.or_empty().size()) > asked) {
                return listing.machine.gpus.or_empty().at(static_cast<std::size_t>(asked)).at;
            }
        }
    }
    return {};
}

/// An ssh command that follows the start of a job, and a listing from that login of more GPUs than the job has.
std::optional<std::pair<Span, Span>> login_that_sees_more(const Inputs& inputs, int asked) {
    static const Pattern ssh(R"(^(ssh +(?:-\S+ +)*[^\s@]+)(?:\s|$))");
    static const Pattern starts_job(R"(^(?:srun|salloc|sbatch|squeue)\b)");
    bool has_job = false;
    Span login;
    for (const Document& document : inputs.documents) {
        const SourceView view = inputs.view(document);
        if (document.kind == DocumentKind::command) {
            const std::string_view words = ssh.group_in(view.text);
            login = has_job && !words.empty() ? view.span_of(words) : login;
            login = view.text.starts_with("exit") || starts_job.occurs_in(view.text) ? Span() : login;
            has_job = has_job || starts_job.occurs_in(view.text);
        } else if (const Span extra = login.has_source() ? listing_of_more(inputs, document, asked) : Span();
                   extra.has_source()) {
            return std::pair(login, extra);
        }
    }
    return std::nullopt;
}

Span processes_crowding_one_gpu(const Inputs& inputs, int asked) {
    static const Pattern row(R"(^\s*\|\s+(\d+)\s+(?:N/A\s+N/A\s+)?\d+\s+C\s+(\S+).*MiB\s*\|)");
    for (const Document& document : inputs.documents) {
        const SourceView view = inputs.view(document);
        if ((document.kind != DocumentKind::hardware && document.kind != DocumentKind::output) ||
            !contains(view.text, "Process name")) {
            continue;
        }
        std::set<std::pair<std::string_view, std::string_view>> programs_on_gpus;
        std::set<std::string_view> rows;
        for (const std::string_view line : split_lines(view.text)) {
            if (const auto groups = row.find(line)) {
                programs_on_gpus.emplace((*groups)[1], (*groups)[2]);
                rows.insert(line.substr(0, line.find(" C ")));
            }
        }
        if (rows.size() > 1 && programs_on_gpus.size() == 1 && asked > 1) {
            return inputs.sources->line_of(view.span_of(*rows.begin()));
        }
    }
    return {};
}

Span only_busy_gpu(const Inputs& inputs, int asked) {
    constexpr std::int64_t least_context_mb = 200;
    const auto is_used = [](const Gpu& gpu) { return !gpu.used_memory_mb || *gpu.used_memory_mb >= least_context_mb; };
    const auto is_busy = [](const Gpu& gpu) { return gpu.percent_busy > 0; };
    for (const Document& document : inputs.documents) {
        if ((document.kind != DocumentKind::hardware && document.kind != DocumentKind::output) ||
            !contains(inputs.view(document).text, "MiB")) {
            continue;
        }
        for (const Listing& listing : read_listings(inputs.view(document), "")) {
            const std::vector<Gpu>& gpus = listing.machine.gpus.or_empty();
            const auto used = std::ranges::find_if(gpus, is_used);
            if (gpus.size() > 1 && std::ranges::count_if(gpus, is_used) == 1 && is_busy(*used) &&
                asked == std::ssize(gpus)) {
                return used->at;
            }
        }
    }
    return {};
}

bool shows_confinement_settings(const Inputs& inputs) {
    return std::ranges::any_of(inputs.documents, [&](const Document& document) {
        return document.kind == DocumentKind::cgroup_conf || document.kind == DocumentKind::slurm_conf ||
               (document.kind == DocumentKind::slurm_output && contains(inputs.view(document).text, "TaskPlugin"));
    });
}

void read_own_listings(const Inputs& inputs, std::span<const Submission> jobs, JobListings& result) {
    static const Pattern leaves_the_job(R"(\bssh\b)");
    static const Pattern starts_container(R"(\b(?:docker|podman)\b)");
    // Without the settings, a listing may be there only to show the hardware.
    const bool shows_settings = shows_confinement_settings(inputs);
    const bool shows_cgroup_conf = std::ranges::count(inputs.documents, DocumentKind::cgroup_conf, &Document::kind) > 0;
    for (const Submission& job : jobs) {
        const bool is_batch = jobs.size() == 1 && job.script != SourceId::none && !job.is_session;
        if (job.request.command != SlurmCommand::srun && !is_batch) {
            continue;
        }
        const std::string_view text = is_batch ? inputs.sources->content(job.script) : inputs.sources->text(job.at);
        const std::optional<int> asked =
            shows_cgroup_conf && !is_batch && asks_for_nothing(inputs, job) ? 0 : most_gpus_asked({&job, 1});
        if (!asked || !is_one_task(job.request) || leaves_the_job.occurs_in(text) ||
            (is_batch && !shows_settings && !starts_container.occurs_in(text))) {
            continue;
        }
        for (const Document* document : is_batch ? listed_by_script(inputs, job) : listed_by_srun(inputs, job)) {
            const Span extra = listing_of_more(inputs, *document, *asked);
            if (extra.has_source() && !result.foreign_gpu) {
                result.foreign_gpu = {.kind = SymptomKind::foreign_gpus_visible, .at = extra, .job = job.number};
            } else if (!extra.has_source() && !starts_container.occurs_in(text) &&
                       listing_of_more(inputs, *document, 0).has_source()) {
                result.shows_confinement = true;
            }
        }
    }
}

}  // namespace

JobListings read_job_listings(const Inputs& inputs, std::span<const Submission> jobs) {
    JobListings result;
    if (jobs.empty()) {
        return result;
    }
    read_own_listings(inputs, jobs, result);
    if (const std::optional<int> asked = most_gpus_asked(jobs)) {
        if (const auto login = result.foreign_gpu ? std::nullopt : login_that_sees_more(inputs, *asked)) {
            result.foreign_gpu = {
                .kind = SymptomKind::foreign_gpus_visible, .at = login->second, .login = login->first};
        }
        result.crowded_gpu = processes_crowding_one_gpu(inputs, *asked);
        result.only_busy_gpu = only_busy_gpu(inputs, *asked);
    }
    return result;
}

std::optional<int> most_gpus_asked(std::span<const Submission> jobs) {
    std::optional<int> most;
    for (const Submission& job : jobs) {
        const Request& request = job.request;
        std::optional<int> own;
        for (const Option option : {Option::gres, Option::gpus, Option::gpus_per_node}) {
            if (const GivenOption* given = request.find(option)) {
                if (!given->value.known || contains(given->value.text, ",")) {
                    return std::nullopt;
                }
                own = std::max(own, gpus_asked_by(*given));
            }
        }
        const bool follows_from_shape =
            !own && (request.has(Option::gpus_per_task) || request.has(Option::gpus_per_socket));
        if (follows_from_shape || job.result == SubmitResult::refused || request.has(Option::exclusive)) {
            return std::nullopt;
        }
        most = std::max(most, own);
    }
    return most;
}

}  // namespace gresly
