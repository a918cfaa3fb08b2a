#include "gresly/collect/load_text.hpp"

#include "gresly/base/encoding.hpp"
#include "gresly/base/input_stream.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/collect/load_log.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <numeric>

namespace gresly {
namespace {

/// A daemon log larger than this is streamed.
constexpr std::size_t head_bytes = limits::mebibyte;

Result<> read_until(InputStream& stream, std::string& text, std::size_t size) {
    constexpr std::size_t first_piece = 8192;
    while (text.size() < size) {
        const auto count = stream.append_to(text, std::min(size - text.size(), std::max(first_piece, text.size() / 2)));
        if (!count) {
            return pass_on(count);
        }
        if (*count == 0) {
            break;
        }
    }
    return {};
}

std::size_t size_on_disk(const Descriptor& file) {
    struct stat status{};
    return ::fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
}

bool has_overlong_line(std::string_view text) {
    while (text.size() > limits::line_bytes) {
        const std::size_t newline = text.rfind('\n', limits::line_bytes);
        if (newline == std::string_view::npos) {
            return true;
        }
        text.remove_prefix(newline + 1);
    }
    return false;
}

Result<> read_rest(InputStream& stream, const Descriptor& file, std::string& text) {
    if (size_on_disk(file) <= limits::file_bytes) {
        if (auto read = read_until(stream, text, limits::file_bytes + 1); !read) {
            return read;
        }
    }
    if (std::max(text.size(), size_on_disk(file)) > limits::file_bytes) {
        return fail("it is larger than {} MiB", limits::file_bytes / limits::mebibyte);
    }
    if (has_overlong_line(text)) {
        return fail("it has a line longer than {} MiB", limits::line_bytes / limits::mebibyte);
    }
    return {};
}

/// Ends lines with LF where a file has only CR. Slurm misreads a configuration of that kind, so that stays as it is.
void convert_bare_returns(Source& source) {
    if (source.path.ends_with(".conf") || source.text.find('\n') != std::string::npos) {
        return;
    }
    if (const auto returns = std::ranges::count(source.text, '\r'); returns > 0) {
        std::ranges::replace(source.text, '\r', '\n');
        // With numbered lines it counts as an extract, which no fix is written over.
        source.line_numbers.resize(static_cast<std::size_t>(returns) + 1);
        std::iota(source.line_numbers.begin(), source.line_numbers.end(), 1U);
    }
}

}  // namespace

Result<Source> load_text(const Descriptor& file, std::string path) {
    auto stream = InputStream::open(file);
    if (!stream) {
        return pass_on(stream);
    }
    Source source{.path = std::move(path)};
    if (const auto read = read_until(*stream, source.text, head_bytes); !read) {
        return pass_on(read);
    }
    source.storage = stream->is_gzip() ? Storage::gzip : Storage::plain;
    if (looks_binary(source.text) && looks_binary(decode_utf16(source.text).value_or(source.text))) {
        return fail("{}", binary_file_error);
    }
    if (source.text.size() == head_bytes) {
        const auto read =
            starts_like_log(source.text) ? condense_log(*stream, source) : read_rest(*stream, file, source.text);
        if (!read) {
            return pass_on(read);
        }
    }
    if (auto decoded = decode_utf16(source.text)) {
        source.text = *std::move(decoded);
        source.storage = Storage::utf16;
    }
    convert_bare_returns(source);
    source.text.shrink_to_fit();
    return source;
}

}  // namespace gresly
