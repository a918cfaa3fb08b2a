#include "gresly/read/paste/lines.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/logs/log_line.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>
#include <span>

namespace gresly {
namespace {

std::optional<Form> form_of_mark(std::string_view line) {
    static const Pattern fence(R"(^(?:```+|~~~+) ?[\w+.-]*(?: #.*)?$|^\{(?:code|noformat)[^}]*\}$|^\[/?code\]$)");
    static const Pattern omission(
        R"((?i)^#? ?[\[(<]? ?(?:\.{2,}|(?:\. )+\.|(?:\.\.\. ?)?(?:snip\w*|(?:\w+ ){0,4}(?:omitted|truncated))(?: ?\.\.\.)?) ?[\])>]?$)");
    static const Pattern heading(R"(^(?:<summary>|[-=#*_`> ]*)(?:[Ff]ile:? )?[\w./~-]+(?:</summary>|[-=#*_`<: ]*)$)");
    static const Pattern caption(R"(^-{3,} ?\w[\w -]{0,30}-{3,}$)");
    if (line.empty()) {
        return Form::blank;
    }
    if (fence.occurs_in(line)) {
        return Form::fence;
    }
    if (line.size() >= 4 && line.find_first_not_of("-=_*") == std::string_view::npos) {
        return Form::ruler;
    }
    if (omission.occurs_in(line)) {
        return Form::omission;
    }
    if (line.starts_with("#!") || line.starts_with("#SBATCH")) {
        return Form::shell;
    }
    if (heading.occurs_in(line) && !last_file_name(line).empty() && !line.starts_with("./")) {
        return Form::heading;
    }
    if (caption.occurs_in(line)) {
        return Form::ruler;
    }
    return line.starts_with('#') ? std::optional(Form::comment) : std::nullopt;
}

/// Lines that only a program prints, however much they read as sentences.
std::optional<Form> form_of_printed(std::string_view line) {
    static const Pattern bare_log(
        R"(^(?:debug\d?: |(?:gpu|gres)/\w+: |Gres Name=|GRES\[|(?:error|fatal|warning): .*(?:GRES|gres|_node|[Nn]ode |nvml|abs_to_mac)|)"
        R"(\S+ slurm(?:ctl)?d\.service - |Loaded: loaded|Active: (?:active|failed)|-- Logs ))");
    static const Pattern output(
        R"(^(?:\d+: +|\[[\w ]+\]: ?)?(?:(?:srun|sbatch|salloc|slurmstepd[\w-]*|scontrol|sinfo): |[\w.]*(?:Error|Exception|Warning): |)"
        R"(Traceback \(most|File ".*", line \d|Submitted batch job \d|slurm(?:-wlm)? \d\d\.\d\d\S*$)|)"
        R"(^\S+:\d+:\d+ \[\d+\] |^\S+: Test (?:CUDA|NCCL) failure|^App \d+ output: |^\d+: \S|^\[rank\d+\]:|)"
        R"(^\[ *\d+\.\d{6}\] |^(?:Initializing distributed|GPU available): )");
    static const Pattern slurm_output(
        R"(^NodeName=\S+ (?:Arch=|CoresPerSocket=\d+\s*$)|^JobId=\d|^(?:CPUAlloc|AvailableFeatures|CfgTRES|AllocTRES|ReqTRES|)"
        R"(JobState|TresPer\w+|GresUsed|BootTime|NumNodes)=|^Reason=.*(?:gres|Low |\[\w+@)|^State=[A-Z]+\*?\+[A-Z]|)"
        R"(^[A-Z][a-z]\w+ {2,}= |^SLURM_VERSION +=|^Configuration data as of|^[A-Z][\w ]+ Configuration:$|^Slurmctld\(|)"
        R"(^AllowGroups=\S+ \w+Accounts=\S+ \w+Qos=\S+$|^PartitionName=.* TotalCPUs=|)"
        R"(^(?:[A-Z:_()/]+[ |]+)*(?:PARTITION|NODELIST|HOSTNAMES|JOBID|REASON|GRES)[ |]+[A-Z:_()/| ]{4,}$|^JobID[ |]+[A-Z])");
    static const Pattern hardware(
        R"(^GPU \d+: .*(?:UUID|NVIDIA|Tesla)|^MIG \d+g\.|^\|.*(?:NVIDIA-SMI|MiB)|^\+[-=+]{20}|^GPU0\s+(?:GPU1|CPU|NIC|mlx|X)|)"
        R"(^GPU\[\d+\]|^=+ ?(?:ROCm|NVSMI)|^(?:Architecture|CPU\(s\)|Thread\(s\) per core|Socket\(s\)): |^UpTime=\d|^Found \S+ with Autodetect=|)"
        R"(^(?:\w{4}:)?\w\w:\w\w\.\d [^:]*(?:controller|accelerators)[^:]*: |^c[rw-]{9}.* (?:/dev/)?(?:nvidia|renderD|kfd)|)"
        R"(^(?:/dev/nvidia[\w-]*\s*)+$|^NVRM version: |^index, \w)");
    if (read_log_line(line).from_daemon || bare_log.occurs_in(line)) {
        return Form::log;
    }
    if (output.occurs_in(line)) {
        return Form::output;
    }
    if (slurm_output.occurs_in(line)) {
        return Form::slurm_output;
    }
    return hardware.occurs_in(line) ? std::optional(Form::hardware) : std::nullopt;
}

std::optional<Form> form_of_code(std::string_view line) {
    static const Pattern shell(
        R"(^(?:export \w+=|unset \w+$|module (?:load|purge|add)|ml \S+$|source \S|(?:conda|mamba) activate|cd \S+$|echo |)"
        R"(set [-+]\w|for \w+ in .*(?:; *do|[}\d)])$|if \[|(?:do|done|fi|then|wait)$|[A-Z][A-Z_\d]*=\S|exec ))");
    static const Pattern launch(
        R"(^(?:(?:python[\d.]*|torchrun|mpirun|mpiexec|deepspeed|bash) +(?:-|\S+\.\w+)|accelerate launch|)"
        R"((?:singularity|apptainer|docker) (?:exec|run) |\./\S))");
    static const Pattern python(
        R"(^(?:import [\w.]+(?:$|,| as )|from [\w.]+ import |def \w+\(|class \w+[(:]|if __name__|)"
        R"([\w.]+ ?= ?[\w.]+[(\[]|[\w]+(?:\.\w+)+\(.*\)$|SLURMCluster\())");
    static const Pattern container(R"(^(?:FROM \S+[:/]\S|RUN \S|ENV \w+[= ]|Bootstrap: \w))");
    static const Pattern system(R"(^(?:\[(?:Unit|Service|Install)\]$|Start-Date: \d|[-dl][rwxs-]{9}[.+]? +\d|)"
                                R"((?:account|session|auth) +(?:required|sufficient|include|optional) ))");
    static const Pattern yaml(R"(^(?:(?:batch_connect|script|native|jobqueue|slurm):$|compute_environment: |<%))");
    for (const auto& [pattern, form] :
         {std::pair(&shell, Form::shell), std::pair(&python, Form::python), std::pair(&container, Form::container),
          std::pair(&system, Form::system), std::pair(&yaml, Form::yaml)}) {
        if (pattern->occurs_in(line)) {
            return form;
        }
    }
    return launch.occurs_in(line) && !reads_as_sentence(line) ? std::optional(Form::shell) : std::nullopt;
}

bool is_setting(std::string_view line) {
    if (starts_with_ignoring_case(line, "include ")) {
        return split_words(line).size() == 2 && !is_space(line.back());
    }
    if (!contains(line, "=")) {
        return false;
    }
    static const Pattern setting(R"(^[A-Za-z]+ ?=)");
    return setting.occurs_in(line) && !reads_as_sentence(line.substr(0, line.find('#'))) &&
           config_kind_of_line(line) != DocumentKind::unrecognised;
}

/// The first line that `slurmd -C` or scontrol prints could be one of slurm.conf.
bool shows_record_is_printed(const PasteLine& next) {
    static const Pattern second_line(R"(^\s*(?:UpTime=|Found |CPUAlloc=|AllowGroups=))");
    return (next.form == Form::hardware || next.form == Form::slurm_output) && second_line.occurs_in(next.text);
}

/// `scontrol show config` aligns its values, which leaves no gap after a long key.
bool is_shown_setting(std::string_view line) {
    static const Pattern setting(R"(^[A-Z][\w\[\]]+ +=(?: |$))");
    return setting.occurs_in(line);
}

/// People blank out names, and show templates for files. Such a line is not what Slurm reads, so it is left out. A GPU
/// option stays if the job was refused, since it may have been copied from a manual with its placeholder.
void leave_out_placeholder(PasteLine& line, bool was_refused) {
    if (trim(line.text).starts_with("{%")) {
        line.form = Form::omission;
        return;
    }
    if (line.form != Form::config && !trim(line.text).starts_with("#SBATCH")) {
        return;
    }
    static const Pattern placeholder(
        R"(^[^#]*(?:#SBATCH[^#]*?)?(?:mail-user=\S+ at |<[A-Za-z][\w .@-]*>|\{\{|[^$]\{\w+\}|)"
        R"(XXX\w+XXX|[ =:](?:@[A-Z_]+@|__[A-Z][A-Z_]*__)|=(?:xxx+|XXX+|\*\*\*+)(?:$|\s)))");
    static const Pattern only_labels(
        R"(^\s*#SBATCH +(?:--(?:account|job-name|mail-\w+|output|error|chdir)|-[AJoeD])\b)");
    static const Pattern asks_for_gpus(R"(^\s*#SBATCH +--g(?:res|pus))");
    static const Pattern cut_name(R"(^\s*(?:Node|Partition)Name=\S*\.{3})");
    if ((placeholder.occurs_in(line.text) || cut_name.occurs_in(line.text)) &&
        !(was_refused && asks_for_gpus.occurs_in(line.text) && contains(line.text, "<"))) {
        const bool is_harmless = only_labels.occurs_in(line.text);
        line.form = is_harmless ? Form::comment : Form::omission;
        line.text = is_harmless ? trim(line.text).substr(0, 1) : line.text;
    }
}

/// A title may open with a setting. Among a file's lines, such words are a remark that lacks its "#".
void take_titles_for_prose(std::span<PasteLine> lines) {
    static const Pattern goes_on(
        R"(^\s*\w+=[^\s#"]+ +(?:(?:on|for|with|without|when|not|no|does|doesn't|won't|fails|gives|causes|breaks|makes) \S|)"
        R"([^=#]*\b(?:[Ee]rror|fatal)\b))");
    const auto is_apart = [&](std::size_t index) {
        return index >= lines.size() || lines[index].form == Form::blank || lines[index].form == Form::prose;
    };
    bool in_file = false;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        PasteLine& line = lines[index];
        if (line.form == Form::config && !in_file && is_apart(index + 1) && goes_on.occurs_in(line.text)) {
            line.form = Form::prose;
        }
        if (line.form != Form::blank) {
            in_file = line.form != Form::prose || trim(line.text).ends_with(':');
        }
    }
}

/// A line that grep or `cat -n` numbered, a list item or an emphasised line counts as its content, unless that is
/// nothing special.
std::string_view without_decoration(std::string_view line) {
    static const Pattern numbered(R"(^\s*(?:\S+\.conf[:-](?:\d+[:-])?|\d+[:\t]) ?(.*))");
    if (const std::string_view content = numbered.group_in(line); is_setting(content)) {
        return content;
    }
    if (trim(line).find_first_of("*+-`\xE2"
                                 "0123456789") != 0) {
        return line;
    }
    static const Pattern decorated(
        R"(^\s*(?:(?:[*+-]|\xE2\x80\xA2|\d+[.)]) +)?(?:`+([^`]+)`+|\*+([^*]+)\**|([^-\s].*?))\s*$)");
    const Groups groups = decorated.find(line).value_or(Groups{});
    const std::string_view content = std::ranges::max({groups[1], groups[2], groups[3]}, {}, &std::string_view::size);
    const Form form = form_of(content);
    const bool is_field = !groups[1].empty() && contains(content, "=");
    return (form >= Form::config && form != Form::yaml) || is_field || read_prompt(content) ? content : line;
}

}  // namespace

Form form_of(std::string_view line) {
    constexpr std::size_t enough = 1000;
    line = trim(line.substr(0, enough));
    if (const std::optional<Form> form = form_of_mark(line)) {
        return *form;
    }
    if (const std::optional<Form> form = form_of_printed(line)) {
        return *form;
    }
    if (is_setting(line)) {
        static const Pattern goes_on_in_words(R"(^[^#"]*(?:, [a-z][a-z.]* | (?:is|and|has|in|but) ))");
        return goes_on_in_words.occurs_in(line) ? Form::prose : Form::config;
    }
    if (const std::optional<Form> form = form_of_code(line)) {
        return *form;
    }
    const bool is_row_of_markdown_table = line.starts_with('|') && contains(line, "`");
    if (reads_as_sentence(line) || is_personal(line) || is_row_of_markdown_table) {
        return Form::prose;
    }
    return has_known_message(line) ? Form::output : Form::unknown;
}

std::vector<PasteLine> read_paste_lines(const SourceSet& sources, const CleanPaste& paste) {
    const bool was_refused = contains(sources.content(paste.source), "sbatch: error");
    std::vector<PasteLine> lines;
    for (const std::string_view written : split_lines(sources.content(paste.source))) {
        PasteLine line{.text = without_decoration(written), .quote_depth = paste.quote_depths.at(lines.size())};
        line.form = form_of(line.text);
        if (!lines.empty() && lines.back().form == Form::slurm_output && is_shown_setting(line.text)) {
            line.form = Form::slurm_output;
        }
        leave_out_placeholder(line, was_refused);
        line.prompt = read_prompt(line.text);
        if (line.prompt && line.prompt->style == PromptStyle::none) {
            line.prompt = line.form == Form::output || line.form == Form::heading ? std::nullopt : line.prompt;
            line.form = line.prompt ? Form::shell : line.form;
        }
        if (!lines.empty() && lines.back().form == Form::config && shows_record_is_printed(line)) {
            lines.back().form = line.form;
        }
        lines.push_back(line);
    }
    take_titles_for_prose(lines);
    return lines;
}

}  // namespace gresly
