#pragma once

#include "gresly/base/result.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// The names in "gpu[01-04,7],r[1-2]n[1-2]", in order and with repeats. Slurm writes lists of
/// device files the same way. Fails on bad syntax and on more than `limits::hosts` names.
Result<std::vector<std::string>> expand_hostlist(std::string_view list);

/// How many names that would be, or any number past the limit, at no more cost than reading the text.
Result<std::uint64_t> count_hosts(std::string_view list);

/// The shortest list, ranging over each name's last digits, that expands to these names in this order.
std::string compress_hostlist(std::span<const std::string> names);

/// As `compress_hostlist`, after sorting the names and dropping repeats.
std::string fold_hosts(std::vector<std::string> names);

/// Orders names by their stem and then by their number, so that n9 comes before n10.
bool host_precedes(std::string_view left, std::string_view right);

}  // namespace gresly
