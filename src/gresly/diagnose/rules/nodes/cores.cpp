#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/nodes/gpu_facts.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gresly {
namespace {

using namespace node_reason;

constexpr Rule invalid_cores_rule{.name = "core-affinity-invalid"};
constexpr Rule layout_rule{.name = "node-layout-mismatch", .kind = "core-affinity-invalid"};
constexpr Rule distant_cores_rule{.name = "cores-on-other-socket", .kind = "core-affinity-invalid"};

std::optional<Indexes> cores_on(const GresLine& line) {
    if (!line.cores) {
        return std::nullopt;
    }
    std::string_view text = without_prefix(line.cores->value, "[");
    text.remove_suffix(text.ends_with(']') || text.ends_with(',') ? 1 : 0);
    return parse_indexes(text);
}

std::set<int> sockets_of(const Indexes& cores, const CpuLayout& layout) {
    std::set<int> sockets;
    std::ranges::transform(cores, std::inserter(sockets, sockets.end()),
                           [&](int core) { return layout.socket_of(core); });
    return sockets;
}

Indexes cores_of(const std::set<int>& sockets, const CpuLayout& layout) {
    Indexes cores;
    for (const int socket : sockets) {
        std::ranges::copy(index_range(socket * layout.cores_per_socket, layout.cores_per_socket),
                          std::back_inserter(cores));
    }
    return cores;
}

/// The cores near a line's GPUs, where the hardware shows the same for them all.
std::optional<Indexes> real_cores(const NodeCase& node, const GresLine& line) {
    const std::vector<Gpu>& gpus = *node.setup.machine->gpus;
    const std::vector<std::string> files = devices_on(line);
    std::set<std::optional<Indexes>> affinities;
    for (std::size_t index = 0; index < gpus.size(); ++index) {
        const std::string file = gpus[index].minor ? device_file_of(gpus[index]) : fmt::format("/dev/nvidia{}", index);
        if (std::ranges::count(files, file) > 0) {
            affinities.insert(gpus[index].cores);
        }
    }
    return affinities.size() == 1 ? *affinities.begin() : std::nullopt;
}

/// The whole sockets that a line was meant to name. Thread ids mostly number all cores and then their siblings.
std::optional<Indexes> meant_cores(const NodeCase& node, const GresLine& line) {
    const CpuLayout& layout = node.registration.layout;
    std::optional<Indexes> cores = real_cores(node, line);
    if (const std::optional<Indexes> written = cores_on(line);
        !cores && written && !written->empty() && written->back() < layout.threads()) {
        cores = written;
        std::ranges::transform(*cores, cores->begin(), [&](int cpu) { return cpu % layout.cores(); });
    }
    if (!cores || cores->empty() || *std::ranges::max_element(*cores) >= layout.cores()) {
        return std::nullopt;
    }
    return cores_of(sockets_of(*cores, layout), layout);
}

/// Puts the Cores of all the node's lines right.
Fix rewrite_cores(const NodeCase& node) {
    Fix fix{.safe = true};
    std::vector<std::string> values;
    for (const GresLine* const line : node.setup.gres_lines) {
        const std::optional<Indexes> meant = line->cores ? meant_cores(node, *line) : std::nullopt;
        if (line->cores && !meant) {
            fix.edits.push_back(node.remove_setting(*line, line->cores->at));
            fix.safe = false;
        } else if (meant && meant != cores_on(*line)) {
            fix.edits.push_back({line->cores->at, format_indexes(*meant)});
            fix.safe = fix.safe && (real_cores(node, *line) || node.registration.layout.sockets == 1);
            if (std::ranges::count(values, "Cores=" + fix.edits.back().text) == 0) {
                values.push_back("Cores=" + fix.edits.back().text);
            }
        }
    }
    fix.summary = values.empty() ? "remove Cores=, or name the cores of the GPU's socket" : "write " + listed(values);
    return fix;
}

Label layout_label(const NodeCase& node) {
    const NodeLine* const line = node.setup.definition;
    const CpuLayout& layout = node.registration.layout;
    if (line == nullptr) {
        return {};
    }
    return {line->cores_per_socket ? line->cores_per_socket->at : line->at,
            fmt::format("{} of {}", counted(layout.sockets, "socket"), counted(layout.cores_per_socket, "core"))};
}

std::vector<Edit> rewrite_layout(const NodeLine& line, const CpuLayout& layout) {
    std::vector<Edit> edits;
    std::string added;
    const auto set = [&](const Given<int>& size, std::string_view key, int value) {
        if (!size || !line.at.contains(size->at)) {
            added += fmt::format(" {}={}", key, value);
        } else if (size->value != value) {
            edits.push_back({size->at, std::to_string(value)});
        }
    };
    set(line.sockets_per_board ? line.sockets_per_board : line.sockets, "Sockets", layout.sockets);
    set(line.cores_per_socket, "CoresPerSocket", layout.cores_per_socket);
    set(line.threads_per_core, "ThreadsPerCore", layout.threads_per_core);
    if (!added.empty()) {
        edits.push_back({line.at.after(), added});
    }
    return edits;
}

/// The node's line describes other sockets than the machine has, and the GPUs' cores are counted in those.
NodeFinding find_wrong_layout(const NodeCase& node, const GresLine* line) {
    const Fact<CpuLayout>& real = node.setup.machine->layout;
    const NodeLine* const definition = node.setup.definition;
    if (definition == nullptr || !real.is_known() || definition->layout().cores_per_socket == real->cores_per_socket) {
        return std::nullopt;
    }
    const std::optional<Indexes> written = line == nullptr ? std::nullopt : cores_on(*line);
    const bool suits_hardware = written && !written->empty() && written->back() < real->cores() &&
                                cores_of(sockets_of(*written, *real), *real) == *written;
    const bool drains_for_it = node.fails() && (node.registration.find<CoresSplitSocket>() != nullptr ||
                                                node.registration.find<CoresOutOfRange>() != nullptr);
    const bool is_flat = !definition->cores_per_socket && !definition->sockets && !definition->sockets_per_board;
    if (line == nullptr ? !drains_for_it : !suits_hardware || !(drains_for_it || is_flat)) {
        return std::nullopt;
    }
    Finding finding =
        node.failure(layout_rule,
                     fmt::format("the node's line makes {}, and the GPUs' cores are counted in the real {}",
                                 describe_layout(definition->layout()), describe_layout(*real)),
                     {{definition->at, "other sockets than the machine's"},
                      {line == nullptr ? real.at() : line->cores->at, "by the real sockets"}},
                     "jobs are bound to other CPUs than those near their GPU");
    finding.fix =
        Fix{fmt::format("write Sockets={} CoresPerSocket={} ThreadsPerCore={}", real->sockets, real->cores_per_socket,
                        real->threads_per_core),
            real->threads() == definition->cpu_count() && !definition->boards, rewrite_layout(*definition, *real)};
    return finding;
}

Finding explain_detected_split(const NodeCase& node, const CoresSplitSocket& cause) {
    const Given<std::string> detector = node.setup.autodetect();
    Finding finding = node.failure(
        invalid_cores_rule,
        fmt::format("the detected GPU is near cores {}, which are not whole sockets", format_indexes(cause.cores)),
        {layout_label(node), {detector ? detector->at : Span(), "finds the cores of a NUMA domain"}});
    finding.fix = Fix{"make each NUMA domain a socket, with SlurmdParameters=numa_node_as_socket or l3cache_as_socket "
                      "and a node line to "
                      "match; or set AutoDetect=off and list the GPUs with whole sockets in Cores="};
    return finding;
}

Finding explain_line_cores(const NodeCase& node, const GresLine& line, std::string_view cause, std::string_view label) {
    Finding finding =
        node.failure(invalid_cores_rule, cause, {{line.cores->at, std::string(label)}, layout_label(node)},
                     fmt::format("jobs on {} are not placed near their GPUs", node.nodes));
    finding.predicts.push_back(SymptomKind::gres_cores_invalid);
    finding.fix = rewrite_cores(node);
    return finding;
}

/// Cores that take part of a socket beside another, which is never how GPUs are wired.
const GresLine* find_straddling_line(const NodeCase& node) {
    const CpuLayout& layout = node.registration.layout;
    const auto line = std::ranges::find_if(node.setup.gres_lines, [&](const GresLine* each) {
        const Indexes cores = cores_on(*each).value_or(Indexes{});
        const std::set<int> sockets = sockets_of(cores, layout);
        const bool is_one_run = !cores.empty() && cores.back() - cores.front() + 1 == std::ssize(cores);
        return sockets.size() > 1 && is_one_run && cores_of(sockets, layout) != cores;
    });
    return line == node.setup.gres_lines.end() || node.setup.definition == nullptr || node.declared_gpus() == 0
               ? nullptr
               : *line;
}

}  // namespace

NodeFinding find_invalid_cores(const NodeCase& node) {
    const auto first_with_cores =
        std::ranges::find_if(node.setup.gres_lines, [](const GresLine* line) { return line->cores.has_value(); });
    const GresLine* const first = first_with_cores == node.setup.gres_lines.end() ? nullptr : *first_with_cores;
    if (node.setup.definition != nullptr && node.setup.entries().empty()) {
        return std::nullopt;
    }
    if (NodeFinding finding = find_wrong_layout(node, first)) {
        return finding;
    }
    if (const auto* const cause = node.registration.find<CoresInvalid>()) {
        const GresLine& line = node.line(cause->line);
        return explain_line_cores(node, line, fmt::format("Cores={} is no list of cores", line.cores->value),
                                  "expected numbers such as 0-7");
    }
    if (const auto* const cause = node.registration.find<CoresOutOfRange>()) {
        const GresLine& line = node.line(cause->line);
        const Indexes written = cores_on(line).value_or(Indexes{});
        const bool are_threads = !written.empty() && written.back() < node.registration.layout.threads();
        return explain_line_cores(
            node, line, fmt::format("gres.conf names cores that the node lacks: it has only 0-{}", cause->cores - 1),
            are_threads ? "thread ids, as nvidia-smi prints them; Slurm wants core indexes" : "past the last core");
    }
    if (const auto* const cause = node.registration.find<CoresSplitSocket>(); cause != nullptr && node.fails()) {
        return cause->line && node.line(*cause->line).cores
                   ? explain_line_cores(node, node.line(*cause->line),
                                        "Cores in gres.conf takes only a part of a socket", "not whole sockets")
                   : explain_detected_split(node, *cause);
    }
    if (const GresLine* const line = node.fails() ? nullptr : find_straddling_line(node)) {
        return explain_line_cores(node, *line, "Cores in gres.conf runs from one socket into the next",
                                  "not whole sockets");
    }
    if (first != nullptr && !node.fails() && node.saw(SymptomKind::gres_cores_invalid) &&
        node.setup.definition == nullptr && !node.context.fixes_applied) {
        Finding finding =
            make_finding(invalid_cores_rule, Severity::error, fmt::format("Slurm refuses the Cores of {}", node.nodes),
                         {{first->cores->at, "must be core indexes, and whole sockets"}});
        finding.certainty = Certainty::likely;
        finding.predicts = {SymptomKind::gres_cores_invalid, SymptomKind::registration_refused};
        finding.fix =
            Fix{"name the cores of the GPU's socket, counting from 0 socket by socket; slurmd -C shows the sockets"};
        return finding;
    }
    return std::nullopt;
}

NodeFinding find_distant_cores(const NodeCase& node) {
    const Machine& machine = *node.setup.machine;
    const CpuLayout& layout = node.registration.layout;
    for (const NodeDevice& device : node.gpus()) {
        const Gpu* const gpu = physical_gpu(node, device);
        if (gpu == nullptr || !gpu->cores || gpu->cores->empty() || !device.cores || !device.line ||
            !node.line(*device.line).cores || layout != machine.layout.value_or(layout)) {
            continue;
        }
        const std::set<int> near = sockets_of(*gpu->cores, layout);
        if (std::ranges::any_of(*device.cores, [&](int core) {
                return core >= layout.cores() || near.contains(layout.socket_of(core));
            })) {
            continue;
        }
        Finding finding = make_finding(
            distant_cores_rule, Severity::warning,
            fmt::format("Cores names another socket than the GPU's, so jobs on {} run far from their GPUs", node.nodes),
            {{node.line(*device.line).cores->at,
              fmt::format("{} is near cores {}", device.files.front(), format_indexes(*gpu->cores))},
             {gpu->at, "the GPU"}});
        finding.fix = rewrite_cores(node);
        if (!gpu->minor) {
            finding.certainty = Certainty::likely;
            finding.fix->safe = false;
            finding.notes = {"this takes GPU N to be /dev/nvidiaN; nvidia-smi -q | grep Minor would settle it"};
        }
        return finding;
    }
    return std::nullopt;
}

}  // namespace gresly
