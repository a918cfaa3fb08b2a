#pragma once

#include "gresly/engine/job/admit.hpp"
#include "gresly/queue/queue.hpp"

namespace gresly {

inline constexpr std::size_t most_array_tasks = 100'000;

struct NewJob {
    const Request& request;
    const Admission& admission;
    std::string name;
    std::vector<std::string> command;
    Payload payload;
};

/// Adds its records, and gives its id. Call it inside a write.
Result<JobId> enqueue(Queue& queue, const Site& site, const NewJob& job);

}  // namespace gresly
