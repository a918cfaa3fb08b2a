#include "gresly/base/mail.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/shared_library.hpp"
#include "gresly/base/text.hpp"
#include <algorithm>
#include <memory>
#include <tuple>

namespace gresly {
namespace {

/// Any GObject. GMime's headers are not needed to build, since not every distribution has them.
struct MimeObject;

struct ByteArray {
    const char* data;
    unsigned size;
};

class MailReader {
public:
    explicit MailReader(SharedLibrary library) : library_(library) {
        static const bool is_ready = (call<void>("g_mime_init"), true);
        std::ignore = is_ready;
    }

    std::vector<MailPart> read(std::string_view bytes) && {
        constexpr int mbox_format = 1;
        const auto stream = owned(call("g_mime_stream_mem_new_with_buffer", bytes.data(), bytes.size()));
        const auto parser = owned(call("g_mime_parser_new_with_stream", stream.get()));
        const bool is_mbox = bytes.starts_with("From ");
        call<void>("g_mime_parser_set_format", parser.get(), is_mbox ? mbox_format : 0);
        for (bool more = true; more;) {
            const auto message = owned(call("g_mime_parser_construct_message", parser.get(), nullptr));
            add_message(message.get(), 0);
            more = is_mbox && message && call<int>("g_mime_parser_eos", parser.get()) == 0;
        }
        return std::move(parts_);
    }

private:
    template <typename Returned = MimeObject*, typename... Arguments>
    Returned call(const char* name, Arguments... arguments) const {
        return library_.function<Returned(Arguments...)>(name)(arguments...);
    }

    template <typename T>
    std::unique_ptr<T, void (*)(void*)> owned(T* object, const char* release = "g_object_unref") const {
        return {object, library_.function<void(void*)>(release)};
    }

    static std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }

    bool is_a(MimeObject* object, const char* type) const {
        return call<int>("g_type_check_instance_is_a", object, call<std::size_t>(type)) != 0;
    }

    bool has_type(MimeObject* part, const char* type, const char* subtype) const {
        return call<int>("g_mime_content_type_is_type", call("g_mime_object_get_content_type", part), type, subtype) !=
               0;
    }

    bool has_parameter(MimeObject* part, const char* name, std::string_view value) const {
        return equal_ignoring_case(text_of(call<const char*>("g_mime_object_get_content_type_parameter", part, name)),
                                   value);
    }

    void add_message(MimeObject* message, int depth) {
        if (message != nullptr) {
            add(call("g_mime_message_get_mime_part", message), depth + 1);
        }
    }

    void add(MimeObject* part, int depth) {
        if (part == nullptr || depth > limits::nesting) {
            return;
        }
        if (is_a(part, "g_mime_message_part_get_type")) {
            add_message(call("g_mime_message_part_get_message", part), depth);
        } else if (is_a(part, "g_mime_multipart_get_type")) {
            const bool takes_first =
                has_type(part, "multipart", "alternative") || has_type(part, "multipart", "signed");
            const int count = call<int>("g_mime_multipart_get_count", part);
            for (int index = 0; index < (takes_first ? std::min(count, 1) : count); ++index) {
                add(call("g_mime_multipart_get_part", part, index), depth + 1);
            }
        } else if (is_a(part, "g_mime_part_get_type")) {
            add_leaf(part);
        }
    }

    void add_leaf(MimeObject* leaf) {
        MimeObject* const content = call("g_mime_part_get_content", leaf);
        if (content == nullptr) {
            return;
        }
        MailPart part{.name = std::string(text_of(call<const char*>("g_mime_part_get_filename", leaf))),
                      .is_html = has_type(leaf, "text", "html"),
                      .is_flowed = has_parameter(leaf, "format", "flowed"),
                      .deletes_blanks = has_parameter(leaf, "delsp", "yes"),
                      .encoding = encoding_of(content)};
        MimeObject* const encoded = call("g_mime_data_wrapper_get_stream", content);
        call<int>("g_mime_stream_reset", encoded);
        part.offset = static_cast<std::size_t>(call<std::int64_t>("g_mime_stream_tell", encoded));
        if (part.name.empty() && is_a(leaf, "g_mime_text_part_get_type")) {
            part.bytes = text_of(owned(call<char*>("g_mime_text_part_get_text", leaf), "g_free").get());
        } else {
            const auto decoded = owned(call("g_mime_stream_mem_new"));
            call<ssize_t>("g_mime_data_wrapper_write_to_stream", content, decoded.get());
            const auto* const array = call<const ByteArray*>("g_mime_stream_mem_get_byte_array", decoded.get());
            part.bytes = std::string_view(array->data, array->size);
            part.name = part.name.empty() ? "attachment" : part.name;
        }
        parts_.push_back(std::move(part));
    }

    MailPart::Encoding encoding_of(MimeObject* content) const {
        const std::string_view name = text_of(call<const char*>(
            "g_mime_content_encoding_to_string", call<int>("g_mime_data_wrapper_get_encoding", content)));
        if (name == "quoted-printable") {
            return MailPart::Encoding::quoted_printable;
        }
        return name == "base64" || contains(name, "uuencode") ? MailPart::Encoding::other : MailPart::Encoding::plain;
    }

    SharedLibrary library_;
    std::vector<MailPart> parts_;
};

}  // namespace

Result<std::vector<MailPart>> read_mail(std::string_view bytes) {
    static const Result<SharedLibrary> library = SharedLibrary::open("libgmime-3.0.so.0");
    return library.map([&](SharedLibrary loaded) { return MailReader(loaded).read(bytes); });
}

}  // namespace gresly
