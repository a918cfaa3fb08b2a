#include "gresly/collect/load_content.hpp"

#include "gresly/base/archive.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/collect/load_mail.hpp"
#include "gresly/collect/load_text.hpp"
#include "gresly/evidence/documents.hpp"
#include "gresly/model/evidence_folder.hpp"
#include "gresly/read/recognise.hpp"
#include <algorithm>
#include <map>

namespace gresly {
namespace {

/// Outlook's own format.
constexpr std::string_view compound_file_signature = "\xD0\xCF\x11\xE0";

/// Tools leave these beside the files that were packed.
bool is_hidden_member(std::string_view path) {
    const std::vector<std::string_view> parts = split(path, '/');
    return parts.back().starts_with("._") || std::any_of(parts.begin(), parts.end() - 1, [](std::string_view folder) {
               return folder == "__MACOSX" || (folder.starts_with('.') && folder != "..");
           });
}

/// The folders that all members lie in, down to the evidence folder.
std::string_view common_folder(const std::map<std::string, std::size_t>& members) {
    const std::string_view first = members.begin()->first;
    const std::string_view last = members.rbegin()->first;
    const std::string_view shared =
        first.substr(0, static_cast<std::size_t>(std::ranges::mismatch(first, last).in1 - first.begin()));

    return shared.starts_with("hosts/") ? ""
                                        : shared.substr(0, std::min(shared.find("/hosts/"), shared.rfind('/')) + 1);
}

class ContentLoader {
public:
    ContentLoader(Inputs& inputs, Archives archives) : inputs_(inputs), archives_(archives) {}

    Result<> add(InputStream& stream, const std::string& path, const Document& document) {
        const Result<std::string_view> head = stream.peek(head_bytes);
        if (!head) {
            return pass_on(head);
        }
        if (looks_packed(*head)) {
            return add_packed(stream, path, document);
        }
        if (head->starts_with(compound_file_signature) && path.ends_with(".msg")) {
            return fail("it is in Outlook's own format; save the mail as .eml or as text");
        }
        Result<Source> source = starts_like_mail(*head) ? load_whole(stream, path) : load_text(stream, path);
        if (!source) {
            return pass_on(source);
        }
        if (!names_a_format(document.name) && is_encoded_mail(source->text)) {
            return add_mail(*source, document);
        }
        source->storage = expansion_.depth > 0 && source->storage == Storage::plain ? Storage::packed : source->storage;
        keep(*std::move(source), document);
        return {};
    }

private:
    static constexpr std::size_t head_bytes = 4096;

    static Result<Source> load_whole(InputStream& stream, const std::string& path) {
        Source source{.path = path};
        if (const Result<> read = stream.fill(source.text, limits::file_bytes + 1); !read) {
            return pass_on(read);
        }
        if (source.text.size() > limits::file_bytes) {
            return fail("it is larger than {} MiB", limits::file_bytes / limits::mebibyte);
        }
        return source;
    }

    void keep(Source source, Document document) {
        if (is_no_evidence(source.text, document.name)) {
            source = {.path = std::move(source.path), .storage = Storage::packed};
            source.text.shrink_to_fit();
            document.is_data = true;
        }
        document.source = inputs_.sources->add(std::move(source));
        inputs_.documents.push_back(std::move(document));
    }

    void add_or_skip(InputStream& stream, const std::string& path, const std::string& name) {
        if (const Result<> added = add(stream, path, {.name = name}); !added) {
            inputs_.skipped.push_back({path, added.error().message, added.error().message == binary_file_error});
        }
    }

    Result<> add_mail(const Source& saved, const Document& document) {
        if (expansion_.depth >= limits::packing_depth) {
            return fail("it is packed more than {} times over", limits::packing_depth);
        }
        Result<LoadedMail> mail = load_mail(saved);
        if (!mail) {
            return pass_on(mail);
        }
        expansion_.packed += expansion_.depth++ == 0 ? saved.text.size() : 0;
        const Archives before = std::exchange(archives_, Archives::open);
        for (MailPart& attachment : mail->attachments) {
            InputStream content = InputStream::of_bytes(std::move(attachment.bytes));
            const std::string name(base_name(attachment.name));
            add_or_skip(content, saved.path + "/" + name, name);
        }
        archives_ = before;
        --expansion_.depth;
        keep(std::move(mail->text), document);
        return {};
    }

    Result<> add_packed(InputStream& stream, const std::string& path, const Document& document) {
        const std::size_t first = inputs_.documents.size();
        // Each with its place among the documents.
        std::map<std::string, std::size_t> members;
        std::vector<ArchiveMember> links;
        Result<> unpacked =
            unpack(stream, expansion_, [&](const ArchiveMember& member, InputStream& content) -> Result<> {
                if (member.path.empty()) {
                    return add(content, path, document);
                }
                if (archives_ == Archives::leave) {
                    return fail("it is an archive, which is read only if you name it");
                }
                if (++members_seen_ > limits::files) {
                    return fail("it holds more than {} files", limits::files);
                }
                if (!member.link.empty()) {
                    links.push_back(member);
                } else if (const std::size_t place = inputs_.documents.size(); !is_hidden_member(member.path)) {
                    add_or_skip(content, path + "/" + member.path, member.path);
                    if (inputs_.documents.size() > place && inputs_.documents.back().name == member.path) {
                        members[member.path] = inputs_.documents.size() - 1;
                    }
                }
                return {};
            });
        if (!unpacked) {
            inputs_.documents.resize(first);
            return unpacked;
        }
        add_links(links, path, members);
        const std::size_t prefix = members.empty() ? 0 : common_folder(members).size();
        for (const auto& [name, place] : members) {
            Document named = document_at(std::string_view(name).substr(prefix));
            named.source = inputs_.documents[place].source;
            named.is_data = inputs_.documents[place].is_data;
            inputs_.documents[place] = std::move(named);
        }
        return {};
    }

    void add_links(std::span<const ArchiveMember> links, const std::string& path,
                   std::map<std::string, std::size_t>& members) {
        for (const ArchiveMember& link : links) {
            const auto target = members.find(link.link);
            if (target == members.end()) {
                inputs_.skipped.push_back({path + "/" + link.path, "it is a link to no text in the archive"});
                continue;
            }
            Source copy = (*inputs_.sources)[inputs_.documents[target->second].source];
            expansion_.unpacked += copy.text.size();
            copy.path = path + "/" + link.path;
            if (expansion_.unpacked >
                std::max<std::uint64_t>(limits::mebibyte, expansion_.packed * limits::expansion)) {
                inputs_.skipped.push_back({copy.path, fmt::format("it expands more than {} times", limits::expansion)});
                continue;
            }
            members[link.path] = inputs_.documents.size();
            keep(std::move(copy), {.name = link.path});
        }
    }

    Inputs& inputs_;
    Archives archives_;
    Expansion expansion_;
    std::size_t members_seen_ = 0;
};

}  // namespace

Result<> load_content(Inputs& inputs, InputStream& stream, const std::string& path, const Document& document,
                      Archives archives) {
    return ContentLoader(inputs, archives).add(stream, path, document);
}

}  // namespace gresly
