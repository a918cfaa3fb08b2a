#pragma once

#include "gresly/read/shell/run.hpp"
#include "gresly/read/shell/syntax.hpp"

#include <functional>
#include <span>
#include <vector>

namespace gresly::shell {

/// Collects the words that one word of a script expands to.
class Fields {
public:
    /// With no separators nothing is split.
    explicit Fields(std::string separators) : separators_(std::move(separators)) {}

    void add_whole(const ShellText& text);
    void add_split(const ShellText& text);
    /// Ends a word between the elements of an array.
    void separate();
    [[nodiscard]] std::vector<ShellText> finish() &&;

private:
    void end_word();

    std::string separators_;
    std::vector<ShellText> words_;
    ShellText current_;
    bool started_ = false;
    /// White space ended the last word, so that a separator which follows it belongs to the same gap.
    bool in_gap_ = false;
};

/// IFS, or its default.
std::string separators_of(const ShellScope& scope);

class Expander {
public:
    /// Follows the commands in `$( )` and gives their output.
    using Substitute = std::function<ShellText(const Commands&, Span)>;

    Expander(ShellScope& scope, ShellBudget& budget, Substitute substitute)
        : scope_(scope), budget_(budget), substitute_(std::move(substitute)) {}

    /// As arguments of a command. An unknown word may stand for any number of words.
    std::vector<ShellWord> fields(std::span<const Word> words);
    /// As the value of an assignment.
    ShellText text(const Word& word);
    /// With its quoted characters escaped.
    ShellText pattern(const Word& word);
    ShellText number(const Word& expression, Span at);

private:
    struct Value {
        /// None: it is unset.
        std::vector<ShellText> items;
        /// The script does not set it, so it has whatever the submitter gave it.
        bool is_inherited = false;
        bool is_list = false;
        bool is_opaque = false;
    };

    void add_fields(const Word& word, std::vector<ShellWord>& result);
    void add_part(const WordPart& part, bool splits_literals, Fields& fields);
    void add(ShellText text, bool splits, Fields& fields);
    void add_parameter(const Parameter& parameter, const WordPart& part, Fields& fields);
    /// Whether the operand of `:-`, `:=` or `:+` took the value's place.
    bool add_operand(const Parameter& parameter, const Value& value, const WordPart& part, Fields& fields);
    Value look_up(const Parameter& parameter, Span at);
    void modify(const Parameter& parameter, Value& value);

    ShellScope& scope_;
    ShellBudget& budget_;
    Substitute substitute_;
    /// A default is being expanded in place of an inherited value.
    bool assuming_ = false;
};

}  // namespace gresly::shell
