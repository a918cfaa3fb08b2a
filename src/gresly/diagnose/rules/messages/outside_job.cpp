#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/job_listings.hpp"

#include <algorithm>
#include <optional>

namespace gresly {
namespace {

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

/// A cgroup.conf that turns it on counts, unless a slurm.conf shows that it has no effect.
bool is_constrained(const Context& context) {
    const Given<bool>& setting = context.cluster.config.common.cgroup->constrain_devices;
    return context.cluster.config.constrains_devices("").value_or(setting && setting->value);
}

Finding escape_finding(std::string message, std::string fix) {
    return {.rule = RuleId::process_outside_job_cgroup,
            .message = std::move(message),
            .predicts = {SymptomKind::foreign_gpus_visible, SymptomKind::out_of_gpu_memory, SymptomKind::device_busy},
            .fix = Fix{.summary = std::move(fix)}};
}

std::optional<Finding> docker_escape(const Context& context, const Symptom* told, std::span<const Submission> jobs) {
    static const Pattern all_gpus(
        R"((?m)^[^#\n]*?\b((?:docker +(?:container +)?run\b(?:[^\n]|\\\n)*?(?:--gpus[ =]["']?all|--runtime[ =]nvidia|)"
        R"(NVIDIA_VISIBLE_DEVICES=all)|nvidia-docker +run)))");
    using enum DocumentKind;
    const Span docker = find_in_documents(context.inputs, {script, command, prose}, all_gpus);
    const std::optional<int> asked = most_gpus_asked(jobs);
    if (!docker.has_source() || (told == nullptr && !asked)) {
        return std::nullopt;
    }
    Finding finding = escape_finding(
        "Docker's daemon starts the container outside the job's cgroup, so it is given every GPU of the node",
        "pass only the job's GPUs, by the UUIDs that nvidia-smi -L prints in the job, with --gpus '\"device=...\"'; or "
        "use Apptainer or enroot, which stay in the job");
    finding.at.push_back({docker, "ConstrainDevices does not reach this container"});
    for (const Document& document : context.inputs.documents) {
        const Span extra =
            asked && document.kind == output ? listing_of_more(context.inputs, document, *asked) : Span();
        if (extra.has_source()) {
            finding.explains.push_back(extra);
        }
    }
    const bool is_shown = told != nullptr || !finding.explains.empty();
    const bool may_be_shown =
        context.saw(SymptomKind::out_of_gpu_memory) != nullptr || context.saw(SymptomKind::device_busy) != nullptr;
    finding.severity = is_shown || may_be_shown ? Severity::error : Severity::note;
    finding.certainty = is_shown ? Certainty::proven : Certainty::likely;
    return finding;
}

/// Whether a job outside a container lists its GPUs, and no more than were asked for.
bool plain_job_sees_only_its_own(const Inputs& inputs, int asked) {
    return std::ranges::any_of(inputs.documents, [&](const Document& document) {
        const std::string_view command = document.command.has_text() ? inputs.sources->text(document.command) : "";
        return contains(command, "srun") && !contains(command, "podman") &&
               listing_of_more(inputs, document, 0).has_source() &&
               !listing_of_more(inputs, document, asked).has_source();
    });
}

/// Podman has no daemon, but has systemd make the container's cgroup. Without a sign that jobs are confined at all,
/// that is only one of two causes.
std::optional<Finding> podman_escape(const Context& context, const Symptom* told, std::span<const Submission> jobs) {
    static const Pattern all_gpus(
        R"((?m)^[^#\n]*?\b(podman +(?:container +)?run\b(?:[^\n]|\\\n)*?(?:nvidia\.com/gpu=|--gpus[ =]["']?)all))");
    static const Pattern confinement(
        R"((?i)(ConstrainDevices=yes|\b(?:despite|in spite of|uses?|using) (?:\w+ )?cgroups?\b))");
    using enum DocumentKind;
    const Inputs& inputs = context.inputs;
    const Span podman = told == nullptr ? Span() : find_in_documents(inputs, {script, command, prose}, all_gpus);
    if (!podman.has_source()) {
        return std::nullopt;
    }
    const std::optional<int> asked = most_gpus_asked(jobs);
    if (!is_constrained(context) && !find_in_documents(inputs, {prose}, confinement).has_source() &&
        !(asked && plain_job_sees_only_its_own(inputs, *asked))) {
        return std::nullopt;
    }
    Finding finding =
        escape_finding("Podman moves the container out of the job's cgroup, so it is given every GPU of the node",
                       "pass only the job's GPUs, by the UUIDs that nvidia-smi -L prints in the job, with --device "
                       "nvidia.com/gpu=UUID; or use Apptainer or enroot, which stay in the job");
    finding.certainty = Certainty::likely;
    finding.at = {{podman, "ConstrainDevices does not reach this container"}};
    finding.notes = {"to confirm, run the container with --cgroupns=host, and cat /proc/self/cgroup in it"};
    return finding;
}

/// In a job that is confined, Slurm's list counts from 0, and Docker's daemon takes it for the node's numbers.
std::optional<Finding> docker_renumbering(const Context& context, const Symptom* told,
                                          std::span<const Submission> /*jobs*/) {
    static const Pattern by_number(R"((?m)^[^#\n]*?\b(docker +run\b(?:[^\n]|\\\n)*?device=\$\{?CUDA_VISIBLE_DEVICES))");
    const Span docker = find_in_documents(context.inputs, {DocumentKind::script, DocumentKind::command}, by_number);
    const bool is_shown = told != nullptr || context.saw(SymptomKind::out_of_gpu_memory) != nullptr ||
                          context.saw(SymptomKind::device_busy) != nullptr;
    if (!docker.has_source() || !is_shown || !is_constrained(context)) {
        return std::nullopt;
    }
    Finding finding =
        escape_finding("Docker's daemon is outside the job's cgroup and numbers the whole node's GPUs, so "
                       "every job's container gets the first ones",
                       "pass the job's GPUs by the UUIDs that nvidia-smi -L prints in the job");
    finding.certainty = Certainty::likely;
    finding.at = {{docker, "counts from 0 in every job"}};
    return finding;
}

std::optional<Finding> ssh_escape(const Context& context, const Symptom* told, std::span<const Submission> jobs) {
    static const Pattern adopt(R"((?m)^-?account\s[^#\n]*?(pam_slurm_adopt\.so))");
    static const Pattern systemd(R"((?m)^(?:\S+:)?-?session\s[^#\n]*?(pam_systemd\.so))");
    static const Pattern session(R"((?m)^\d+:(?:devices)?:(/user\.slice\S*|/system\.slice/sshd?\.service))");
    static const Pattern word(R"((?i)\b(ssh))");
    using enum DocumentKind;
    const Inputs& inputs = context.inputs;
    const Span adopter = find_in_documents(inputs, {system, output}, adopt);
    const Span mover = find_in_documents(inputs, {system, output}, systemd);
    const Span cgroup = find_in_documents(inputs, {system, output}, session);
    const std::optional<int> asked = most_gpus_asked(jobs);
    // An administrator who shows a node's hardware logs in too, but then has another complaint.
    const bool has_other_complaint = std::ranges::any_of(context.symptoms, [](const Symptom& symptom) {
        return symptom.kind != SymptomKind::foreign_gpus_visible && symptom.kind != SymptomKind::harmless;
    });
    const auto login = asked && !has_other_complaint ? login_that_sees_more(inputs, *asked) : std::nullopt;
    const Span said =
        told != nullptr && word.occurs_in(context.sources.text(context.sources.line_of(told->at))) ? told->at : Span();
    const bool has_conflict = adopter.has_source() && mover.has_source();
    const bool is_corroborated =
        said.has_source() || cgroup.has_source() || mover.has_source() || is_constrained(context);
    if (!said.has_source() && !(login && is_corroborated) && !has_conflict) {
        return std::nullopt;
    }
    Finding finding = escape_finding("an ssh login to the node runs outside the job's cgroup, so it can use every GPU",
                                     has_conflict ? "comment out pam_systemd.so in every PAM file that sshd includes"
                                                  : "add pam_slurm_adopt.so to sshd's account stack, comment out "
                                                    "pam_systemd.so there, and set PrologFlags=contain");
    finding.severity = said.has_source() || login ? Severity::error : Severity::warning;
    finding.certainty = cgroup.has_source() || has_conflict ? Certainty::proven : Certainty::likely;
    finding.at = {{mover, "moves the login into systemd's own cgroup"},
                  {login ? login->first : said, "this login is not in the job"},
                  {adopter, "puts it into the job's first"},
                  {cgroup, "not a cgroup of Slurm's"}};
    std::erase_if(finding.at, [](const Label& label) { return !label.at.has_source(); });
    finding.explains.assign(login ? 1 : 0, login ? login->second : Span());
    return finding;
}

}  // namespace

void find_process_outside_job(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                              Findings& findings) {
    const std::vector<const Symptom*> told = of_kind(open, SymptomKind::foreign_gpus_visible);
    for (const auto escape : {docker_escape, podman_escape, docker_renumbering, ssh_escape}) {
        if (std::optional<Finding> finding = escape(context, told.empty() ? nullptr : told.front(), jobs)) {
            findings.add(std::move(*finding));
        }
    }
}

}  // namespace gresly
