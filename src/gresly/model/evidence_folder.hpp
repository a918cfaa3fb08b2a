#pragma once

#include "gresly/model/inputs.hpp"

#include <string_view>

namespace gresly {

inline constexpr std::string_view absent_suffix = ".absent";

/// What a path below an evidence folder says of its file: "hosts/gpu01/gres.conf.absent" gives the host,
/// the name and the extent.
Document document_at(std::string_view path);

}  // namespace gresly
