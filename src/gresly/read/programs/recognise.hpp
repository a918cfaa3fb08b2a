#pragma once

#include <string_view>

namespace gresly {

/// Python source, or the settings of accelerate. Front ends such as Dask are Python too: ask them first.
bool looks_like_program(std::string_view text);
/// A Dockerfile or an Apptainer definition.
bool looks_like_container(std::string_view text);
/// A batch script or another shell script.
bool looks_like_script(std::string_view text);

}  // namespace gresly
