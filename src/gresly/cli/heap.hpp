#pragma once

#include "gresly/model/inputs.hpp"

namespace gresly {

/// Readies the heap for the model of a large configuration, whose page faults would take a quarter of the time.
void prepare_heap_for(const Inputs& inputs);

}  // namespace gresly
