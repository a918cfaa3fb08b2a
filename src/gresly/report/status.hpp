#pragma once

#include "gresly/diagnose/status.hpp"
#include "gresly/report/style.hpp"

#include <string>

namespace gresly {

/// Counts by partition and type, what is not free and why, and the queue. Each node too, if there are few.
std::string status_as_text(const ClusterStatus& status, const SourceSet& sources, Style style);
std::string status_as_json(const ClusterStatus& status, std::optional<Release> release, const SourceSet& sources);
/// For node_exporter's textfile collector.
std::string status_as_prometheus(const ClusterStatus& status);
/// One page that needs no other file.
std::string status_as_html(const ClusterStatus& status, const SourceSet& sources);

/// The sign that tells the state without colour.
std::string_view sign_of(GpuState state);

}  // namespace gresly
