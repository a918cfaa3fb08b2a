#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/inputs.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

inline constexpr std::array config_kinds{DocumentKind::slurm_conf, DocumentKind::gres_conf, DocumentKind::cgroup_conf};

bool is_config_kind(DocumentKind kind);

/// slurm_conf, gres_conf or cgroup_conf for such a file, an excerpt or an included part; else unrecognised.
/// The name, which may be empty, decides only where the text does not.
DocumentKind config_kind_of(std::string_view text, std::string_view name);

/// The same for one line, by its keys alone. A comment or an Include line is unrecognised.
DocumentKind config_kind_of_line(std::string_view line);

/// The paths on a file's Include lines, as written.
std::vector<Located<std::string>> include_targets(SourceView source);

}  // namespace gresly
