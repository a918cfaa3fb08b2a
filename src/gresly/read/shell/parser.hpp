#pragma once

#include "gresly/base/text.hpp"
#include "gresly/read/shell/syntax.hpp"

#include <string_view>

namespace gresly::shell {

/// A recursive-descent parser that never backtracks. Words are read in parse_words.cpp, simple commands in
/// parse_simple.cpp and the rest in parse_commands.cpp.
class Parser {
public:
    /// Shared with the parsers of backquotes and here-documents.
    struct Nesting {
        int depth = 0;
        bool is_too_deep = false;
    };

    Parser(const ShellText& text, Nesting& nesting) : text_(text), view_(text.view()), nesting_(nesting) {}

    Commands script();

private:
    /// What ends a run of word parts, and what is special inside it.
    enum class Context : std::uint8_t { word, quotes, document, arithmetic, index, operand, quoted_operand, pattern };

    /// A here-document whose text starts on the next line.
    struct PendingDocument {
        std::shared_ptr<Word> body;
        std::string delimiter;
        bool expands = true;
        bool strips_tabs = false;
    };

    /// Counts one level of nesting. Past the limit the rest of the text is given up.
    class Level {
    public:
        explicit Level(Parser& parser);
        Level(const Level&) = delete;
        Level& operator=(const Level&) = delete;
        ~Level() { --parser_.nesting_.depth; }

    private:
        Parser& parser_;
    };

    [[nodiscard]] bool at_end() const { return position_ >= view_.size(); }
    /// The end of the text reads as a line end.
    [[nodiscard]] char peek(std::size_t ahead = 0) const {
        return position_ + ahead < view_.size() ? view_[position_ + ahead] : '\n';
    }
    [[nodiscard]] std::string_view rest() const { return view_.substr(position_); }
    [[nodiscard]] Span span_from(std::size_t begin) const { return text_.span(begin, position_); }
    bool take(std::string_view token);
    bool take_continuation();
    std::string_view take_name();
    [[nodiscard]] bool at_word() const;
    [[nodiscard]] bool at_keyword(std::string_view keyword) const;
    bool take_keyword(std::string_view keyword);
    /// Also skips a comment.
    void skip_blanks();
    void skip_lines();

    Word word(Context context = Context::word);
    std::vector<Word> words();
    void parts(Word& word, Context context);
    [[nodiscard]] bool ends(Context context) const;
    void escape(Word& word, Context context);
    void single_quotes(Word& word);
    void double_quotes(Word& word);
    void ansi_quotes(Word& word);
    WordPart expansion(bool quoted);
    Substitution backquotes();
    Substitution substitution();
    std::optional<Parameter> braced_parameter(bool quoted);
    std::string parameter_name(bool braced);
    std::optional<Word> index();
    Word arithmetic();

    Simple simple();
    [[nodiscard]] bool at_assignment() const;
    Assignment assignment();
    bool redirection(Simple& command);
    void here_document(Simple& command);
    void read_documents();

    Commands list();
    [[nodiscard]] bool at_list_end() const;
    Command chain();
    Command pipeline();
    Command command();
    std::optional<Command> compound();
    Commands list_until(std::string_view keyword);
    If if_command();
    Case case_command();
    Command for_command();
    Command counting_loop();
    Commands loop_body();
    Test test_command();
    [[nodiscard]] bool at_function() const;
    Function function();

    const ShellText& text_;
    std::string_view view_;
    std::size_t position_ = 0;
    Nesting& nesting_;
    std::vector<PendingDocument> documents_;
};

}  // namespace gresly::shell
