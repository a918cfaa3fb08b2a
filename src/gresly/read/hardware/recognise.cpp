#include "gresly/read/hardware/recognise.hpp"

#include "gresly/read/hardware/hardware_json.hpp"
#include "gresly/read/hardware/listing.hpp"

namespace gresly {

bool looks_like_hardware(std::string_view text) {
    constexpr std::size_t sample_bytes = std::size_t{32} * 1024;
    SourceView sample;
    sample.text = is_structured_text(text) ? text : text.substr(0, text.find('\n', sample_bytes));
    return looks_like_hardware_json(text) || !read_listings(sample, "").empty();
}

}  // namespace gresly
