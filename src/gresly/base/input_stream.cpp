#include "gresly/base/input_stream.hpp"

#include <algorithm>
#include <cerrno>
#include <sys/stat.h>
#include <unistd.h>

namespace gresly {

InputStream InputStream::of_file(const Descriptor& file) {
    InputStream stream([&file](std::span<char> buffer) -> Result<std::size_t> {
        for (;;) {
            if (const ssize_t count = ::read(file.get(), buffer.data(), buffer.size()); count >= 0) {
                return static_cast<std::size_t>(count);
            }
            if (errno != EINTR) {
                return fail("{}", system_error_text());
            }
        }
    });
    struct stat status{};
    stream.expected_bytes_ = ::fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
    return stream;
}

InputStream InputStream::of_bytes(std::string bytes) {
    return InputStream([bytes = std::move(bytes), offset = std::size_t{0}](std::span<char> buffer) mutable {
        const std::size_t count = bytes.copy(buffer.data(), buffer.size(), offset);
        offset += count;
        return Result<std::size_t>(count);
    });
}

Result<std::size_t> InputStream::append_to(std::string& text, std::size_t most) {
    if (const std::size_t count = std::min(most, ahead_.size()); count > 0) {
        text.append(ahead_, 0, count);
        ahead_.erase(0, count);
        return count;
    }
    const std::size_t filled = text.size();
    text.resize(filled + most);
    Result<std::size_t> count = reader_(std::span(text).subspan(filled));
    text.resize(filled + count.value_or(0));
    return count;
}

Result<> InputStream::fill(std::string& text, std::size_t size) {
    constexpr std::size_t least_piece = 8192;
    constexpr std::size_t most_piece = 1U << 20U;
    if (expected_bytes_ > most_piece && size > text.capacity()) {
        text.reserve(std::min(size, expected_bytes_ + most_piece));
    }
    while (text.size() < size) {
        const auto count =
            append_to(text, std::min(size - text.size(), std::clamp(text.size(), least_piece, most_piece)));
        if (count.value_or(0) == 0) {
            return count ? Result<>() : pass_on(count);
        }
    }
    return {};
}

Result<std::string_view> InputStream::peek(std::size_t size) {
    std::string bytes = std::exchange(ahead_, {});
    const Result<> filled = fill(bytes, size);
    ahead_ = std::move(bytes);
    return filled.map([&] { return std::string_view(ahead_).substr(0, size); });
}

}  // namespace gresly
