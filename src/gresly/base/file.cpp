#include "gresly/base/file.hpp"

#include "gresly/base/limits.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace gresly {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    if (this != &other) {
        close();
        number_ = std::exchange(other.number_, -1);
    }
    return *this;
}

void Descriptor::close() {
    if (number_ >= 0) {
        ::close(std::exchange(number_, -1));
    }
}

Result<PipeEnds> make_pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        return fail("cannot make a pipe: {}", system_error_text());
    }
    return PipeEnds{Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string system_error_text() {
    return std::generic_category().message(errno);
}

Result<Descriptor> open_regular_file(const std::string& path) {
    struct stat status{};
    // Looking first keeps devices unopened; O_NONBLOCK covers a swap for a FIFO in between.
    if (::stat(path.c_str(), &status) != 0) {
        return fail("{}", system_error_text());
    }
    if (!S_ISREG(status.st_mode)) {
        return fail("it is not a regular file");
    }
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!file) {
        return fail("{}", system_error_text());
    }
    return file;
}

Result<std::string> read_up_to(int descriptor, std::size_t most) {
    constexpr std::size_t first_size = 4096;
    std::string bytes;
    std::size_t filled = 0;
    while (filled < most) {
        if (filled == bytes.size()) {
            bytes.resize(std::min(most, std::max(first_size, 2 * filled)));
        }
        const ssize_t count = ::read(descriptor, &bytes[filled], bytes.size() - filled);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return fail("{}", system_error_text());
        }
        filled += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    }
    bytes.resize(filled);
    return bytes;
}

Result<std::string> read_file(const std::string& path) {
    const auto file = open_regular_file(path);
    if (!file) {
        return pass_on(file);
    }
    auto bytes = read_up_to(file->get(), limits::file_bytes + 1);
    if (bytes && bytes->size() > limits::file_bytes) {
        return fail("it is larger than {} MiB", limits::file_bytes / limits::mebibyte);
    }
    return bytes;
}

Result<> write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) {
            return fail("{}", system_error_text());
        }
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    return {};
}

}  // namespace gresly
