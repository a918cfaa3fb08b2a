#include "gresly/base/edit.hpp"
#include "gresly/base/source.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

Span span_of_first(const SourceSet& sources, SourceId id, std::string_view part) {
    const std::string_view text = sources.content(id);
    return sources.span_of(id, text.substr(text.find(part), part.size()));
}

TEST(Source, ColumnsCountCharacters) {
    SourceSet sources;
    const SourceId id = sources.add("a.conf", "one\r\nnœud two\n");
    const Location location = sources.locate(span_of_first(sources, id, "two"));
    EXPECT_EQ(location.path, "a.conf");
    EXPECT_EQ(location.line, 2);
    EXPECT_EQ(location.column, 6);
    EXPECT_EQ(sources.text(sources.line_of(span_of_first(sources, id, "ne"))), "one");
    EXPECT_EQ(sources.locate(Span::whole_file(id)).line, std::nullopt);
}

TEST(Source, KeptLinesOfALogKeepTheirNumbers) {
    SourceSet sources;
    const SourceId id = sources.add({.path = "log", .text = "a\nb\n", .line_numbers = {7, 900}});
    EXPECT_EQ(sources.locate(span_of_first(sources, id, "b")).line, 900);
}

TEST(Edit, SpansOfEditedTextLeadBackToTheOriginal) {
    SourceSet sources;
    const SourceId first = sources.add("a.conf", "A=1\nB=2\nC=3\n");
    const SourceId second = sources.add(apply_edits(
        sources, first,
        {remove_lines(sources, span_of_first(sources, first, "A")), {span_of_first(sources, first, "2"), "twenty"}}));
    EXPECT_EQ(sources.content(second), "B=twenty\nC=3\n");
    EXPECT_EQ(sources.original(span_of_first(sources, second, "C=3")), span_of_first(sources, first, "C=3"));
    EXPECT_EQ(sources.original(span_of_first(sources, second, "wen")), span_of_first(sources, first, "2"));
}

TEST(Edit, AddedLinesFollowTheFilesLineEnds) {
    const auto with_line = [](const std::string& text) {
        SourceSet sources;
        const SourceId id = sources.add("a.conf", text);
        return apply_edits(sources, id, {add_line_after(sources, Span::whole_file(id), "B=2")}).text;
    };
    EXPECT_EQ(with_line("A=1\r\n"), "A=1\r\nB=2\r\n");
    EXPECT_EQ(with_line("A=1"), "A=1\nB=2");
    EXPECT_EQ(with_line(""), "B=2\n");
}

TEST(Edit, RemovingAWordLeavesNoDoubleBlank) {
    SourceSet sources;
    const SourceId id = sources.add("a.conf", "A=1 B=2 C=3\n");
    const auto without = [&](std::string_view word) {
        return apply_edits(sources, id, {remove_word(sources, span_of_first(sources, id, word))}).text;
    };
    EXPECT_EQ(without("A=1"), "B=2 C=3\n");
    EXPECT_EQ(without("B=2"), "A=1 C=3\n");
}

}  // namespace
}  // namespace gresly
