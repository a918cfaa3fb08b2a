#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace gresly {

/// The POSIX shell script that makes a host print its evidence, for `ProbeReply` to read. It only reads.
/// `slurm_conf` is one more place to look, and a GPU tool may take `patience`.
std::string probe_script(std::string_view slurm_conf, std::chrono::seconds patience);

}  // namespace gresly
