#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/submission.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// An option that is added (no `from`), dropped (no `to`) or replaced.
struct OptionChange {
    std::optional<GivenOption> from;
    std::optional<GivenOption> to;
};

/// Changes to a request that are made together.
using Amendment = std::vector<OptionChange>;

/// Whether Dask generates it, so that only job_directives_skip can drop it.
bool is_written_by_dask(const GivenOption& setting, const Submission& submission);

/// "-n 6" where the user wrote that, so that it can be found. Otherwise its `spelling`.
std::string as_written(const GivenOption& setting, const SourceSet& sources);

OptionChange dropping(const GivenOption& setting);
OptionChange changing(const GivenOption& setting, std::string value);
OptionChange replacing(const GivenOption& setting, std::string_view name, std::string value);
/// Changes the option of that name, or adds it.
OptionChange setting_in(const Request& request, std::string_view name, std::string value);

Request amended(Request request, const Amendment& amendment);
/// `first` and then `second`, with two changes to one option made into one.
Amendment followed_by(Amendment first, const Amendment& second);

/// Says what to change, with the edits to the user's own text if all of them can be made there.
Fix fix_from(const Amendment& amendment, const Submission& submission, const SourceSet& sources);

}  // namespace gresly
