#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/registration.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The values of a gres.conf line, read as slurmd reads them.
namespace gresly::node_boot {

struct CoreList {
    /// A number past `limits::index` is given as that limit.
    Indexes cores;
    /// Slurm skips stray characters and takes a field with no digits for 0.
    bool well_formed = true;
};

CoreList read_cores(std::string_view text);

/// Nothing unless it is a list of counts with exactly one -1.
std::optional<std::vector<int>> read_links(std::string_view text);

struct LineFlags {
    DeviceVariables variables;
    bool no_variables = false;
    bool count_only = false;
    bool by_uuid = false;
    bool is_explicit = false;
    std::vector<std::string> unknown;

    [[nodiscard]] bool names_vendor() const { return variables != DeviceVariables{}; }
};

LineFlags read_flags(std::string_view text);

}  // namespace gresly::node_boot
