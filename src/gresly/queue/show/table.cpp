#include "gresly/queue/show/table.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// Takes "[.][WIDTH]" off the front of a text.
Column take_width(std::string_view& text) {
    Column column{.is_flush_right = text.starts_with('.')};
    text = without_prefix(text, ".");
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    column.width = parse_integer<std::uint16_t>(text.substr(0, digits)).value_or(0);
    text.remove_prefix(digits);
    return column;
}

}  // namespace

TableFormat parse_letter_format(std::string_view text) {
    std::size_t percent = std::min(text.find('%'), text.size());
    TableFormat format{.prefix = std::string(text.substr(0, percent))};
    while (percent < text.size()) {
        text.remove_prefix(percent + 1);
        Column column = take_width(text);
        column.code = text.substr(0, 1);
        text.remove_prefix(column.code.size());
        percent = std::min(text.find('%'), text.size());
        column.suffix = text.substr(0, percent);
        if (column.code == "%") {
            (format.columns.empty() ? format.prefix : format.columns.back().suffix) += '%' + column.suffix;
        } else {
            format.columns.push_back(std::move(column));
        }
    }
    return format;
}

TableFormat parse_named_format(std::string_view text) {
    constexpr std::size_t usual_width = 20;
    TableFormat format;
    for (const std::string_view item : split(text, ',')) {
        const std::size_t colon = item.find(':');
        Column column{.width = usual_width};
        if (colon != std::string_view::npos) {
            std::string_view rest = item.substr(colon + 1);
            column = take_width(rest);
            column.suffix = rest;
        }
        column.code = item.substr(0, colon);
        if (!item.empty()) {
            format.columns.push_back(std::move(column));
        }
    }
    return format;
}

std::string format_row(const TableFormat& format, const std::vector<std::string>& cells) {
    std::string line = format.prefix;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const Column& column = format.columns[i];
        const std::string cell = printable(cells[i]);
        if (column.width == 0) {
            line += cell;
        } else {
            line += column.is_flush_right ? fmt::format("{0:>{1}.{1}}", cell, column.width)
                                          : fmt::format("{0:<{1}.{1}}", cell, column.width);
        }
        line += column.suffix;
    }
    return line + '\n';
}

bool has_code(std::string_view codes, std::string_view code) {
    return std::ranges::any_of(split_words(codes), [&](std::string_view each) {
        return code.size() == 1 ? each == code : equal_ignoring_case(each, code);
    });
}

}  // namespace gresly
