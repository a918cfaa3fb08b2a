#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// What a code such as the j of %j stands for, with a number padded to `width`. Nothing leaves the code as it is.
using FileNamePart = std::function<std::optional<std::string>(char code, int width)>;

/// The file that a pattern of --output, --error or --input names: "slurm-%A_%3a.out".
std::string fill_file_pattern(std::string_view pattern, const FileNamePart& part_for);

}  // namespace gresly
