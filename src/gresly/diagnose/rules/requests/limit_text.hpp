#pragma once

#include "gresly/model/accounting.hpp"

#include <span>
#include <string>

namespace gresly {

/// "MaxTRESPerUser of QOS normal allows 4 GPUs".
std::string describe_limit(const Breach& breach);
/// "3 GPUs", "08:00:00" or "2 jobs".
std::string describe_amount(const Limit& limit, std::int64_t amount);
/// "job 6" or "jobs 6, 7 and 2 more".
std::string describe_jobs(std::span<const std::string> ids);

}  // namespace gresly
