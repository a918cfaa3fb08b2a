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
    explicit PythonCode(const ShellText& text);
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
    /// The right sides of all assignments to a name such as "rank" or "args.gpu". None if it also gets a value in
    /// another way, as a parameter or a loop's variable does.
    [[nodiscard]] const std::vector<std::string_view>& assigned_to(std::string_view name) const;
    [[nodiscard]] std::string_view text() const { return code_; }

private:
    const ShellText& original_;
    std::string code_;
    std::map<std::string_view, std::vector<std::string_view>> assignments_;
};

/// The value of `name=` among a call's arguments.
std::optional<std::string_view> keyword_argument(std::string_view arguments, std::string_view name);

/// Which device the code picks.
DeviceExpression device_in(const PythonCode& code);

}  // namespace gresly
