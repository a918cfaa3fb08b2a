#pragma once

#include "support/inputs.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

namespace gresly {

/// One GPU of a hardware.json. `more` is further JSON members.
inline std::string gpu_json(int minor, int socket, const std::string& name = "NVIDIA A100-SXM4-40GB",
                            const std::string& more = "") {
    return fmt::format(R"({{"minor": {}, "socket": {}, "name": "{}"{}{}}})", minor, socket, name,
                       more.empty() ? "" : ", ", more);
}

/// The node n1, to be varied by a test. Its line is line 6 of slurm.conf.
struct SampleNode {
    std::string gres = "gpu:2";
    std::string gres_conf = "Name=gpu File=/dev/nvidia[0-1]";
    /// On 2 sockets of 4 cores of 2 threads. With none, the hardware is unknown.
    std::vector<std::string> gpus = {gpu_json(0, 0), gpu_json(1, 1)};
    std::string sizes = "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2";
    std::string nvml = "ok";
    std::string gres_types = "gpu";
    /// Further lines of slurm.conf.
    std::string settings;

    [[nodiscard]] Files files() const {
        Files result{
            {"slurm.conf", fmt::format("SlurmctldHost=ctl\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                                       "TaskPlugin=task/affinity\nGresTypes={}\nNodeName=n1 {}{}{}\n{}",
                                       gres_types, sizes, gres.empty() ? "" : " Gres=", gres, settings)},
            {"gres.conf", gres_conf + "\n"}};
        std::string list;
        for (const std::string& gpu : gpus) {
            list += (list.empty() ? "" : ", ") + gpu;
        }
        if (!gpus.empty()) {
            result["hardware.json"] =
                fmt::format(R"({{"nodes": {{"n1": {{"sockets": 2, "cores_per_socket": 4, "threads_per_core": 2,)"
                            R"("memory_mb": 64000, "nvml": "{}", "gpus": [{}]}}}}}})",
                            nvml, list);
        }
        return result;
    }
};

inline const std::string detect_with_nvml = "AutoDetect=nvml";

/// A line for each of the sample's two GPUs, with these further settings.
inline std::string two_gpu_lines(const std::string& first, const std::string& second) {
    return fmt::format("Name=gpu File=/dev/nvidia0 {}\nName=gpu File=/dev/nvidia1 {}", first, second);
}

}  // namespace gresly
