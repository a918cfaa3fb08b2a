#pragma once

#include "gresly/model/program_source.hpp"
#include "gresly/model/shell_text.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace gresly {

/// Python source with its comments and long strings blanked out. All views point into it.
class PythonCode {
public:
    struct Function {
        /// For `__init__`, that of its class.
        std::string_view name;
        /// Without `self`.
        std::vector<std::string_view> parameters;
        /// From its `def` on.
        std::string_view text;
    };

    /// From `modules_begin` on, the text is that of imported modules, and what nothing calls there is blanked out too.
    explicit PythonCode(const ShellText& text, std::size_t modules_begin = std::string::npos);
    PythonCode(const PythonCode&) = delete;
    PythonCode& operator=(const PythonCode&) = delete;
    ~PythonCode() = default;

    [[nodiscard]] Span span_of(std::string_view part) const;
    /// The first few matches.
    [[nodiscard]] std::vector<std::string_view> find_all(const re2::RE2& pattern) const;
    [[nodiscard]] std::optional<std::string_view> find(const re2::RE2& pattern) const;
    [[nodiscard]] std::optional<Span> place_of(const re2::RE2& pattern) const;
    /// The text between the bracket that ends `opening` and its partner.
    [[nodiscard]] std::string_view arguments_after(std::string_view opening) const;
    /// The lines of the `if`, `elif`, `else` and `while` that decide whether a part runs.
    [[nodiscard]] std::string conditions_of(std::string_view part) const;
    /// Whether a part runs only on a condition that a GPU job may not meet.
    [[nodiscard]] bool is_optional(std::string_view part) const;
    /// The right sides of all assignments to a name such as "rank", "args.gpu" or `os.environ["RANK"]`, which is
    /// spelt "environ RANK".
    [[nodiscard]] const std::vector<std::string_view>& assigned_to(std::string_view name) const;
    /// The places where a name gets a value in another way, as a loop's variable does.
    [[nodiscard]] const std::vector<std::string_view>& rebindings_of(std::string_view name) const;
    /// The innermost, or null.
    [[nodiscard]] const Function* function_around(std::string_view part) const;
    /// Null unless there is exactly one.
    [[nodiscard]] const Function* function_named(std::string_view name) const;
    /// Each as its name and the opening bracket.
    [[nodiscard]] const std::vector<std::string_view>& calls_of(std::string_view name) const;
    [[nodiscard]] std::string_view text() const { return code_; }

private:
    using Places = std::map<std::string, std::vector<std::string_view>, std::less<>>;

    [[nodiscard]] bool is_optional(std::string_view part, int calls) const;

    const ShellText& original_;
    std::string code_;
    Places assignments_;
    Places rebindings_;
    Places calls_;
    std::vector<Function> functions_;
};

/// The value of `name=` among a call's arguments.
std::optional<std::string_view> keyword_argument(std::string_view arguments, std::string_view name);

/// The same, or else the argument at a position.
std::optional<std::string_view> argument_of(std::string_view arguments, std::string_view name, std::size_t position);

/// `expression` is a view into the code.
Formula formula_of(const PythonCode& code, std::string_view expression);

/// Fills in how the code picks its devices.
void read_device_choice(const PythonCode& code, ProgramSource& source);

}  // namespace gresly
