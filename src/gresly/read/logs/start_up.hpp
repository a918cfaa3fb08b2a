#pragma once

#include "gresly/read/logs/log_line.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// The lines of a text that hold a keyword, less those that a daemon wrote before its latest start-up.
std::vector<LogLine> current_lines(std::string_view text);

/// When a log begins and ends, to tell which of a daemon's rotated logs is the current one.
struct LogPeriod {
    std::optional<std::int64_t> latest_start;
    std::optional<std::int64_t> end;
};

LogPeriod period_of(std::string_view log);

/// Every line that marks a start-up or its end has one of these.
std::span<const std::string_view> start_up_words();

}  // namespace gresly
