#include "gresly/base/archive.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/shared_library.hpp"
#include <algorithm>
#include <archive.h>
#include <archive_entry.h>
#include <array>
#include <clocale>
#include <filesystem>
#include <optional>

namespace gresly {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): it takes a function's type and its name from one word.
#define LIBARCHIVE(name) library_.function<decltype(archive_##name)>("archive_" #name)

class ArchiveReader {
public:
    ArchiveReader(SharedLibrary library, InputStream& packed, Expansion& expansion)
        : library_(library), packed_(packed), expansion_(expansion), is_outermost_(expansion.depth++ == 0),
          archive_(LIBARCHIVE(read_new)()) {}
    ArchiveReader(const ArchiveReader&) = delete;
    ArchiveReader& operator=(const ArchiveReader&) = delete;
    ~ArchiveReader() {
        LIBARCHIVE(read_free)(archive_);
        --expansion_.depth;
    }

    Result<> open() {
        // Not all filters: some of those start other programs.
        for (const auto support : {LIBARCHIVE(read_support_filter_gzip), LIBARCHIVE(read_support_filter_bzip2),
                                   LIBARCHIVE(read_support_filter_xz), LIBARCHIVE(read_support_filter_zstd),
                                   LIBARCHIVE(read_support_format_tar), LIBARCHIVE(read_support_format_zip_streamable),
                                   LIBARCHIVE(read_support_format_empty), LIBARCHIVE(read_support_format_raw)}) {
            support(archive_);
        }
        return LIBARCHIVE(read_open)(archive_, this, nullptr, supply, nullptr) == ARCHIVE_OK ? Result<>() : failure();
    }

    /// Nothing at the end.
    Result<std::optional<ArchiveMember>> next() {
        // The library gives names in the locale's encoding, and drops those that it cannot.
        static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        for (archive_entry* entry = nullptr;;) {
            auto* const before = ::uselocale(utf8);
            const int status = LIBARCHIVE(read_next_header)(archive_, &entry);
            ::uselocale(before);
            if (status == ARCHIVE_EOF) {
                return std::nullopt;
            }
            if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
                return failure();
            }
            if (LIBARCHIVE(entry_filetype)(entry) != AE_IFDIR) {
                return member_of(entry);
            }
        }
    }

    Result<std::size_t> read(std::span<char> buffer) {
        const la_ssize_t count = LIBARCHIVE(read_data)(archive_, buffer.data(), buffer.size());
        if (count < 0) {
            return failure();
        }
        expansion_.unpacked += static_cast<std::uint64_t>(count);
        if (expansion_.unpacked > limits::mebibyte && expansion_.unpacked / limits::expansion > expansion_.packed) {
            return fail("it expands more than {} times", limits::expansion);
        }
        return static_cast<std::size_t>(count);
    }

private:
    static la_ssize_t supply(archive* /*unused*/, void* reader, const void** bytes) {
        constexpr std::size_t piece = 65'536;
        ArchiveReader& self = *static_cast<ArchiveReader*>(reader);
        self.buffer_.clear();
        const Result<std::size_t> count = self.packed_.append_to(self.buffer_, piece);
        self.input_error_ = count ? std::nullopt : std::optional(count.error());
        self.expansion_.packed += self.is_outermost_ ? self.buffer_.size() : 0;
        *bytes = self.buffer_.data();
        return count ? std::ssize(self.buffer_) : -1;
    }

    static std::string text_of(const char* text) { return text == nullptr ? "" : text; }

    ArchiveMember member_of(archive_entry* entry) {
        if (LIBARCHIVE(format)(archive_) == ARCHIVE_FORMAT_RAW) {
            return {};
        }
        const std::filesystem::path path = text_of(LIBARCHIVE(entry_pathname)(entry));
        const std::string target = text_of(LIBARCHIVE(entry_symlink)(entry));
        const std::filesystem::path link = target.empty()
                                               ? std::filesystem::path(text_of(LIBARCHIVE(entry_hardlink)(entry)))
                                               : path.parent_path() / target;
        return {path.empty() ? "unnamed" : path.lexically_normal(), link.lexically_normal()};
    }

    tl::unexpected<Error> failure() {
        return input_error_ ? tl::unexpected(*input_error_)
                            : fail("it cannot be unpacked: {}", text_of(LIBARCHIVE(error_string)(archive_)));
    }

    SharedLibrary library_;
    InputStream& packed_;
    Expansion& expansion_;
    bool is_outermost_;
    archive* archive_;
    std::string buffer_;
    std::optional<Error> input_error_;
};

#undef LIBARCHIVE

/// What a member's reader left is unpacked too, and must count against the limit.
Result<> skip_rest(InputStream& content) {
    constexpr std::size_t piece = 65'536;
    for (std::string unused;; unused.clear()) {
        if (const auto count = content.append_to(unused, piece); count.value_or(0) == 0) {
            return count ? Result<>() : pass_on(count);
        }
    }
}

}  // namespace

bool looks_packed(std::string_view head) {
    constexpr std::size_t tar_magic = 257;
    constexpr auto signatures = std::to_array<std::string_view>({"\x1F\x8B",
                                                                 "\xFD"
                                                                 "7zXZ",
                                                                 "\x28\xB5\x2F\xFD", "PK\x03\x04"});
    const auto has_at = [&](std::size_t offset, std::string_view magic) {
        return head.substr(std::min(offset, head.size())).starts_with(magic);
    };
    return std::ranges::any_of(signatures, [&](std::string_view magic) { return has_at(0, magic); }) ||
           (has_at(0, "BZh") && has_at(4, "1AY&SY")) || (has_at(tar_magic, "ustar") && head.find('\0') < tar_magic);
}

Result<> unpack(InputStream& packed, Expansion& expansion,
                const std::function<Result<>(const ArchiveMember&, InputStream&)>& take) {
    static const Result<SharedLibrary> library = SharedLibrary::open("libarchive.so.13");
    if (!library) {
        return pass_on(library);
    }
    if (expansion.depth >= limits::packing_depth) {
        return fail("it is packed more than {} times over", limits::packing_depth);
    }
    ArchiveReader reader(*library, packed, expansion);
    Result<> done = reader.open();
    while (done) {
        const auto member = reader.next();
        if (!member || !*member) {
            return member ? Result<>() : pass_on(member);
        }
        InputStream content([&](std::span<char> buffer) { return reader.read(buffer); });
        done = take(**member, content).and_then([&] { return skip_rest(content); });
    }
    return done;
}

}  // namespace gresly
