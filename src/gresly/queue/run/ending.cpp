#include "gresly/queue/run/ending.hpp"

#include "gresly/base/text.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/show/values.hpp"

#include <fmt/core.h>

#include <csignal>

namespace gresly {
namespace {

std::string_view due_to(JobState cause) {
    switch (cause) {
    case JobState::timeout: return " DUE TO TIME LIMIT";
    case JobState::pending: return " DUE TO JOB REQUEUE";
    case JobState::node_fail: return " DUE TO NODE FAILURE";
    default: return "";
    }
}

}  // namespace

Termination::Termination(const Environment& environment)
    : grace_(parse_integer<std::uint16_t>(value_in(environment, "GRESLY_KILL_WAIT")).value_or(5)) {}

void Termination::begin() {
    deadline_ = deadline_.value_or(std::chrono::steady_clock::now() + grace_);
}

void Termination::begin(const Family& family) {
    if (!has_begun()) {
        begin();
        family.signal({SIGCONT, SIGTERM});
    }
}

std::string ending_notice(std::string_view subject, std::string_view node, JobState cause) {
    return fmt::format("slurmstepd: error: *** {} ON {} CANCELLED AT {}{} ***\n", subject, node,
                       format_timestamp(current_time()), due_to(cause));
}

}  // namespace gresly
