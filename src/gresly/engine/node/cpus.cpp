#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/engine/node/steps.hpp"
#include "gresly/model/node_behaviours.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly::node_boot {
namespace {

bool is_plausible(const CpuLayout& layout) {
    return std::int64_t{layout.sockets} * layout.cores_per_socket <= limits::index &&
           std::int64_t{layout.cores()} * layout.threads_per_core <= limits::index;
}

/// In an excerpt, the cores may stand on a DEFAULT line that was left out.
bool states_layout(const NodeLine* line, const SlurmConf& conf) {
    return line != nullptr && (conf.is_complete() || line->cores_per_socket) && is_plausible(line->layout());
}

bool believes_line(const Boot& boot) {
    return boot.overrides_hardware() || boot.slurmd_has("config_overrides");
}

/// The NUMA nodes or caches that slurmd counts as sockets. Null if it counts the real ones.
const Fact<int>* socket_substitutes(const Boot& boot) {
    if (boot.slurmd_has("l3cache_as_socket")) {
        return &boot.setup.machine->l3_caches;
    }
    return boot.slurmd_has("numa_node_as_socket") ? &boot.setup.machine->numa_nodes : nullptr;
}

bool has_unknown_sockets(const Boot& boot) {
    const Fact<int>* const sockets = socket_substitutes(boot);
    const Fact<CpuLayout>& layout = boot.setup.machine->layout;
    return sockets != nullptr &&
           (!layout.is_known() || !sockets->is_known() || layout.value().cores() % sockets->value() != 0);
}

/// What slurmd counts of the machine's CPUs.
Fact<CpuLayout> machine_layout(const Boot& boot) {
    const Machine& machine = *boot.setup.machine;
    if (machine.performance_layout.is_known() && boot.release.has(behaviour::leaves_out_efficiency_cores) &&
        !boot.slurmd_has("allow_ecores")) {
        return machine.performance_layout;
    }
    if (socket_substitutes(boot) == nullptr || has_unknown_sockets(boot)) {
        return machine.layout;
    }
    const CpuLayout& real = machine.layout.value();
    const int sockets = socket_substitutes(boot)->value();
    return Fact<CpuLayout>::known({sockets, real.cores() / sockets, real.threads_per_core}, machine.layout.at());
}

/// Whether slurmd gives up the line's figures for the machine's.
bool is_too_small(const Boot& boot) {
    const Fact<CpuLayout>& actual = boot.counted_layout;
    const NodeLine* const line = boot.setup.definition;
    return actual.is_known() && line != nullptr && !believes_line(boot) && actual.value().threads() < line->cpu_count();
}

/// The machine as slurmd sees it.
CpuLayout seen_layout(const Boot& boot) {
    const CpuLayout actual = boot.counted_layout.value();
    const CpuLayout flat{actual.threads(), 1, 1};
    const NodeLine* const line = boot.setup.definition;
    const bool hidden =
        line != nullptr && line->layout() == flat && boot.release.has(behaviour::flat_line_hides_topology);
    return hidden ? flat : actual;
}

/// Linux on x86 numbers the first thread of every core, and then the second ones.
int thread_at(const CpuLayout& actual, int cpu_id) {
    return cpu_id % actual.cores() * actual.threads_per_core + cpu_id / actual.cores();
}

void add_to_reason(Boot& boot, std::string_view text) {
    boot.result.reason.append(boot.result.reason.empty() ? "" : ", ").append(text);
}

void validate_cpus(Boot& boot, const NodeLine& line) {
    const CpuLayout actual = boot.counted_layout.value_or(line.layout());
    if (!is_too_small(boot) || actual.threads() >= line.cpu_count()) {
        return;
    }
    boot.drain(node_reason::TooFewCpus{actual, line.cpu_count()});
    add_to_reason(boot, "Low socket*core*thread count, Low CPUs");
}

int required_memory_percent(const SlurmConf& conf) {
    constexpr std::string_view key = "node_reg_mem_percent=";
    const Setting* const parameters = conf.find("SlurmctldParameters");
    for (const std::string_view item : split(parameters == nullptr ? std::string_view() : parameters->value, ',')) {
        if (starts_with_ignoring_case(item, key)) {
            return parse_integer(item.substr(key.size(), item.find('.') - key.size())).value_or(100);
        }
    }
    return 100;
}

void validate_memory(Boot& boot, const NodeLine& line) {
    const Fact<std::int64_t>& memory = boot.setup.machine->memory_mb;
    if (!memory.is_known() || !line.real_memory || boot.overrides_hardware() ||
        memory.value() >= line.real_memory->value) {
        return;
    }
    const std::int64_t configured = line.real_memory->value;
    const int percent = required_memory_percent(*boot.setup.controller);
    if (static_cast<double>(memory.or_zero()) * 100 >= static_cast<double>(configured) * percent) {
        return;
    }
    boot.drain(node_reason::TooLittleMemory{memory.or_zero(), configured});
    add_to_reason(boot, "Low RealMemory");
    if (boot.release.has(behaviour::low_memory_gives_figures)) {
        boot.result.reason +=
            fmt::format(" (reported:{} < {}.00% of configured:{})", memory.or_zero(), percent, configured);
    }
}

}  // namespace

void settle_layout(Boot& boot) {
    const NodeSetup& setup = boot.setup;
    boot.counted_layout = machine_layout(boot);
    const Fact<CpuLayout>& actual = boot.counted_layout;
    const bool is_stated = states_layout(setup.definition, *setup.config.slurm);
    CpuLayout& layout = boot.result.layout;
    const bool may_be_corrected = has_unknown_sockets(boot) && boot.release.has(behaviour::hardware_corrects_sockets);
    boot.layout_is_known = (is_stated && !may_be_corrected) || (actual.is_known() && !has_unknown_sockets(boot));
    boot.result.assumed.layout = !actual.is_known();
    if (actual.is_known() && (!is_stated || is_too_small(boot))) {
        layout = actual.value();
    } else if (setup.definition != nullptr && is_plausible(setup.definition->layout())) {
        layout = setup.definition->layout();
    }
    if (actual.is_known() && actual.value().cores() == layout.cores() && !believes_line(boot) &&
        !has_unknown_sockets(boot) && boot.release.has(behaviour::hardware_corrects_sockets)) {
        const CpuLayout seen = seen_layout(boot);
        layout = {seen.sockets, seen.cores_per_socket, layout.threads_per_core};
    }
    const NodeLine* const line = setup.controller_definition;
    boot.result.cpus = line != nullptr && (is_stated || line->cpus) ? line->cpu_count() : layout.threads();
}

// slurmd turns the driver's CPU ids into threads and those into cores. Both steps walk the node's line and not the
// machine, so where the two differ the result is no longer the GPU's socket.
Indexes reported_affinity(const Boot& boot, const Indexes& near) {
    const Fact<CpuLayout>& actual = boot.counted_layout;
    const CpuLayout& layout = boot.result.layout;
    if (!actual.is_known() || actual.value() == layout) {
        return near;
    }
    const int stride = boot.release.has(behaviour::affinity_uses_real_threads) ? seen_layout(boot).threads_per_core
                                                                               : layout.threads_per_core;
    const auto for_each_thread = [&](auto visit) {
        for (int core = 0; core < layout.cores(); ++core) {
            for (int thread = 0; thread < layout.threads_per_core; ++thread) {
                visit(core, static_cast<int>((std::int64_t{core} * stride + thread) % actual.value().threads()));
            }
        }
    };
    std::vector<bool> threads(actual.value().threads());
    for_each_thread([&](int /*core*/, int cpu_id) {
        if (std::ranges::binary_search(near, cpu_id % actual.value().cores())) {
            threads[thread_at(actual.value(), cpu_id)] = true;
        }
    });
    Indexes cores;
    for_each_thread([&](int core, int thread) {
        if (threads[thread] && (cores.empty() || cores.back() != core)) {
            cores.push_back(core);
        }
    });
    return cores;
}

void validate_size(Boot& boot) {
    if (const NodeLine* const line = boot.setup.controller_definition) {
        validate_cpus(boot, *line);
        validate_memory(boot, *line);
    }
}

}  // namespace gresly::node_boot
