#include "gresly/base/input_stream.hpp"

#include "gresly/base/limits.hpp"

#include <fcntl.h>
#include <zlib.h>

namespace gresly {

void InputStream::Closer::operator()(gzFile_s* file) const {
    ::gzclose(file);
}

Result<InputStream> InputStream::open(const Descriptor& file) {
    gzFile stream = ::gzdopen(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb");
    if (stream == nullptr) {
        return fail("{}", system_error_text());
    }
    return InputStream(stream);
}

Result<std::size_t> InputStream::append_to(std::string& text, std::size_t most) {
    const std::size_t filled = text.size();
    text.resize(filled + most);
    const int count = ::gzread(file_.get(), &text[filled], static_cast<unsigned>(most));
    if (count < 0) {
        return fail("{}", is_gzip() ? "its gzip data is damaged" : system_error_text());
    }
    text.resize(filled + static_cast<std::size_t>(count));
    delivered_ += static_cast<std::size_t>(count);
    // A pipe has no offset; what comes through one is bounded by the size of a file.
    const z_off_t consumed = is_gzip() && delivered_ > limits::mebibyte ? ::gzoffset(file_.get()) : -1;
    if (consumed > 0 && delivered_ / limits::gzip_expansion > static_cast<std::uint64_t>(consumed)) {
        return fail("its gzip data expands more than {} times", limits::gzip_expansion);
    }
    return static_cast<std::size_t>(count);
}

bool InputStream::is_gzip() const {
    return ::gzdirect(file_.get()) == 0;
}

}  // namespace gresly
