#pragma once

#include "gresly/base/file.hpp"
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace gresly {

/// Reads a file, a pipe or a member of an archive piece by piece.
class InputStream {
public:
    /// Fills the start of the buffer and says how much of it: 0 at the end.
    using Reader = std::function<Result<std::size_t>(std::span<char>)>;

    explicit InputStream(Reader reader) : reader_(std::move(reader)) {}
    /// The file must outlive it.
    static InputStream of_file(const Descriptor& file);
    static InputStream of_bytes(std::string bytes);

    /// Appends up to `most` bytes and says how many: 0 at the end.
    Result<std::size_t> append_to(std::string& text, std::size_t most);
    /// Appends until the text has that size, or the stream ends.
    Result<> fill(std::string& text, std::size_t size);
    /// The next bytes, which are still to be read afterwards.
    Result<std::string_view> peek(std::size_t size);

private:
    Reader reader_;
    std::string ahead_;
    /// Zero if that is not known.
    std::size_t expected_bytes_ = 0;
};

}  // namespace gresly
