#include "gresly/read/hardware/recognise.hpp"

#include "gresly/read/hardware/hardware_json.hpp"
#include "gresly/read/hardware/listing.hpp"

namespace gresly {

bool looks_like_hardware(std::string_view text) {
    // The largest listings, hwloc's of a big machine, have a few hundred kilobytes.
    constexpr std::size_t largest_listing = std::size_t{16} * 1024 * 1024;
    SourceView source;
    source.text = text;
    return looks_like_hardware_json(text) || (text.size() <= largest_listing && !read_listings(source, "").empty());
}

}  // namespace gresly
