#pragma once

#include "gresly/base/result.hpp"
#include <string>
#include <string_view>
#include <utility>

namespace gresly {

/// A file's new content, on disk beside it. After a failure or a kill the old file is whole.
class StagedFile {
public:
    /// Follows symbolic links, and keeps mode, owner, ACLs and extended attributes. Fails if it cannot keep them,
    /// or if the file has other hard links.
    static Result<StagedFile> prepare(const std::string& path, std::string_view bytes);

    StagedFile(StagedFile&& other) noexcept
        : target_(std::move(other.target_)), staged_(std::exchange(other.staged_, {})) {}
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    StagedFile& operator=(StagedFile&&) = delete;
    ~StagedFile();

    /// With all links resolved.
    [[nodiscard]] const std::string& target() const { return target_; }
    Result<> commit();

private:
    StagedFile(std::string target, std::string staged) : target_(std::move(target)), staged_(std::move(staged)) {}

    std::string target_;
    std::string staged_;
};

Result<> replace_file(const std::string& path, std::string_view bytes);

}  // namespace gresly
