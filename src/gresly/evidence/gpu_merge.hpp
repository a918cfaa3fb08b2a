#pragma once

#include "gresly/read/hardware/listing.hpp"

#include <vector>

namespace gresly {

/// Fills the gaps in `gpus` from another list of the same machine, where a GPU can be told in both.
void complete_gpus(std::vector<Gpu>& gpus, const std::vector<Gpu>& others, Coverage coverage);

/// Adds the cards that are on the bus and that the driver does not list.
void add_unlisted_cards(std::vector<Gpu>& gpus, const std::vector<Gpu>& on_bus);

/// Gives the GPUs their device files, or finds the GPUs from them.
void apply_device_files(Machine& machine, const ListedDevices& files);

}  // namespace gresly
