#pragma once

#include "gresly/read/paste/parts.hpp"

#include <vector>

namespace gresly {

/// People show a script's header, and then in blocks of their own what it goes on to do. Makes one script of those.
void join_pieces_of_scripts(std::vector<Part>& parts);

}  // namespace gresly
