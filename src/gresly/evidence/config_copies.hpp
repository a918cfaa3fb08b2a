#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/read/config/read.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// The documents that are, or may be part of, a configuration, by host. The top of the folder is the host "".
class ConfigCopies {
public:
    explicit ConfigCopies(const Inputs& inputs);

    /// Those with a document of their own, in order and without "".
    [[nodiscard]] std::vector<std::string> hosts() const;
    /// The file of a kind that a host holds itself, or the excerpts of it. Empty if it holds none.
    [[nodiscard]] std::vector<ConfigText> own_file(std::string_view host, DocumentKind kind) const;
    /// The host's own copy of an included file, or else the one at the top.
    [[nodiscard]] ConfigText find_include(std::string_view host, std::string_view path) const;
    /// The sources of a host's own copies of included files. Hosts with equal ones read the same text.
    [[nodiscard]] std::vector<SourceId> own_includes(std::string_view host) const;
    /// For each source that is read in place of equal ones, those others by host.
    [[nodiscard]] std::map<SourceId, std::map<std::string, SourceId, std::less<>>> twins() const;

private:
    struct Copy {
        const Document* document = nullptr;
        /// Of the first document with this name and text.
        ConfigText text;
        bool is_included = false;
    };

    [[nodiscard]] const std::vector<Copy>& copies_of(std::string_view host) const;

    std::map<std::string, std::vector<Copy>, std::less<>> by_host_;
};

}  // namespace gresly
