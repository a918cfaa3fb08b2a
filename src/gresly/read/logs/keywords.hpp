#pragma once

#include <string_view>
#include <vector>

// Every log line from which gresly reads a symptom, a fact or a start-up holds a keyword. A reader of a large log may
// drop the other lines.
namespace gresly {

/// Whether a line that holds a keyword does tell something.
bool is_useful_log_line(std::string_view line);

/// The lines of a text that hold a keyword, without their line ends.
std::vector<std::string_view> lines_with_keywords(std::string_view text);

}  // namespace gresly
