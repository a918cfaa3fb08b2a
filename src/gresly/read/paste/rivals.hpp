#pragma once

#include "gresly/read/paste/parts.hpp"

#include <vector>

namespace gresly {

/// Keeps apart what cannot describe one cluster at one time. A reply's own cluster, a suggested file and a
/// script that is said to work each get a scene of their own; repeats go, and fragments of one file are joined.
void separate_rivals(std::vector<Part>& parts);

}  // namespace gresly
