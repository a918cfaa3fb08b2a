#pragma once

#include "gresly/model/environment.hpp"
#include "gresly/queue/process/family.hpp"
#include "gresly/queue/store/records.hpp"

#include <chrono>
#include <optional>

namespace gresly {

/// Ends processes politely: SIGTERM, and a grace before the caller kills what is left.
class Termination {
public:
    /// The grace is GRESLY_KILL_WAIT seconds, or 5.
    explicit Termination(const Environment& environment = {});

    /// Starts the grace, for processes that somebody else signals.
    void begin();
    /// Does nothing the second time.
    void begin(const Family& family);
    [[nodiscard]] bool has_begun() const { return deadline_.has_value(); }
    [[nodiscard]] bool is_overdue() const { return has_begun() && std::chrono::steady_clock::now() >= *deadline_; }

private:
    std::chrono::seconds grace_;
    std::optional<std::chrono::steady_clock::time_point> deadline_;
};

/// "slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2026-01-31T16:00:00 DUE TO TIME LIMIT ***", with its line end.
/// `subject` is "JOB 7" or "STEP 7.0".
std::string ending_notice(std::string_view subject, std::string_view node, JobState cause);

}  // namespace gresly
