#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/evidence/config.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// Equal copies of a file are read once. Points the finding at `host`'s own copy, and repeats its edits in all.
void spread_to_copies(Finding& finding, const ConfigEvidence& config, std::string_view host = "");

/// A configless slurmd fetches the controller's files, whatever lies on its disk.
bool ignores_own_copy(const ClusterEvidence& cluster, const std::string& host);

/// Whether the file is the copy of a host that runs no daemon, and only stands in for the unseen one of the daemons.
/// With no symptom, a fault in it may be that host's alone.
bool is_doubtful_stand_in(const Context& context, const ConfigFile& file);
/// Makes a finding likely, a warning at most, and not for `--fix`.
void doubt(Finding& finding);

/// "slurm.conf", or the name of an included file.
std::string file_name_at(const Context& context, Span span);
/// Not where slurmd exits if it was built without the detector, since the evidence seldom shows how it was built.
bool is_safe_to_detect(Release release);

/// The value of a key on a line of text that the reader refused or ignored. Case is ignored.
std::optional<std::string_view> value_on_line(std::string_view line, std::string_view key);

/// What makes Slurm read a changed slurm.conf.
inline constexpr std::string_view after_changing_slurm_conf =
    "copy the file to every host, then restart slurmctld and slurmd";

/// Where a top-level setting that slurm.conf lacks belongs: its first node line, or else its last setting.
Span place_for_setting(const SlurmConf& conf);
/// Adds a top-level setting there.
Edit add_setting(const Context& context, const SlurmConf& conf, std::string_view setting);
/// Takes out a Key=Value, with its line if nothing else stands there.
Edit remove_setting(const SourceSet& sources, Span setting);
/// Adds a resource to GresTypes, or adds that line.
Edit add_gres_type(const Context& context, const SlurmConf& conf, std::string_view resource);

/// Whether it is a file that Slurm could run with, and no sketch of one: whole, not pasted, and with its ClusterName.
bool is_unabridged(const Context& context, const SlurmConf& conf);

}  // namespace gresly
