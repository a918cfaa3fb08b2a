#include "gresly/collect/save.hpp"

#include "gresly/base/file.hpp"
#include "gresly/model/evidence_folder.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <sys/stat.h>
#include <unistd.h>

namespace gresly {
namespace {

/// An included file's name may be absolute or lead upwards, and a host may send any name.
std::filesystem::path kept_inside(const std::filesystem::path& name) {
    std::filesystem::path inside;
    for (const std::filesystem::path& part : name.lexically_normal().relative_path()) {
        if (part != ".." && part != ".") {
            inside /= part;
        }
    }
    return inside;
}

Result<> write_new_file(const std::filesystem::path& path, std::string_view text) {
    std::error_code error;
    std::filesystem::create_directories(path.parent_path(), error);
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file) {
        return fail("{}", error ? error.message() : system_error_text());
    }
    // A network file system may tell of a full disk only when the file is closed.
    return write_all(file.get(), text).and_then([&] {
        return ::close(::dup(file.get())) == 0 ? Result<>() : fail("{}", system_error_text());
    });
}

Result<> write_documents(const Inputs& inputs, const std::filesystem::path& hosts) {
    std::map<std::filesystem::path, std::string_view> name_saved_at;
    for (const Document& document : inputs.documents) {
        std::filesystem::path path = hosts / kept_inside(document.host);
        path /= kept_inside(document.name);
        // The ../gres.conf that a gres.conf includes must not take its place.
        while (name_saved_at.try_emplace(path, document.name).first->second != document.name) {
            path = path.parent_path() / "included" / path.filename();
        }
        path += document.extent == Extent::absent ? absent_suffix : "";
        if (const Result<> written = write_new_file(path, inputs.view(document).text); !written) {
            return fail("cannot write {} of {}: {}", document.name, document.host, written.error().message);
        }
    }
    return {};
}

}  // namespace

Result<> make_evidence_folder(const std::string& folder) {
    std::error_code error;
    if (std::filesystem::create_directories(folder, error)) {
        std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
    }
    const bool is_empty = !error && std::filesystem::is_empty(folder, error);
    if (error) {
        return fail("cannot make the folder {}: {}", folder, error.message());
    }
    return is_empty ? Result<>() : fail("{} is not empty; name a new folder", folder);
}

Result<> save_evidence(const Inputs& inputs, const std::string& folder) {
    // Only its owner may enter it, and `load_paths` ignores it until it is whole and has its name.
    std::string staged = folder + "/.collecting-XXXXXX";
    if (::mkdtemp(staged.data()) == nullptr) {
        return fail("cannot write to {}: {}", folder, system_error_text());
    }
    Result<> saved = write_documents(inputs, staged);
    if (saved && ::rename(staged.c_str(), (folder + "/hosts").c_str()) != 0) {
        saved = fail("cannot write to {}: {}", folder, system_error_text());
    }
    std::error_code ignored;
    std::filesystem::remove_all(staged, ignored);
    return saved;
}

}  // namespace gresly
