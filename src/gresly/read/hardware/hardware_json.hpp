#pragma once

#include "gresly/base/result.hpp"
#include "gresly/base/source.hpp"
#include "gresly/model/hardware.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// One entry of hardware.json.
struct DescribedHosts {
    std::vector<std::string> hosts;
    Machine machine;
};

bool looks_like_hardware_json(std::string_view text);
/// The error names the host and the key.
Result<std::vector<DescribedHosts>> read_hardware_json(SourceView source);

}  // namespace gresly
