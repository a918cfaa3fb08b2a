#pragma once

#include "gresly/base/source.hpp"

#include <pugixml.hpp>

namespace gresly {

/// A parsed XML source whose elements can be given spans.
class XmlSource {
public:
    /// A document that is cut short gives what came before the cut.
    explicit XmlSource(SourceView source) : source_(source) {
        is_whole_ =
            document_.load_buffer(source.text.data(), source.text.size(), pugi::parse_default, pugi::encoding_utf8);
    }

    [[nodiscard]] pugi::xml_node root(const char* name) const { return document_.child(name); }
    [[nodiscard]] bool is_whole() const { return is_whole_; }
    /// The span of the element's name.
    [[nodiscard]] Span span_of(pugi::xml_node element) const {
        const auto offset = static_cast<std::size_t>(element.offset_debug());
        return offset < source_.text.size()
                   ? source_.span_of(source_.text.substr(offset, std::string_view(element.name()).size()))
                   : Span::whole_file(source_.id);
    }

private:
    SourceView source_;
    pugi::xml_document document_;
    bool is_whole_ = false;
};

}  // namespace gresly
