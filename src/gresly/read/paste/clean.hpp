#pragma once

#include "gresly/base/source.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// A paste without what mail, forums and terminals added to it.
struct CleanPaste {
    SourceId source = SourceId::none;
    /// How often each line was quoted with "> ".
    std::vector<int> quote_depths;
    /// Python's prompts or a chat's names were taken off some lines.
    bool had_prompts = false;
};

/// Takes off quoting, colour codes, escapes and inserted links, and turns typography back into ASCII.
CleanPaste clean_paste(SourceSet& sources, SourceId paste);

/// The first curly quote, long dash or no-break space of a text; empty if it has none.
std::string_view find_typography(std::string_view text);

}  // namespace gresly
