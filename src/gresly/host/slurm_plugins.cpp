#include "gresly/host/slurm_plugins.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/host/system_files.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

std::vector<std::string> slurm_prefixes(const std::string& root) {
    std::vector<std::string> prefixes;
    const std::string path = environment_variable("PATH");
    for (const std::string_view folder : split(path, ':')) {
        if (path_exists(fmt::format("{}{}/slurmd", root, folder)) ||
            path_exists(fmt::format("{}{}/scontrol", root, folder))) {
            prefixes.push_back(fmt::format("{}/..", folder));
        }
    }
    prefixes.insert(prefixes.end(), {"/usr/local", "/usr", "/opt/slurm"});
    return prefixes;
}

}  // namespace

std::optional<bool> slurm_has_nvml_plugin(const std::string& root) {
    for (const std::string& prefix : slurm_prefixes(root)) {
        for (const std::string_view libraries :
             {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib/powerpc64le-linux-gnu"}) {
            for (const std::string_view package : {"slurm", "slurm-wlm"}) {
                const std::string plugins = fmt::format("{}{}/{}/{}/", root, prefix, libraries, package);
                if (path_exists(plugins + "gres_gpu.so")) {
                    return path_exists(plugins + "gpu_nvml.so");
                }
            }
        }
    }
    return std::nullopt;
}

}  // namespace gresly
