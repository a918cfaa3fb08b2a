#include "gresly/read/hardware/recognise.hpp"

#include "gresly/read/hardware/hardware_json.hpp"

namespace gresly {

bool looks_like_hardware(std::string_view text) {
    return looks_like_hardware_json(text);
}

}  // namespace gresly
