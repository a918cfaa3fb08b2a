#pragma once

#include "gresly/engine/job/search.hpp"

namespace gresly {

/// Says why a search of the idle partition found nothing.
Refusal explain_no_place(NodeSearch& search, const EffectiveRequest& needs, const Request& request);

}  // namespace gresly
