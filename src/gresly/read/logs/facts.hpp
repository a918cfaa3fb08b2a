#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/hardware.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// What a daemon's log, or `slurmd -G`, shows of one machine since its latest start-up.
struct LogFacts {
    /// Empty if the lines do not name it.
    std::string host;
    /// `gpus` is known only if the log lists every detected GPU; their names are as Slurm writes them
    /// ("tesla_v100-sxm2-16gb"). `layout` is only assumed if it may be the configured one.
    Machine machine;
    /// How many physical GPUs autodetection found.
    std::optional<Located<int>> detected_gpus;
    Vendor detected_vendor = Vendor::nvidia;
    /// How many GPUs the node told the controller of.
    std::optional<Located<int>> reported_gpus;
};

std::vector<LogFacts> read_log_facts(SourceView log);

/// Every line from which a fact is read, and that is no known message, has one of these.
std::span<const std::string_view> fact_words();

}  // namespace gresly
