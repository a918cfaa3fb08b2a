#include "gresly/read/paste/terminal_wrap.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/paste/lines.hpp"
#include "gresly/read/paste/unwrap.hpp"
#include <algorithm>
#include <array>

namespace gresly {
namespace {

constexpr std::size_t narrowest_terminal = 40;
constexpr auto usual_widths = std::to_array<std::size_t>({72, 80, 100, 120, 132});

bool opens_a_line(std::string_view start, std::string_view line) {
    const Form form = form_of(line);
    if (form == Form::config) {
        return !continues_record(start, line);
    }
    // A table's next row has about as many cells.
    if (const std::size_t cells = split_words(line).size(); form_of(start) == Form::slurm_output &&
                                                            !contains(start, "=") && cells > 2 &&
                                                            cells + 1 >= split_words(start).size()) {
        return true;
    }
    // A message's rest may read as a sentence, or as a message.
    const bool is_rest_of_message =
        (form == Form::prose || form == Form::output) && line.front() >= 'a' && !contains(line, ": ");
    const bool is_rest_of_record = form == Form::shell && !line.starts_with('#') && form_of(start) == Form::config;
    return read_prompt(line) || (form != Form::unknown && !is_rest_of_message && !is_rest_of_record);
}

/// With nothing else to show the width, the two pieces must make one KEY=VALUE of a record that goes on.
bool makes_one_setting(std::string_view line, std::string_view next) {
    const std::string word = std::string(line.substr(line.rfind(' ') + 1)).append(next.substr(0, next.find(' ')));
    static const Pattern ends_value(R"(^[\w:,\[\]-]*[\d\]]$|^[A-Z]+$|=)");
    return std::ranges::count(word, '=') == 1 && ends_value.occurs_in(next);
}

}  // namespace

TerminalWrap::TerminalWrap(std::span<const std::string_view> lines) : goes_on_(lines.size()) {
    std::size_t width = 0;
    for (const std::string_view line : lines) {
        width = std::max(width, count_characters(line));
    }
    const auto is_full = [&](std::string_view line) { return count_characters(line) == width; };
    const bool is_certain = std::ranges::count_if(lines, is_full) > 1 || std::ranges::count(usual_widths, width) > 0;
    std::string_view start;
    for (std::size_t index = 0; width >= narrowest_terminal && index + 1 < lines.size(); ++index) {
        const std::string_view line = lines[index];
        const std::string_view next = lines[index + 1];
        start = index > 0 && goes_on_[index - 1] ? start : line;
        if (!is_full(line) || line.ends_with('\\') || next.empty() || line.starts_with('>')) {
            continue;
        }
        const Form form = form_of(start);
        // What follows a command is its output, unless it has more options.
        const bool is_typed =
            form == Form::comment || ((read_prompt(start) || start.starts_with("#SBATCH")) &&
                                      (contains(next, "--") || line.ends_with('-') || line.ends_with('=')));
        const bool is_printed =
            form == Form::config || form == Form::log || form == Form::output || form == Form::slurm_output;
        // A mailer breaks between words and drops the blank, which `unwrap` puts back.
        const bool is_between_words = !line.ends_with(' ') && !next.starts_with(' ') && continues_record(start, next) &&
                                      !makes_one_setting(line, next);
        goes_on_[index] = (is_typed || is_printed) && !opens_a_line(start, next) && !is_between_words &&
                          (is_certain || (form == Form::config && makes_one_setting(line, next)));
    }
}

}  // namespace gresly
