// Processes that leave the job's cgroup: containers of Docker and Podman, and ssh logins.
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/rules/programs/examined_script.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

namespace {

/// A cgroup.conf that turns it on counts, unless a slurm.conf shows that it has no effect.
bool jobs_are_confined(const Context& context) {
    const Given<bool>& setting = context.cluster.config.common.cgroup->constrain_devices;
    return context.cluster.config.constrains_devices("").value_or((setting && setting->value) ||
                                                                  context.evidence.job_was_confined);
}

Finding escape(std::string message, Label label, std::string fix) {
    return {.message = std::move(message),
            .at = {std::move(label)},
            .predicts = {SymptomKind::foreign_gpus_visible, SymptomKind::out_of_gpu_memory, SymptomKind::device_busy},
            .fix = Fix{.summary = std::move(fix)}};
}

std::optional<Finding> escape_of(const ExaminedScript& script, const Container& container) {
    const bool is_docker = container.runtime == Container::Runtime::docker;
    const std::string by_uuid = fmt::format("pass only the job's GPUs, by the UUIDs that nvidia-smi -L prints in the "
                                            "job, with {}; or use Apptainer or enroot, which stay in the job",
                                            is_docker ? "--gpus '\"device=UUID\"'" : "--device nvidia.com/gpu=UUID");
    // Podman has no daemon, but has systemd make the container's cgroup. That matters only where jobs are confined at
    // all.
    if (container.takes_every_gpu.has_source() && (is_docker || jobs_are_confined(script.context))) {
        const bool is_shown = is_docker && script.saw({SymptomKind::foreign_gpus_visible}) != nullptr;
        return script.judged(
            escape(fmt::format("{} outside the job's cgroup, so it is given every GPU of the node",
                               is_docker ? "Docker's daemon starts the container" : "Podman puts the container"),
                   {container.takes_every_gpu, "ConstrainDevices does not reach this container"}, by_uuid),
            is_shown ? Confidence::shown : Confidence::suspect);
    }
    if (container.takes_numbered_gpus.has_source() && jobs_are_confined(script.context)) {
        return script.judged(
            escape("the container's GPUs are numbered on the whole node, so every job's container gets the first ones",
                   {container.takes_numbered_gpus, "counts from 0 in every job"}, by_uuid),
            Confidence::likely);
    }
    return std::nullopt;
}

std::optional<Finding> find_container_outside_job(const ExaminedScript& script) {
    for (const Run& run : script.runs) {
        if (auto finding = run.first().container ? escape_of(script, *run.first().container) : std::nullopt) {
            return finding;
        }
    }
    return std::nullopt;
}

std::optional<Finding> find_login_outside_job(const Context& context) {
    const SystemFacts& system = context.evidence.system;
    const auto seen =
        std::ranges::find_if(context.symptoms, [](const Symptom& symptom) { return symptom.login.has_source(); });
    const bool has_conflict = system.pam_slurm_adopt.has_source() && system.pam_systemd.has_source();
    // Where no job is confined, a login is no different.
    const bool is_apart = system.login_cgroup.has_source() || system.pam_systemd.has_source() ||
                          jobs_are_confined(context) ||
                          (seen != context.symptoms.end() && seen->seen_in == DocumentKind::prose);
    if (!has_conflict && (seen == context.symptoms.end() || !is_apart)) {
        return std::nullopt;
    }
    Finding finding = escape("an ssh login to the node runs outside the job's cgroup, so it can use every GPU",
                             {system.pam_systemd, "moves the login into systemd's own cgroup"},
                             has_conflict ? "comment out pam_systemd.so in every PAM file that sshd includes"
                                          : "add pam_slurm_adopt.so to sshd's account stack, comment out "
                                            "pam_systemd.so there, and set PrologFlags=contain");
    finding.severity = seen == context.symptoms.end() ? Severity::warning : Severity::error;
    finding.at.insert(finding.at.end(),
                      {{seen == context.symptoms.end() ? Span() : seen->login, "this login is not in the job"},
                       {system.pam_slurm_adopt, "puts it into the job's first"},
                       {system.login_cgroup, "not a cgroup of Slurm's"}});
    std::erase_if(finding.at, [](const Label& label) { return !label.at.has_source(); });
    if (!system.login_cgroup.has_source() && !has_conflict) {
        finding.assume("pam_slurm_adopt does not put the login into the job");
    }
    return finding;
}

const Check<ExaminedScript> container_check{RuleId::process_outside_job_cgroup, find_container_outside_job};
const Check<Context> login_check{RuleId::process_outside_job_cgroup, find_login_outside_job};

}  // namespace

}  // namespace gresly
