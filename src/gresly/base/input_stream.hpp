#pragma once

#include "gresly/base/file.hpp"

#include <cstdint>
#include <memory>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace gresly {

/// Reads a file or a pipe piece by piece, undoing gzip if it is there.
class InputStream {
public:
    static Result<InputStream> open(const Descriptor& file);

    /// Appends up to `most` bytes and says how many: 0 at the end. Fails past `limits::gzip_expansion`.
    Result<std::size_t> append_to(std::string& text, std::size_t most);
    [[nodiscard]] bool is_gzip() const;

private:
    struct Closer {
        void operator()(gzFile_s* file) const;
    };

    explicit InputStream(gzFile_s* file) : file_(file) {}

    std::unique_ptr<gzFile_s, Closer> file_;
    std::uint64_t delivered_ = 0;
};

}  // namespace gresly
