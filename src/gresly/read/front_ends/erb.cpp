#include "gresly/read/front_ends/erb.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/front_ends/data.hpp"

#include <algorithm>

namespace gresly {
namespace {

constexpr std::size_t most_branches = 24;

/// A range of the template that is written out only sometimes.
struct TemplateBranch {
    std::size_t begin = 0;
    std::size_t end = std::string_view::npos;

    [[nodiscard]] bool encloses(const TemplateBranch& other) const { return begin <= other.begin && other.end <= end; }
};

void blank_out(std::string& text, std::size_t begin, std::size_t end) {
    const auto first = text.begin() + static_cast<std::ptrdiff_t>(begin);
    const auto last = text.begin() + static_cast<std::ptrdiff_t>(std::min(end, text.size()));
    std::replace_if(first, last, [](char c) { return c != '\n'; }, ' ');
}

bool stands_alone(std::string_view text, std::size_t begin, std::size_t end) {
    const std::size_t before = text.substr(0, begin).find_last_not_of(" \t");
    const std::size_t after = text.find_first_not_of(" \t\r", end);
    return (before == std::string_view::npos || text[before] == '\n') &&
           (after == std::string_view::npos || text[after] == '\n');
}

class TemplateBranches {
public:
    void follow(std::string_view code, std::size_t position) {
        static const Pattern closes(R"(^(?:end|else|elsif|when)\b|^\})");
        static const Pattern opens(R"(^(?:if|unless|case|for|while|else|elsif|when)\b|(?:\bdo|\{)\s*(?:\|[^|]*\|)?$)");
        static const Pattern is_closed(R"(\bend$)");
        if (closes.occurs_in(code) && !open_.empty()) {
            all[open_.back()].end = position;
            open_.pop_back();
        }
        if (opens.occurs_in(code) && !is_closed.occurs_in(code)) {
            open_.push_back(all.size());
            all.push_back({.begin = position});
        }
    }

    /// In the order of their beginnings.
    std::vector<TemplateBranch> all;

private:
    std::vector<std::size_t> open_;
};

std::string with_only(std::string text, const std::vector<TemplateBranch>& branches, const TemplateBranch* kept) {
    std::size_t blanked_to = 0;
    for (const TemplateBranch& branch : branches) {
        if (branch.begin >= blanked_to && (kept == nullptr || !branch.encloses(*kept))) {
            blank_out(text, branch.begin, branch.end);
            blanked_to = branch.end;
        }
    }
    return text;
}

}  // namespace

Template read_template(std::string_view text) {
    Template result;
    std::string masked(text);
    TemplateBranches branches;
    for (std::size_t begin = text.find("<%"); begin != std::string_view::npos; begin = text.find("<%", begin)) {
        const std::size_t close = std::min(text.find("%>", begin + 2), text.size());
        const std::size_t end = std::min(close + 2, text.size());
        std::string_view code = without_prefix(text.substr(begin + 2, close - begin - 2), "-");
        code = trim(code.substr(0, code.size() - static_cast<std::size_t>(code.ends_with('-'))));
        if (!stands_alone(text, begin, end)) {
            masked.replace(begin, end - begin, end - begin, Datum::hole);
        } else {
            blank_out(masked, begin, end);
            branches.follow(code, begin);
            result.code.push_back(code);
        }
        begin = end;
    }
    result.variants.push_back(with_only(masked, branches.all, nullptr));
    for (std::size_t index = 0; index < std::min(branches.all.size(), most_branches); ++index) {
        result.variants.push_back(with_only(masked, branches.all, &branches.all[index]));
    }
    return result;
}

}  // namespace gresly
