#include "gresly/read/recognise.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/config/topology.hpp"
#include "gresly/read/front_ends/recognise.hpp"
#include "gresly/read/hardware/recognise.hpp"
#include "gresly/read/logs/log_line.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/programs/recognise.hpp"
#include "gresly/read/slurm_output/recognise.hpp"

#include "gresly/read/probe_lines.hpp"
#include <algorithm>
#include <array>

namespace gresly {
namespace {

constexpr std::size_t sample_bytes = std::size_t{16} * 1024;

/// A systemd unit, a PAM stack, a package log, or a process's cgroups.
bool looks_like_system_file(std::string_view sample) {
    static const Pattern marks(R"((?m)^(?:\[(?:Unit|Service)\]|Start-Date: \d|[\d: -]{20}(?:upgrade|status) \S+:|)"
                               R"(-?(?:account|session)\s+\S+\s+pam_\w+\.so|\d+:[\w,=]*:/))");
    return marks.occurs_in(sample);
}

/// What a job prints can look like anything, and is not the node's own view.
bool is_job_output(std::string_view sample, std::string_view name) {
    static const Pattern output_name(R"(\.(?:out|err|stdout|stderr|[oe]\d+)$|(?:^|/)output\.log$)");
    static const Pattern listing_name(R"((?i)smi|lscpu|lspci|sinfo|squeue|scontrol|sacct|slurmd|slurmctld|topo)");
    static const Pattern job_lines(R"((?m)^(?:(?:srun|slurmstepd[\w-]*): |\d+: GPU \d+: |Traceback \(most))");
    return (output_name.occurs_in(name) && !listing_name.occurs_in(base_name(name))) || job_lines.occurs_in(sample);
}

bool is_json_or_xml(std::string_view text) {
    if (trim(text).substr(0, 1).find_first_of("{[<") != 0) {
        return false;
    }
    static const Pattern opening(R"(^\s*(?:\{\s*"|\[\s*[{"]|<[?!a-z]))");
    return opening.occurs_in(text);
}

/// "slurmd.log.2" or "slurmd.log-20240301".
bool names_rotated_log(std::string_view name) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    return stem != name && (stem.ends_with(".log.") || stem.ends_with(".log-"));
}

DocumentKind kind_of_code(std::string_view text, std::string_view name) {
    if (looks_like_front_end(text, name)) {
        return DocumentKind::front_end;
    }
    if (looks_like_container(text)) {
        return DocumentKind::container;
    }
    const bool is_python = name.ends_with(".py") || contains(text.substr(0, text.find('\n')), "python");
    if (!is_python && looks_like_script(text)) {
        return DocumentKind::script;
    }
    if (looks_like_program(text) || name.ends_with(".py")) {
        return DocumentKind::program;
    }
    // A file that is only sourced has no first line to tell it by.
    static const Pattern shell_name(R"((?:\.(?:sh|bash|sbatch|slurm)|bashrc)$)");
    return looks_like_script(text) || shell_name.occurs_in(name) ? DocumentKind::script : DocumentKind::unrecognised;
}

DocumentKind kind_of_listing(std::string_view text) {
    if (looks_like_slurm_output(text)) {
        return DocumentKind::slurm_output;
    }
    return looks_like_hardware(text) ? DocumentKind::hardware : DocumentKind::unrecognised;
}

DocumentKind kind_of_plain_text(std::string_view text, std::string_view name) {
    static const Pattern version(R"(^\s*slurm(?:-wlm)? \d+\.\d+)");
    const std::string_view sample = text.substr(0, sample_bytes);
    if (looks_like_daemon_log(sample)) {
        return DocumentKind::daemon_log;
    }
    if (is_job_output(sample, name) || version.occurs_in(sample)) {
        return DocumentKind::output;
    }
    DocumentKind kind = kind_of_listing(text);
    kind = kind == DocumentKind::unrecognised ? config_kind_of(text, name) : kind;
    if (kind == DocumentKind::unrecognised && looks_like_system_file(sample)) {
        return DocumentKind::system;
    }
    kind = kind == DocumentKind::unrecognised ? kind_of_code(text, name) : kind;
    const bool tells_something = kind == DocumentKind::unrecognised &&
                                 (contains(text, "execve = [") || contains(sample, "Submitted batch job") ||
                                  contains(sample, "| Processes:") || has_known_message(text));
    return tells_something ? DocumentKind::output : kind;
}

}  // namespace

DocumentKind kind_of_text(std::string_view text, std::string_view name) {
    const std::string_view content = without_prefix(text, byte_order_mark);
    if (trim(content).starts_with("#!") || name.ends_with(".py")) {
        return kind_of_code(content, name);
    }
    if (has_probe_line(content.substr(0, sample_bytes))) {
        return DocumentKind::output;
    }
    if (looks_like_topology_file(content, name)) {
        return DocumentKind::topology;
    }
    if (name.ends_with(".conf")) {
        if (const DocumentKind kind = config_kind_of(text, name); kind != DocumentKind::unrecognised) {
            return kind;
        }
    }
    if (is_json_or_xml(content)) {
        return looks_like_front_end(content, name) ? DocumentKind::front_end : kind_of_listing(content);
    }
    return kind_of_plain_text(content, name);
}

bool is_template(std::string_view text, std::string_view name) {
    static constexpr auto endings = std::to_array<std::string_view>(
        {".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template", ".gotmpl", ".epp", ".conf.erb", ".conf.in"});
    if (std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); })) {
        return true;
    }
    // In a script, "{{" may be an argument, as of docker inspect.
    static const Pattern marks(R"((?m)^\s*\{%|^(?:#SBATCH|\s*[A-Za-z]+=)[^#\n"']*(?:\{\{|<%=))");
    const bool may_be_one = name.ends_with(".conf") || text.starts_with("#!");
    return may_be_one && (contains(text, "{{") || contains(text, "{%") || contains(text, "<%=")) &&
           marks.occurs_in(text);
}

bool is_other_language(std::string_view text, std::string_view name) {
    static constexpr auto endings = std::to_array<std::string_view>(
        {"c",   "cc",     "cpp", "cxx",   "h",   "hh",   "hpp",   "cu",  "cuh",   "hip",   "f",
         "f90", "f95",    "for", "go",    "rs",  "java", "scala", "kt",  "js",    "jsx",   "ts",
         "tsx", "pl",     "pm",  "rb",    "php", "r",    "jl",    "m",   "lua",   "tcl",   "cmake",
         "mk",  "groovy", "cs",  "swift", "tf",  "tex",  "css",   "sql", "ipynb", "patch", "diff"});
    static const Pattern interpreter(R"(^#!\S*(?:/|/env +)(?:perl|ruby|node|Rscript|julia|lua|php|tclsh))");
    const std::string file = to_lower(base_name(name));
    const std::size_t dot = file.rfind('.');
    const bool is_code = file == "makefile" || file == "cmakelists.txt" ||
                         (dot != std::string::npos && std::ranges::count(endings, file.substr(dot + 1)) > 0) ||
                         (text.starts_with("#!") && interpreter.occurs_in(text));
    // sbatch takes a script in any language.
    return is_code && !(text.starts_with("#!") && contains(text, "\n#SBATCH"));
}

bool names_a_format(std::string_view name) {
    static constexpr auto endings = std::to_array<std::string_view>(
        {".conf", ".sh", ".bash", ".sbatch", ".slurm", ".py", ".json", ".xml", ".csv", ".yaml", ".yml", ".erb", ".def",
         ".service", ".lua", ".out", ".err", ".log", "Dockerfile"});
    for (const std::string_view compressed : {".gz", ".xz", ".bz2", ".zst"}) {
        name.remove_suffix(name.ends_with(compressed) ? compressed.size() : 0);
    }
    return names_rotated_log(name) ||
           std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

}  // namespace gresly
