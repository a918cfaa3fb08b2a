#pragma once

#include "gresly/model/request.hpp"

#include <string>
#include <string_view>
#include <vector>

// The values of --gres and the --gpus options as text, for writing changed ones. The engine reads them as Slurm does.
namespace gresly {

/// "gpu:a100:2". Type and count are empty where they are left out.
struct GresEntry {
    std::string name;
    std::string type;
    std::string count;

    /// Whole GPUs, or a share of one.
    [[nodiscard]] bool is_on_gpu() const { return name == "gpu" || name == "shard" || name == "mps"; }
};

/// --gpus and the --gpus-per options, whose entries have no name.
bool counts_gpus(Option option);

/// Empty unless it is --gres or `counts_gpus`.
std::vector<GresEntry> entries_of(const GivenOption& setting);
std::string value_of(Option option, const std::vector<GresEntry>& entries);

/// Whether it changes what the job gets, and not only its name, mail or files.
bool shapes_the_job(const GivenOption& setting);

bool asks_for_gpus(const GivenOption& setting);
/// The first setting that does, or null.
const GivenOption* gpu_setting_of(const Request& request);

}  // namespace gresly
