#include "gresly/base/text.hpp"
#include "gresly/evidence/hardware.hpp"
#include "gresly/evidence/machine.hpp"

#include <algorithm>
#include <map>

namespace gresly {
namespace {

using Candidates = std::vector<const ExpectedNode*>;

std::int64_t schedulable_gpus(const std::vector<Gpu>& gpus) {
    std::int64_t count = 0;
    for (const Gpu& gpu : gpus) {
        count += gpu.mig && !gpu.mig->empty() ? std::ssize(*gpu.mig) : 1;
    }
    return count;
}

bool count_fits(const Machine& machine, const ExpectedNode& node) {
    return node.gpus == std::ssize(machine.gpus.or_empty()) || node.gpus == schedulable_gpus(machine.gpus.or_empty());
}

/// Whether a type in the node's Gres= is part of the name of one of the GPUs.
bool model_fits(const Machine& machine, const ExpectedNode& node) {
    const auto is_in_a_name = [&](std::string_view word) {
        const auto has_word = [&](const Gpu& gpu) {
            return contains_ignoring_case(replace_all(gpu.name, " ", "_"), word);
        };
        return word != "gpu" && !word.empty() && !parse_integer(word) &&
               std::ranges::any_of(machine.gpus.or_empty(), has_word);
    };
    const std::string words = replace_all(node.gres, ",", ":");
    return std::ranges::any_of(split(words, ':'), is_in_a_name);
}

bool are_one_kind(const Candidates& nodes) {
    return std::ranges::all_of(nodes, [&](const ExpectedNode* node) {
        const ExpectedNode& first = *nodes.front();
        return node->gpus == first.gpus && node->gres == first.gres && node->layout == first.layout;
    });
}

/// Keeps those that pass, unless none does.
template <typename Test> void prefer(Candidates& nodes, Test passes) {
    const auto fails = [&](const ExpectedNode* node) { return !passes(*node); };
    if (!std::ranges::all_of(nodes, fails)) {
        std::erase_if(nodes, fails);
    }
}

Candidates described_by(const Machine& machine, const HardwareEvidence& hardware, std::span<const ExpectedNode> all) {
    Candidates nodes;
    for (const ExpectedNode& node : all) {
        nodes.push_back(&node);
    }
    prefer(nodes, [](const ExpectedNode& node) { return node.gpus > 0 || node.in_trouble; });
    prefer(nodes, [](const ExpectedNode& node) { return node.in_trouble; });
    prefer(nodes, [](const ExpectedNode& node) { return node.gpus > 0; });
    prefer(nodes, [&](const ExpectedNode& node) {
        const Machine* own = hardware.find(std::string(node.name));
        return own == nullptr || own->gpus.is_unknown() || node.in_trouble;
    });
    if (!are_one_kind(nodes)) {
        prefer(nodes, [&](const ExpectedNode& node) { return model_fits(machine, node); });
        prefer(nodes, [&](const ExpectedNode& node) { return count_fits(machine, node); });
        prefer(nodes, [&](const ExpectedNode& node) {
            return machine.layout.has_value() && node.layout == machine.layout.value();
        });
    }
    const bool has_one_reason = are_one_kind(nodes) && (all.size() == 1 || nodes.empty() || nodes.front()->gpus > 0 ||
                                                        nodes.front()->in_trouble);
    return has_one_reason ? nodes : Candidates();
}

/// A node that is up has its GPUs and its driver, so a listing that shows less is a job's or another host's.
bool shows_less_than(const Machine& machine, const ExpectedNode& node) {
    return node.is_up && !machine.is_described && machine.gpus.is_known() &&
           schedulable_gpus(machine.gpus.value()) < node.gpus &&
           std::ranges::none_of(machine.gpus.or_empty(), &Gpu::lost);
}

bool has_unsettled_cores(const Machine& machine) {
    return machine.layout.is_unknown() &&
           std::ranges::any_of(machine.gpus.or_empty(), [](const Gpu& gpu) { return gpu.cpus && !gpu.cores; });
}

Machine as_seen_by(const ExpectedNode& node, const Machine* own, const Machine* unnamed) {
    std::vector<Listing> listings;
    if (own != nullptr) {
        listings.push_back({.machine = *own});
    }
    if (unnamed != nullptr) {
        listings.push_back({.machine = *unnamed});
        if (node.is_up) {
            listings.back().machine.missing_devices.clear();
        }
    }
    Machine machine = merge_listings(std::move(listings));
    if (shows_less_than(machine, node)) {
        machine.gpus_seen_in_job = std::exchange(machine.gpus, {});
        machine.is_listed_short = own != nullptr && own->gpus.is_known();
    }
    if (node.layout && machine.layout.is_unknown()) {
        settle_cores(machine, *node.layout);
    }
    return machine;
}

void match_full_host_names(HardwareEvidence& hardware) {
    std::vector<std::pair<std::string, std::size_t>> short_names;
    for (const auto& [host, index] : hardware.index_of_host) {
        if (const std::size_t dot = host.find('.'); dot != std::string::npos) {
            short_names.emplace_back(host.substr(0, dot), index);
        }
    }
    std::ranges::sort(short_names);
    hardware.index_of_host.insert(short_names.begin(), short_names.end());
}

}  // namespace

void attribute_hardware(HardwareEvidence& hardware, std::span<const ExpectedNode> nodes) {
    match_full_host_names(hardware);
    const Candidates described = hardware.unnamed ? described_by(*hardware.unnamed, hardware, nodes) : Candidates();
    // Nodes of one kind that have no listing of their own share a machine.
    std::map<bool, std::size_t> shared_if_up;
    for (const ExpectedNode& node : hardware.machines.empty() && described.empty() ? nodes.first(0) : nodes) {
        const std::string name(node.name);
        const Machine* own = hardware.find(name);
        const bool takes_unnamed =
            std::ranges::binary_search(described, &node) && (own == nullptr || !own->is_described);
        if (!takes_unnamed && (own == nullptr || !(shows_less_than(*own, node) || has_unsettled_cores(*own)))) {
            continue;
        }
        std::size_t index = hardware.machines.size();
        index = own == nullptr ? shared_if_up.try_emplace(node.is_up, index).first->second : index;
        if (index == hardware.machines.size()) {
            hardware.machines.push_back(as_seen_by(node, own, takes_unnamed ? &*hardware.unnamed : nullptr));
        }
        hardware.index_of_host[name] = index;
    }
}

}  // namespace gresly
