#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/symptom.hpp"

namespace gresly {

MergeReport read_merge_report(SourceView log);

}  // namespace gresly
