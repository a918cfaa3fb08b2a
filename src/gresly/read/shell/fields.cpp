#include "gresly/base/text.hpp"
#include "gresly/read/shell/expander.hpp"

#include <utility>

namespace gresly::shell {

std::string separators_of(const ShellScope& scope) {
    const ShellVariable* variable = scope.find("IFS");
    const bool is_set = variable != nullptr && !variable->values.empty() && variable->first().is_known();
    return is_set ? std::string(variable->first().view()) : " \t\n";
}

void Fields::add_whole(const ShellText& text) {
    current_.append(text);
    started_ = true;
    in_gap_ = false;
    if (current_.size() > ShellBudget::value_bytes) {
        current_ = ShellText::unknown(current_.span(0, 1));
    }
}

void Fields::add_split(const ShellText& text) {
    const std::string_view view = text.view();
    for (std::size_t begin = 0; begin < view.size();) {
        const std::size_t end = std::min(view.find_first_of(separators_, begin), view.size());
        if (end > begin) {
            add_whole(text.slice(begin, end));
        }
        if (end < view.size() && is_space(view[end])) {
            in_gap_ = in_gap_ || started_;
            separate();
        } else if (end < view.size() && !std::exchange(in_gap_, false)) {
            end_word();
        }
        begin = end + 1;
    }
}

void Fields::separate() {
    if (started_) {
        end_word();
    }
}

void Fields::end_word() {
    words_.push_back(std::exchange(current_, {}));
    started_ = false;
}

std::vector<ShellText> Fields::finish() && {
    separate();
    return std::move(words_);
}

}  // namespace gresly::shell
