#include "gresly/read/logs/facts.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/detected_gpus.hpp"
#include "gresly/read/logs/gres_dump.hpp"
#include "gresly/read/logs/start_up.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace gresly {
namespace {

std::optional<int> layout_count(std::string_view digits) {
    constexpr int most = 1024;
    const std::optional<int> count = parse_integer(digits);
    return count && *count > 0 && *count <= most ? count : std::nullopt;
}

std::optional<CpuLayout> layout_from(std::string_view sockets, std::string_view cores, std::string_view threads) {
    if (!layout_count(sockets) || !layout_count(cores) || !layout_count(threads)) {
        return std::nullopt;
    }
    const CpuLayout layout{*layout_count(sockets), *layout_count(cores), *layout_count(threads)};
    return layout.threads() <= limits::index ? std::optional(layout) : std::nullopt;
}

/// The banner shows the layout that slurmd works with, which is the configured one unless it said otherwise.
void read_layout(SourceView log, std::string_view message, Machine& machine, bool& banner_is_hardware) {
    static const Pattern differs(
        R"(SocketsPerBoard=\d+:(\d+)\(hw\) CoresPerSocket=\d+:(\d+)\(hw\) ThreadsPerCore=\d+:(\d+)\(hw\))");
    static const Pattern banner(R"(^CPUs=\d+ Boards=\d+ Sockets=(\d+) Cores=(\d+) Threads=(\d+) Memory=(\d+))");
    banner_is_hardware = banner_is_hardware || contains(message, "Node reconfigured socket/core boundaries");
    if (const auto hardware = differs.find(message)) {
        if (const auto layout = layout_from((*hardware)[1], (*hardware)[2], (*hardware)[3])) {
            machine.layout = Fact<CpuLayout>::known(*layout, log.span_of((*hardware)[0]));
        }
    } else if (const auto shown = banner.find(message)) {
        const Span at = log.span_of((*shown)[0]);
        const auto layout = layout_from((*shown)[1], (*shown)[2], (*shown)[3]);
        if (layout && !machine.layout.is_known()) {
            machine.layout =
                banner_is_hardware ? Fact<CpuLayout>::known(*layout, at) : Fact<CpuLayout>::assumed(*layout, at);
        }
        if (const auto memory = parse_integer<std::int64_t>((*shown)[4])) {
            machine.memory_mb = Fact<std::int64_t>::known(*memory, log.span_of((*shown)[4]));
        }
    }
}

constexpr auto nvml_states = std::to_array<std::pair<std::string_view, Nvml>>({
    {"configured to autodetect nvml", Nvml::no_plugin},
    {"plugin name for gpu/nvml", Nvml::no_plugin},
    {"cannot find gpu plugin for gpu/nvml", Nvml::no_plugin},
    {"configured with nvml functionality, but that lib", Nvml::no_library},
    {"found but libnvidia-ml not found", Nvml::no_library},
    {"Failed to initialize NVML: Driver/library version mismatch", Nvml::version_mismatch},
    {"Failed to initialize NVML: Driver Not Loaded", Nvml::driver_not_loaded},
    {"_get_system_gpu_list_nvml: ", Nvml::ok},
});

void read_nvml_state(SourceView log, std::string_view message, Machine& machine) {
    for (const auto& [words, state] : nvml_states) {
        // After a failure slurmd still says that it detected 0 devices.
        if (contains_ignoring_case(message, words) && (state != Nvml::ok || machine.nvml.is_unknown())) {
            machine.nvml = Fact<Nvml>::known(state, log.span_of(message));
        }
    }
}

void read_files(SourceView log, std::string_view message, Machine& machine) {
    static const Pattern missing(R"(can't stat gres\.conf file (/dev[^\s:]*))");
    if (const std::string_view path = missing.group_in(message); !path.empty()) {
        machine.missing_devices.push_back({std::string(path), log.span_of(path)});
    }
    if (contains(message, "/conf-cache/")) {
        machine.configless = Fact<bool>::known(true, log.span_of(message));
    }
}

std::optional<Located<int>> count_in(SourceView log, std::string_view message, const Pattern& pattern) {
    const std::optional<int> count = parse_integer(pattern.group_in(message));
    return count && *count <= limits::index ? std::optional(Located<int>{*count, log.span_of(message)}) : std::nullopt;
}

/// The message that counts GPUs names the plugin that found them.
Vendor vendor_detected_by(std::string_view message) {
    static constexpr auto plugins = std::to_array<std::pair<std::string_view, Vendor>>(
        {{"rsmi", Vendor::amd}, {"oneapi", Vendor::intel}, {"nrt", Vendor::aws}, {"neuron", Vendor::aws}});
    const auto* const found =
        std::ranges::find_if(plugins, [&](const auto& plugin) { return contains(message, plugin.first); });
    return found == plugins.end() ? Vendor::nvidia : found->second;
}

LogFacts facts_of_slurmd(SourceView log, std::string_view host, const std::vector<std::string_view>& messages) {
    static const Pattern detected(R"((\d+) GPU system device\(s\) detected)");
    LogFacts facts{.host = std::string(host)};
    bool banner_is_hardware = false;
    for (const std::string_view message : messages) {
        read_layout(log, message, facts.machine, banner_is_hardware);
        read_nvml_state(log, message, facts.machine);
        read_files(log, message, facts.machine);
        if (const auto count = count_in(log, message, detected)) {
            facts.detected_gpus = count;
            facts.detected_vendor = vendor_detected_by(message);
        }
    }
    if (facts.machine.nvml.value_or(Nvml::ok) != Nvml::ok || shows_mig(messages)) {
        facts.detected_gpus.reset();
    }
    if (facts.detected_gpus && facts.detected_gpus->value > 0) {
        std::vector<Gpu> gpus = read_detected_gpus(log, messages);
        if (static_cast<int>(gpus.size()) == facts.detected_gpus->value) {
            for (Gpu& gpu : gpus) {
                gpu.vendor = facts.detected_vendor;
            }
            facts.machine.gpus = Fact<std::vector<Gpu>>::known(std::move(gpus), facts.detected_gpus->at);
        }
    }
    return facts;
}

bool tells_something(const LogFacts& facts) {
    const Machine& machine = facts.machine;
    return facts.detected_gpus || facts.reported_gpus || machine.layout.has_value() || machine.nvml.has_value() ||
           machine.configless.has_value() || !machine.missing_devices.empty();
}

}  // namespace

std::vector<LogFacts> read_log_facts(SourceView log) {
    static const Pattern reported(R"(gres/gpu count (?:reported lower than configured|too low) \((\d+) <)");
    std::map<std::string_view, std::vector<std::string_view>> messages_of_host;
    std::map<std::string_view, Located<int>> reported_by_node;
    GresDump dump;
    for (const LogLine& line : current_lines(log.text)) {
        const std::string_view node = node_named_in(line.message);
        if (GresDump::has_line(line.message)) {
            if (const auto counts = dump.read(line.message); counts && !counts->node.empty()) {
                reported_by_node[counts->node] = {counts->found, log.span_of(line.message)};
            }
        } else if (const auto count = count_in(log, line.message, reported); count && !node.empty()) {
            reported_by_node[node] = *count;
        } else if (line.daemon != Daemon::slurmctld) {
            messages_of_host[line.host].push_back(line.message);
        }
    }
    std::vector<LogFacts> all;
    all.reserve(messages_of_host.size() + reported_by_node.size());
    for (const auto& [host, messages] : messages_of_host) {
        all.push_back(facts_of_slurmd(log, host, messages));
    }
    for (const auto& [node, count] : reported_by_node) {
        all.push_back({.host = std::string(node), .reported_gpus = count});
    }
    std::erase_if(all, [](const LogFacts& facts) { return !tells_something(facts); });
    return all;
}

std::span<const std::string_view> fact_words() {
    static constexpr auto words = std::to_array<std::string_view>(
        {"(hw)", " Boards=", "/conf-cache/", "system device(s) detected", "GRES[gpu]", "GPU index ",
         "  Name: ", "  UUID: ", "NVLinks: ", "Device File (minor number): ", "Range - Abstract: ", "MIG mode: ",
         "matched between system and", "system-only GPU"});
    return words;
}

}  // namespace gresly
