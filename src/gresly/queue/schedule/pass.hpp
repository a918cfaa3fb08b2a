#pragma once

#include "gresly/queue/site/site.hpp"
#include "gresly/queue/store/store.hpp"

namespace gresly {

/// How many jobs that cannot start one pass looks at, which bounds its time however long the queue is. An array
/// counts as one, and the newest job is looked at besides.
inline constexpr int backfill_depth = 100;

/// Each start holds a descriptor until the transaction is over. After a pass that starts this many, run another.
inline constexpr std::size_t most_starts_in_a_pass = 128;

/// Starts, in the records, the waiting jobs that may start now, and gives those. Call it inside a write.
std::vector<JobRecord> run_scheduling_pass(Store& store, const Site& site);

}  // namespace gresly
