#pragma once

#include "gresly/engine/job/effective_request.hpp"
#include "gresly/model/allocation.hpp"

#include <map>
#include <string>

namespace gresly {

/// What a job counts for against limits.
struct Charge {
    /// Of the TRES that are tracked, by name. Memory is in MB.
    std::map<std::string, std::int64_t, std::less<>> tres;
    std::int64_t nodes = 1;
    std::int64_t minutes = 0;
    /// Once it has them, in `Cluster::nodes`.
    std::vector<std::size_t> placed_on;

    [[nodiscard]] std::int64_t of(std::string_view name) const;
};

/// As it is known at submission.
Charge charge_for(const EffectiveRequest& needs, std::int64_t minutes);
/// With all that it is given: whole cores, and whole nodes if it is exclusive.
Charge charge_for(const EffectiveRequest& needs, const Allocation& allocation);

bool is_tracked(std::string_view tres, const Accounting& accounting);

}  // namespace gresly
