#include "gresly/collect/probe_reply.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"

#include <charconv>
#include <utility>

namespace gresly {
namespace {

void append_unescaped(std::string& text, std::string_view line) {
    for (std::size_t sign = line.find('%'); sign != std::string_view::npos; sign = line.find('%')) {
        const std::string_view digits = line.substr(sign + 1, 2);
        unsigned char byte = '%';
        std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), byte, 16);
        text.append(line.substr(0, sign)).push_back(static_cast<char>(byte));
        line.remove_prefix(sign + 1 + digits.size());
    }
    text += line;
}

}  // namespace

void ProbeReply::read_line(std::string_view line) {
    line = line.substr(0, line.find('\r'));
    // A login script may print anything first.
    has_begun_ = has_begun_ || line == "@evidence 1";
    bytes_ += line.size() + 1;
    if (!has_begun_ || is_complete_ || bytes_ > limits::file_bytes) {
        return;
    }
    if (line.starts_with(':') && open_) {
        append_unescaped(open_->text, line.substr(1));
        open_->text += '\n';
    } else if (line.starts_with('@')) {
        const std::string_view mark = line.substr(0, line.find(' '));
        const std::string_view rest = trim(line.substr(mark.size()));
        const std::string_view subject = rest.substr(0, rest.find('\t'));
        read_mark(mark, subject, trim(rest.substr(subject.size())));
    }
}

void ProbeReply::read_mark(std::string_view mark, std::string_view subject, std::string_view detail) {
    last_command_ = mark == "@running" ? subject : "";
    if (mark == "@file") {
        open_ = {std::string(subject), std::string(detail)};
    } else if (mark == "@end" && open_ && !open_->text.empty()) {
        // The script adds a line end, to show whether the file had its own.
        open_->text.pop_back();
        files.push_back(*std::exchange(open_, std::nullopt));
    } else if (mark == "@absent") {
        files.push_back({std::string(subject), std::string(detail), "", Extent::absent});
    } else if (mark == "@unread") {
        unread.push_back({std::string(subject), std::string(detail)});
    } else if (mark == "@done") {
        is_complete_ = true;
    }
}

}  // namespace gresly
