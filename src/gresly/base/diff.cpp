#include "gresly/base/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

namespace gresly {
namespace {

struct DiffLine {
    /// ' ', '-' or '+'.
    char mark = ' ';
    std::string_view text;
};

using Lines = std::span<const std::string_view>;

std::vector<std::string_view> lines_with_ends(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

/// How many lines to skip on each side until they agree again, if that happens soon.
std::pair<std::size_t, std::size_t> changed_lines(Lines old_lines, Lines new_lines) {
    constexpr std::size_t reach = 24;
    for (std::size_t total = 1; total <= reach; ++total) {
        for (std::size_t removed = 0; removed <= total; ++removed) {
            const std::size_t added = total - removed;
            if (removed < old_lines.size() && added < new_lines.size() && old_lines[removed] == new_lines[added]) {
                return {removed, added};
            }
        }
    }
    return {std::min(reach / 2, old_lines.size()), std::min(reach / 2, new_lines.size())};
}

std::vector<DiffLine> compare_lines(Lines old_lines, Lines new_lines) {
    std::vector<DiffLine> script;
    const auto take = [&](Lines& lines, std::size_t count, char mark) {
        for (const std::string_view line : lines.first(count)) {
            script.push_back({mark, line});
        }
        lines = lines.subspan(count);
    };
    while (!old_lines.empty() || !new_lines.empty()) {
        if (!old_lines.empty() && !new_lines.empty() && old_lines.front() == new_lines.front()) {
            take(old_lines, 1, ' ');
            new_lines = new_lines.subspan(1);
        } else {
            const auto [removed, added] = changed_lines(old_lines, new_lines);
            take(old_lines, removed, '-');
            take(new_lines, added, '+');
        }
    }
    return script;
}

/// One past the last line of the hunk whose first change is at `first`.
std::size_t hunk_end(const std::vector<DiffLine>& script, std::size_t first, std::size_t context_lines) {
    std::size_t last_change = first;
    for (std::size_t i = first; i < script.size() && i <= last_change + (2 * context_lines) + 1; ++i) {
        last_change = script[i].mark == ' ' ? last_change : i;
    }
    return std::min(script.size(), last_change + context_lines + 1);
}

}  // namespace

std::string unified_hunks(std::string_view old_text, std::string_view new_text, std::size_t context_lines) {
    const std::vector<DiffLine> script = compare_lines(lines_with_ends(old_text), lines_with_ends(new_text));
    std::string patch;
    std::size_t removed = 0;
    std::size_t added = 0;
    for (std::size_t next = 0; next < script.size();) {
        if (script[next].mark == ' ') {
            ++next;
            continue;
        }
        const std::size_t begin = next - std::min(next, context_lines);
        next = hunk_end(script, next, context_lines);
        const auto hunk = std::span(script).subspan(begin, next - begin);
        const auto plus = static_cast<std::size_t>(std::ranges::count(hunk, '+', &DiffLine::mark));
        const auto minus = static_cast<std::size_t>(std::ranges::count(hunk, '-', &DiffLine::mark));
        const auto range = [](std::size_t lines_before, std::size_t count) {
            return fmt::format("{},{}", lines_before + (count > 0 ? 1 : 0), count);
        };
        patch += fmt::format("@@ -{} +{} @@\n", range(begin - added, hunk.size() - plus),
                             range(begin - removed, hunk.size() - minus));
        for (const DiffLine& line : hunk) {
            patch += fmt::format("{}{}{}", line.mark, line.text,
                                 line.text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
        }
        added += plus;
        removed += minus;
    }
    return patch;
}

}  // namespace gresly
