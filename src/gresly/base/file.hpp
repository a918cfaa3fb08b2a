#pragma once

#include "gresly/base/result.hpp"

#include <string>
#include <string_view>
#include <utility>

namespace gresly {

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(); }

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }
    void close();

private:
    int number_ = -1;
};

struct PipeEnds {
    Descriptor reading;
    Descriptor writing;
};

/// Neither end survives an exec.
Result<PipeEnds> make_pipe();

/// The system's words for the current `errno`.
std::string system_error_text();

/// Opens a regular file for reading. Anything else, a FIFO too, fails at once.
Result<Descriptor> open_regular_file(const std::string& path);
/// Reads until `most` bytes or the end.
Result<std::string> read_up_to(int descriptor, std::size_t most);
/// A regular file of at most `limits::file_bytes`. The error does not repeat the path.
Result<std::string> read_file(const std::string& path);
Result<> write_all(int descriptor, std::string_view bytes);

}  // namespace gresly
