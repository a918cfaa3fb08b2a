#pragma once

#include "gresly/host/detect.hpp"
#include "gresly/model/release.hpp"

#include <optional>
#include <string>

namespace gresly {

std::string detection_as_text(const Detection& detection);
/// A hardware.json.
std::string detection_as_json(const Detection& detection);
/// The machine's lines of slurm.conf and gres.conf, each file's under a comment that names it.
/// With no release, lines that work on every release since MIG was added.
std::string detection_as_conf(const Detection& detection, std::optional<Release> release);

}  // namespace gresly
