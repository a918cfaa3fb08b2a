#include "gresly/model/evidence_folder.hpp"

namespace gresly {

Document document_at(std::string_view path) {
    constexpr std::string_view hosts = "hosts/";
    Document document;
    if (const std::size_t slash = path.find('/', hosts.size());
        path.starts_with(hosts) && slash != std::string_view::npos) {
        document.host = path.substr(hosts.size(), slash - hosts.size());
        path.remove_prefix(slash + 1);
    }
    if (path.ends_with(absent_suffix)) {
        document.extent = Extent::absent;
        path.remove_suffix(absent_suffix.size());
    }
    document.name = path;
    return document;
}

}  // namespace gresly
