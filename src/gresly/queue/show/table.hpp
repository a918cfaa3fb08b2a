#pragma once

#include "gresly/base/result.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The formats of squeue, sinfo and sacct.
namespace gresly {

struct Column {
    /// A letter from -o, or a name from -O.
    std::string code;
    /// Zero: as wide as its text.
    std::size_t width = 0;
    bool is_flush_right = false;
    std::string suffix;
};

struct TableFormat {
    std::string prefix;
    std::vector<Column> columns;
};

/// "%.18i %j".
TableFormat parse_letter_format(std::string_view text);
/// "JobID:.18 ,Name".
TableFormat parse_named_format(std::string_view text);
/// One line, with its end. Cells are cut to their columns.
std::string format_row(const TableFormat& format, const std::vector<std::string>& cells);

/// Something that a column can show of a `Row`.
template <typename Row> struct Field {
    /// Its letter, if it has one, and its names, with blanks between.
    std::string_view codes;
    std::string_view title;
    std::string (*value)(const Row&);
};

/// A string literal as a template's argument.
template <std::size_t size> struct Literal {
    std::array<char, size> letters{};

    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a literal is one
    constexpr Literal(const char (&text)[size]) { std::copy_n(text, size, letters.begin()); }
};

/// The value of a field that is the same for every row.
template <Literal text, typename Row> std::string always(const Row& /*unused*/) {
    return text.letters.data();
}

/// Letters keep their case, and names do not.
bool has_code(std::string_view codes, std::string_view code);

template <typename Row> const Field<Row>* field_for(std::span<const Field<Row>> fields, std::string_view code) {
    for (const Field<Row>& field : fields) {
        if (has_code(field.codes, code)) {
            return &field;
        }
    }
    return nullptr;
}

/// A format whose columns have been looked up.
template <typename Row> struct Table {
    TableFormat format;
    std::vector<const Field<Row>*> fields;

    /// `kind` is the word for its rows in an error.
    static Result<Table> of(TableFormat format, std::span<const Field<Row>> known, std::string_view kind) {
        Table table{std::move(format)};
        for (const Column& column : table.format.columns) {
            if (table.fields.emplace_back(field_for(known, column.code)) == nullptr) {
                return fail("Invalid {} format specification: {}", kind, column.code);
            }
        }
        return table;
    }

    [[nodiscard]] std::vector<std::string> titles() const {
        return for_fields([](const Field<Row>& field) { return std::string(field.title); });
    }
    [[nodiscard]] std::vector<std::string> cells(const Row& row) const {
        return for_fields([&](const Field<Row>& field) { return field.value(row); });
    }

    [[nodiscard]] std::string text(const std::vector<Row>& rows, bool with_titles) const {
        std::string lines = with_titles ? format_row(format, titles()) : "";
        for (const Row& row : rows) {
            lines += format_row(format, cells(row));
        }
        return lines;
    }

    template <typename Text> std::vector<std::string> for_fields(const Text& text_of) const {
        std::vector<std::string> texts;
        texts.reserve(fields.size());
        for (const Field<Row>* field : fields) {
            texts.push_back(text_of(*field));
        }
        return texts;
    }
};

}  // namespace gresly
