#include "gresly/collect/load_log.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/keywords.hpp"
#include "gresly/read/logs/start_up.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace gresly {
namespace {

constexpr std::size_t kept_line_bytes = 4096;

/// The length of the time stamp that opens a line of Slurm's own log, of the journal or of syslog.
std::size_t stamp_length(std::string_view line) {
    constexpr std::size_t month = 3;
    constexpr std::size_t shortest = 15;
    const bool named_month = line.size() > month && is_letter(line.front()) && line[month] == ' ';
    const std::size_t end = line.find_first_not_of("[0123456789-+:.TZ ", named_month ? month : 0);
    return end >= shortest && end != std::string_view::npos ? end : 0;
}

/// A line without what changes between repeats: its time and the job's number.
std::string repeat_key(std::string_view line) {
    constexpr std::string_view job = "JobId=";
    // Each start and stop counts, since a start-up reaches back to the one before.
    if (std::ranges::any_of(start_up_words(), [&](std::string_view word) { return contains(line, word); })) {
        return std::string(line);
    }
    std::string key(line.substr(stamp_length(line)));
    if (const std::size_t at = key.find(job); at != std::string::npos) {
        key.erase(at, key.find(' ', at) - at);
    }
    return key;
}

/// The latest occurrence of each message. When it is full, the older half is forgotten.
class LatestLines {
public:
    void add(std::uint32_t number, std::string_view line) {
        constexpr std::size_t entry_overhead = 128;
        line = line.substr(0, kept_line_bytes);
        const auto [entry, is_new] = newer_.try_emplace(repeat_key(line));
        entry->second.first = number;
        entry->second.second = line;
        bytes_ += is_new ? (2 * line.size()) + entry_overhead : 0;
        if (bytes_ > 16 * limits::mebibyte) {
            older_ = std::exchange(newer_, {});
            bytes_ = 0;
        }
    }

    void write_to(Source& log) && {
        newer_.merge(older_);
        std::multimap<std::uint32_t, std::string_view> in_order;
        for (const auto& [key, line] : newer_) {
            in_order.insert(line);
        }
        for (const auto& [number, line] : in_order) {
            log.line_numbers.push_back(number);
            log.text.append(line).append("\n");
        }
    }

private:
    using Lines = std::unordered_map<std::string, std::pair<std::uint32_t, std::string>>;

    Lines newer_;
    Lines older_;
    std::size_t bytes_ = 0;
};

/// Returns the number of the line that follows.
std::uint32_t keep_telling_lines(std::string_view text, std::uint32_t number, LatestLines& kept) {
    for (const std::string_view line : lines_with_keywords(text)) {
        const auto skipped = static_cast<std::size_t>(line.data() - text.data());
        number += count_newlines(text.substr(0, skipped));
        text.remove_prefix(skipped);
        for (const std::string_view drawing : split(line, '\r')) {
            if (is_useful_log_line(drawing)) {
                kept.add(number, drawing);
            }
        }
    }
    return number + count_newlines(text);
}

/// Returns the number of the line that follows.
std::uint32_t keep_all_lines(std::string_view text, std::uint32_t number, Source& log) {
    for (const std::string_view line : split_lines(text)) {
        for (const std::string_view drawing : line.empty() ? std::vector{line} : split(line, '\r')) {
            log.line_numbers.push_back(number);
            log.text.append(drawing).append("\n");
        }
        ++number;
    }
    return number - (text.empty() || text.ends_with('\n') ? 0 : 1);
}

/// The length of the lines and drawings that end within `most` bytes. A line that never ends is cut.
std::size_t whole_lines_within(std::string_view text, std::size_t most) {
    const std::size_t length = text.substr(0, most).find_last_of("\r\n") + 1;
    return most - length > limits::mebibyte ? most : length;
}

}  // namespace

bool starts_like_log(std::string_view head) {
    const std::vector<std::string_view> lines = split_lines(head.substr(0, kept_line_bytes));
    const auto stamped = std::ranges::count_if(lines, [](std::string_view line) { return stamp_length(line) > 0; });
    return 2 * static_cast<std::size_t>(stamped) > lines.size();
}

Result<> condense_log(InputStream& stream, Source& log, std::size_t end_bytes) {
    std::string window = std::exchange(log.text, {});
    // The first line stays, so that a log with nothing to say is still known for one.
    const std::size_t start =
        whole_lines_within(window, std::max(end_bytes, std::min(window.find('\n'), kept_line_bytes) + 1));
    std::uint32_t number = keep_all_lines(std::string_view(window).substr(0, start), 1, log);
    window.erase(0, start);
    LatestLines kept;
    for (bool more = true; more;) {
        const auto count = stream.append_to(window, limits::mebibyte / 4);
        if (!count) {
            return pass_on(count);
        }
        more = *count > 0;
        const std::size_t middle = window.size() - std::min(window.size(), end_bytes);
        const std::size_t done = more || end_bytes > 0 ? whole_lines_within(window, middle) : middle;
        number = keep_telling_lines(std::string_view(window).substr(0, done), number, kept);
        window.erase(0, done);
    }
    std::move(kept).write_to(log);
    keep_all_lines(window, number, log);
    return {};
}

}  // namespace gresly
