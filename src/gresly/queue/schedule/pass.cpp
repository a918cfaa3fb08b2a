#include "gresly/queue/schedule/pass.hpp"

#include "gresly/engine/job/admit.hpp"
#include "gresly/engine/job/messages.hpp"
#include "gresly/engine/schedule/backfill.hpp"
#include "gresly/queue/request/stored.hpp"
#include "gresly/queue/schedule/lifecycle.hpp"

#include "gresly/queue/schedule/account_limits.hpp"
#include <algorithm>
#include <limits>
#include <map>

namespace gresly {
namespace {

constexpr std::string_view fingerprint_setting = "scheduled-cluster";

/// What a pass knows of all jobs with the same options.
struct Shape {
    Admission admission;
    bool is_blocked = false;
};

std::vector<Backfill::Running> running_of(std::vector<JobRecord> active, const Site& site) {
    std::ranges::sort(active, {}, [](const JobRecord& job) { return std::pair(job.started, job.id); });
    std::vector<Backfill::Running> running;
    running.reserve(active.size());
    for (const JobRecord& job : active) {
        running.push_back({job.deadline(), site.numbered(job.grants)});
    }
    return running;
}

class Pass {
public:
    Pass(Store& store, const Site& site, const std::vector<JobRecord>& active)
        : store_(store), site_(site), backfill_(running_of(active, site), current_time()), limits_(site) {
        for (const JobRecord& job : active) {
            count_active(job);
        }
    }

    std::vector<JobRecord> run() && {
        JobId after = 0;
        for (int blocked = 0; blocked < backfill_depth;) {
            std::vector<JobRecord> next = store_.waiting_jobs(WaitsFor::turn, after, 1);
            if (next.empty() || started_.size() == most_starts_in_a_pass) {
                return std::move(started_);
            }
            const bool is_blocked = !offer(next.front());
            blocked += is_blocked ? 1 : 0;
            after = is_blocked ? next.front().submission->last_job : next.front().id;
        }
        for (JobRecord& newest : store_.waiting_jobs(WaitsFor::turn, std::max(after, store_.next_job_id() - 2), 1)) {
            offer(newest);
        }
        return std::move(started_);
    }

private:
    void count_active(const JobRecord& job) {
        ++active_tasks_[job.submission->id];
        if (limits_.apply()) {
            limits_.count(job);
        }
    }

    Shape& shape_of(const JobRecord& job) {
        const auto [entry, is_new] = shapes_.try_emplace({job.command(), placement_options(*job.submission)});
        if (is_new) {
            entry->second.admission = admit(placement_request(job, site_), site_.cluster, site_.release);
        }
        return entry->second;
    }

    void set_reason(JobRecord& job, WaitsFor wait, std::string reason) {
        if (job.waits_for != wait || job.reason != reason) {
            job.waits_for = wait;
            job.reason = std::move(reason);
            store_.save(job);
        }
    }

    /// False if it stays in line.
    bool offer(JobRecord& job) {
        const int throttle = job.submission->throttle();
        if (throttle > 0 && active_tasks_[job.submission->id] >= throttle) {
            set_reason(job, WaitsFor::turn, "JobArrayTaskLimit");
            return false;
        }
        Shape& shape = shape_of(job);
        if (const std::optional<Refusal>& refusal = shape.admission.refusal) {
            set_reason(job, WaitsFor::cluster,
                       refusal->pends ? pending_reason(*refusal, site_.release) : "BadConstraints");
            return true;
        }
        const Job& admitted = shape.admission.job;
        const auto placer = [&](const InUse& used) {
            return place(admitted.resources, site_.cluster, site_.release, used);
        };
        if (auto reason = limits_.apply() ? limits_.at_start(admitted, backfill_.place_now(placer)) : std::nullopt) {
            set_reason(job, WaitsFor::turn, *std::move(reason));
            return false;
        }
        const auto decision =
            shape.is_blocked ? Backfill::Decision() : backfill_.offer(placer, admitted.allocation.partition);
        if (!decision.allocation) {
            shape.is_blocked = true;
            set_reason(job, WaitsFor::turn, decision.is_first ? "Resources" : "Priority");
            return false;
        }
        job.partition = decision.allocation->partition;
        // Admission knows the limit that a QOS gives a job which names none.
        job.minutes = time_limit_of(
            (job.partition == admitted.allocation.partition ? admitted.allocation : *decision.allocation).minutes);
        start_job(store_, job, site_.named(decision.allocation->nodes));
        count_active(job);
        started_.push_back(job);
        return true;
    }

    Store& store_;
    const Site& site_;
    Backfill backfill_;
    AccountLimits limits_;
    std::map<JobId, int> active_tasks_;
    std::map<std::pair<SlurmCommand, std::vector<std::string>>, Shape> shapes_;
    std::vector<JobRecord> started_;
};

}  // namespace

std::vector<JobRecord> run_scheduling_pass(Store& store, const Site& site) {
    std::vector<JobRecord> freed = store.jobs_due(current_time());
    if (const std::vector fingerprint{site.fingerprint()}; store.setting(fingerprint_setting) != fingerprint) {
        store.set_setting(fingerprint_setting, fingerprint);
        std::ranges::move(store.waiting_jobs(WaitsFor::cluster, 0, std::numeric_limits<std::int64_t>::max()),
                          std::back_inserter(freed));
    }
    for (JobRecord& job : freed) {
        review_job(store, job);
    }
    return Pass(store, site, store.active_jobs()).run();
}

}  // namespace gresly
