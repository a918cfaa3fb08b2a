#include "gresly/read/system_facts.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

namespace gresly {

namespace {

/// `word` rules most texts out without compiling the pattern.
void take_first(SourceView text, std::string_view word, const Pattern& pattern, Span& fact) {
    const std::string_view found = !fact.has_source() && contains(text.text, word) ? pattern.group_in(text.text) : "";
    fact = found.empty() ? fact : text.span_of(found);
}

void read_login(SourceView text, SystemFacts& facts) {
    static const Pattern adopt(R"((?m)^-?account\s[^#\n]*?(pam_slurm_adopt\.so))");
    static const Pattern systemd(R"((?m)^(?:\S+:)?-?session\s[^#\n]*?(pam_systemd\.so))");
    static const Pattern session(R"((?m)^\d+:(?:devices)?:(/user\.slice\S*|/system\.slice/sshd?\.service))");
    take_first(text, "pam_slurm", adopt, facts.pam_slurm_adopt);
    take_first(text, "pam_systemd", systemd, facts.pam_systemd);
    take_first(text, ".slice", session, facts.login_cgroup);
}

void read_driver_versions(SourceView text, SystemFacts& facts) {
    static const Pattern loaded(
        R"((?:Kernel Module(?: for \w+)? +|kernel module has the version )(\d+\.\d+(?:\.\d+)?))");
    static const Pattern in_use(R"((?:NVML library version: |client has the version )(\d+\.\d+(?:\.\d+)?))");
    // The greedy start takes a package log's latest upgrade.
    static const Pattern upgraded(
        R"((?s:.*)(?:libnvidia-compute|nvidia-driver|nvidia-utils|libnvidia-ml1)[\w:-]* \([^,)]*, (\d+\.\d+(?:\.\d+)?))");
    take_first(text, "odule", loaded, facts.loaded_module);
    take_first(text, "NV", in_use, facts.installed_library);
    take_first(text, "Upgrade", upgraded, facts.installed_library);
}

void read_sbatch_variables(SourceView text, SystemFacts& facts) {
    static const Pattern variable(R"(^(?:\S+:)?(?:export )?((SBATCH_\w+)=["']?([^\s"'$]+)))");
    for (const std::string_view line : split_lines(contains(text.text, "SBATCH_") ? text.text : "")) {
        if (const auto found = variable.find(line)) {
            facts.sbatch_variables[std::string((*found)[2])] = {std::string((*found)[3]), text.span_of((*found)[1])};
        }
    }
}

}  // namespace

void read_system_facts(SourceView text, DocumentKind kind, SystemFacts& facts) {
    using enum DocumentKind;
    static const Pattern generic_plugin(R"((gpu_generic\.so))");
    static const Pattern instances(R"((MIG-[\w/-]+,MIG-[\w/-]+|MIG \dg\.\d+gb[^\n]*\n[^\n]*MIG \dg\.\d+gb))");
    if (kind == system || kind == output || kind == hardware || kind == daemon_log) {
        read_driver_versions(text, facts);
    }
    if (kind == system || kind == output) {
        read_login(text, facts);
    }
    if (kind == system || kind == output || kind == script) {
        read_sbatch_variables(text, facts);
    }
    if ((kind == system || kind == output || kind == unrecognised) && !contains(text.text, "gpu_nvml.so")) {
        take_first(text, "gpu_generic", generic_plugin, facts.plugins_without_nvml);
    }
    if (kind == output) {
        take_first(text, "MIG", instances, facts.mig_instances_in_job);
    }
}

}  // namespace gresly
