#include "gresly/model/hardware.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

namespace gresly {
namespace {

// As in /proc/driver/nvidia-caps/mig-minors: each GPU has 15 instances, each with a file of its own and 8 more.
constexpr int general_mig_files = 3;
constexpr int mig_files_per_instance = 9;
constexpr int mig_files_per_gpu = 15 * mig_files_per_instance;

/// The name as AutoDetect spells it, from the model on and as far as Gres= can hold it.
std::string model_part_of(const Gpu& gpu) {
    static const LazyRE2 model = {R"(^(?:(?:nvidia|tesla|geforce|quadro|amd|instinct|radeon)_)*([\w.-]*))",
                                  RE2::Latin1};
    std::string part;
    RE2::PartialMatch(replace_all(to_lower(gpu.name), " ", "_"), *model, &part);
    part.erase(part.find_last_not_of("_-.") + 1);
    return part.empty() ? std::string(name_of(gpu.vendor)) : part;
}

}  // namespace

std::string_view name_of(Vendor vendor) {
    constexpr std::array<std::string_view, all_vendors.size()> names{"nvidia", "amd", "intel", "aws"};
    return names.at(static_cast<std::size_t>(vendor));
}

std::string_view name_of(Nvml state) {
    constexpr std::array<std::string_view, all_nvml_states.size()> names{
        "ok", "no-plugin", "no-library", "no-dev-symlink", "driver-not-loaded", "version-mismatch"};
    return names.at(static_cast<std::size_t>(state));
}

bool has_nvlinks(const Gpu& gpu) {
    return gpu.nvlinks && std::ranges::any_of(*gpu.nvlinks, [](int count) { return count > 0; });
}

std::string device_file_of(const Gpu& gpu) {
    constexpr std::array<std::string_view, all_vendors.size()> stems{"nvidia", "dri/renderD", "dri/renderD", "neuron"};
    return gpu.minor ? fmt::format("/dev/{}{}", stems.at(static_cast<std::size_t>(gpu.vendor)), *gpu.minor) : "";
}

std::string capability_file(int minor) {
    return fmt::format("/dev/nvidia-caps/nvidia-cap{}", minor);
}

std::vector<int> mig_capability_minors(int gpu_minor, int gpu_instance, int compute_instance) {
    const int first = general_mig_files + mig_files_per_gpu * gpu_minor + mig_files_per_instance * gpu_instance;
    return {first, first + 1 + compute_instance};
}

std::optional<MigFileOwner> owner_of_mig_file(int minor) {
    if (minor < general_mig_files) {
        return std::nullopt;
    }
    const int place = minor - general_mig_files;
    return MigFileOwner{.gpu_minor = place / mig_files_per_gpu,
                        .instance_minor = minor - place % mig_files_per_instance};
}

std::string gres_type_of(const Gpu& gpu, const std::vector<Gpu>& all) {
    static const LazyRE2 number_and_variant = {R"(^\D*\d[^_-]*(?:_(?:ti|super|ada))*)"};
    const std::string model = model_part_of(gpu);
    re2::StringPiece rest(model);
    std::size_t length = RE2::Consume(&rest, *number_and_variant) ? model.size() - rest.size() : model.size();
    const auto has_it_too = [&](const Gpu& other) {
        return other.name != gpu.name && contains(model_part_of(other), model.substr(0, length));
    };
    while (length < model.size() && std::ranges::any_of(all, has_it_too)) {
        length = std::min(model.find_first_of("_-", length + 1), model.size());
    }
    return model.substr(0, length);
}

std::string normal_pci_address(std::string_view text) {
    static const LazyRE2 address = {R"((?i)(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7]))"};
    std::string domain;
    std::string rest;
    if (!RE2::FullMatch(text, *address, &domain, &rest)) {
        return "";
    }
    domain.erase(0, domain.find_first_not_of('0'));
    return to_lower(fmt::format("{:0>4}:{}", domain, rest));
}

std::string describe(const std::vector<Gpu>& gpus) {
    if (gpus.empty()) {
        return "no GPUs";
    }
    std::vector<std::string> models;
    std::map<std::string, int> counts;
    std::int64_t instances = 0;
    for (const Gpu& gpu : gpus) {
        const std::string model = gpu.name + (gpu.name_is_cut ? "..." : "");
        if (!gpu.name.empty() && counts[model]++ == 0) {
            models.push_back(model);
        }
        instances += gpu.mig ? std::ssize(*gpu.mig) : 0;
    }
    for (std::string& model : models) {
        model = fmt::format("{} x {}", counts[model], model);
    }
    if (instances > 0) {
        models.push_back("split into " + counted(instances, "MIG instance"));
    }
    if (const auto lost = std::ranges::count(gpus, true, &Gpu::lost); lost > 0) {
        models.push_back(fmt::format("{} lost", lost));
    }
    return counted(std::ssize(gpus), "GPU") + (models.empty() ? "" : ": " + join(models, ", "));
}

std::string describe_layout(const CpuLayout& layout) {
    return fmt::format("{} x {} x {}", counted(layout.sockets, "socket"), counted(layout.cores_per_socket, "core"),
                       counted(layout.threads_per_core, "thread"));
}

void Gpu::add_fault(const CardFault& fault) {
    if (fault.count > 0 && std::ranges::count(faults, fault.kind, &CardFault::kind) == 0) {
        faults.push_back(fault);
    }
}

bool Machine::shows_several_mig_instances() const {
    constexpr int first_such_branch = 570;
    const std::string_view version = driver_version.or_empty();
    return parse_integer(version.substr(0, version.find('.'))) >= first_such_branch;
}

}  // namespace gresly
