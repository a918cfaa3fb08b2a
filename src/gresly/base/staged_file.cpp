#include "gresly/base/staged_file.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <map>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace gresly {
namespace {

Result<> system_status(int status) {
    return status == 0 ? Result<>() : fail("{}", system_error_text());
}

mode_t mode_of_new_file() {
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return 0666U & ~mask;
}

using Attributes = std::map<std::string, std::string>;

/// An ACL and an SELinux label are among them.
Result<Attributes> attributes_of(const std::string& path) {
    std::string names(XATTR_LIST_MAX, '\0');
    const ssize_t size = ::listxattr(path.c_str(), names.data(), names.size());
    if (size < 0) {
        return errno == ENOTSUP ? Result<Attributes>() : fail("its attributes cannot be read: {}", system_error_text());
    }
    names.resize(static_cast<std::size_t>(std::max<ssize_t>(size - 1, 0)));
    Attributes attributes;
    for (const std::string_view name : split(names, '\0')) {
        std::string value(XATTR_SIZE_MAX, '\0');
        const ssize_t length = ::getxattr(path.c_str(), std::string(name).c_str(), value.data(), value.size());
        if (length < 0) {
            return fail("its attribute {} cannot be read: {}", name, system_error_text());
        }
        attributes.emplace(name, value.substr(0, static_cast<std::size_t>(length)));
    }
    return attributes;
}

Result<> copy_attributes(const std::string& from, const std::string& to) {
    const Result<Attributes> wanted = attributes_of(from);
    const Result<Attributes> inherited = attributes_of(to);
    if (!wanted || !inherited) {
        return pass_on(wanted ? inherited : wanted);
    }
    for (const auto& [name, value] : *inherited) {
        if (!wanted->contains(name) && ::removexattr(to.c_str(), name.c_str()) != 0) {
            return fail("it would gain the attribute {}: {}", name, system_error_text());
        }
    }
    for (const auto& [name, value] : *wanted) {
        const bool has_it = inherited->contains(name) && inherited->at(name) == value;
        if (!has_it && ::setxattr(to.c_str(), name.c_str(), value.data(), value.size(), 0) != 0) {
            return fail("its attribute {} cannot be kept: {}", name, system_error_text());
        }
    }
    return {};
}

Result<> take_over_from(const std::string& target, const Descriptor& file, const std::string& staged) {
    struct stat old{};
    if (::stat(target.c_str(), &old) != 0) {
        return system_status(::fchmod(file.get(), mode_of_new_file()));
    }
    if (::access(target.c_str(), W_OK) != 0) {
        return fail("{}", system_error_text());
    }
    if (old.st_nlink > 1) {
        return fail("it has other hard links, which would keep the old text");
    }
    if (::fchown(file.get(), old.st_uid, old.st_gid) != 0) {
        return fail("its owner cannot be kept: {}", system_error_text());
    }
    return copy_attributes(target, staged).and_then([&] {
        return system_status(::fchmod(file.get(), old.st_mode & 07777U));
    });
}

}  // namespace

Result<StagedFile> StagedFile::prepare(const std::string& path, std::string_view bytes) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
    std::string name = target.parent_path() / ".gresly-XXXXXX";
    const Descriptor file(error ? -1 : ::mkostemp(name.data(), O_CLOEXEC));
    if (!file) {
        return fail("cannot write {}: {}", path, error ? error.message() : system_error_text());
    }
    StagedFile staged(target, name);
    const Result<> done =
        write_all(file.get(), bytes).and_then([&] { return take_over_from(target, file, name); }).and_then([&] {
            return system_status(::fsync(file.get()));
        });
    if (!done) {
        return fail("cannot write {}: {}", path, done.error().message);
    }
    return staged;
}

StagedFile::~StagedFile() {
    if (!staged_.empty()) {
        ::unlink(staged_.c_str());
    }
}

Result<> StagedFile::commit() {
    if (::rename(staged_.c_str(), target_.c_str()) != 0) {
        return fail("cannot write {}: {}", target_, system_error_text());
    }
    staged_.clear();
    return {};
}

Result<> replace_file(const std::string& path, std::string_view bytes) {
    return StagedFile::prepare(path, bytes).and_then([](StagedFile staged) { return staged.commit(); });
}

}  // namespace gresly
