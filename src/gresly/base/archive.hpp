#pragma once

#include "gresly/base/input_stream.hpp"
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gresly {

/// Whether these first 512 bytes or more are those of a compressed file, a tar file or a zip file.
bool looks_packed(std::string_view head);

struct ArchiveMember {
    /// Empty for the content of a file that is only compressed.
    std::string path;
    /// For a link, the path of the member that it leads to.
    std::string link;
};

/// Keeps all that comes out of one file, through any archives inside it, within `limits::expansion`.
struct Expansion {
    std::uint64_t packed = 0;
    std::uint64_t unpacked = 0;
    int depth = 0;
};

/// Hands over each file and link in turn, and writes nothing to disk. It stops at the first failure.
Result<> unpack(InputStream& packed, Expansion& expansion,
                const std::function<Result<>(const ArchiveMember&, InputStream&)>& take);

}  // namespace gresly
