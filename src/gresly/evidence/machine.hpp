#pragma once

#include "gresly/read/hardware/listing.hpp"

#include <vector>

namespace gresly {

/// One machine from all that is listed of it. The longest list of GPUs wins, since a job or a container hides GPUs
/// and nothing adds any; among equals the more trusted witness, and then the earlier listing. The others fill its gaps.
Machine merge_listings(std::vector<Listing> listings);

/// Turns the operating system's CPU ids near each GPU into Slurm's cores, where the layout leaves no doubt.
void settle_cores(Machine& machine, const CpuLayout& layout);

}  // namespace gresly
