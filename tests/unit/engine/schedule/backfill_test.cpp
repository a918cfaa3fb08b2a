#include "gresly/engine/schedule/backfill.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <set>

namespace gresly {
namespace {

constexpr int machine_gpus = 8;

/// Takes the lowest free GPUs. Zero minutes: no limit.
Backfill::Placer wants(int gpus, std::int64_t minutes = 0) {
    return [=](const InUse& in_use) -> std::optional<Allocation> {
        Indexes free = index_range(0, machine_gpus);
        for (const NodeGrant& grant : in_use) {
            std::erase_if(free, [&](int gpu) { return std::ranges::count(grant.gpus, gpu) > 0; });
        }
        if (std::ssize(free) < gpus) {
            return std::nullopt;
        }
        free.resize(static_cast<std::size_t>(gpus));
        return Allocation{.nodes = {{.gpus = free}}, .minutes = minutes};
    };
}

Indexes gpus_given(const Backfill::Decision& decision) {
    return decision.allocation ? decision.allocation->nodes.front().gpus : Indexes();
}

TEST(Backfill, ALaterJobMayUseWhatTheFirstWillNotNeed) {
    Backfill backfill({{600, {{.gpus = {0, 1, 2, 3}}}}}, 0);
    EXPECT_TRUE(backfill.offer(wants(6), "p").is_first);
    EXPECT_EQ(gpus_given(backfill.offer(wants(2), "p")), (Indexes{6, 7}));
    const auto last = backfill.offer(wants(1), "p");
    EXPECT_FALSE(last.allocation);
    EXPECT_FALSE(last.is_first);
}

TEST(Backfill, ALaterJobMayUseReservedGpusIfItEndsInTime) {
    Backfill backfill({{600, {{.gpus = {0}}}}}, 0);
    EXPECT_TRUE(backfill.offer(wants(8), "p").is_first);
    EXPECT_EQ(gpus_given(backfill.offer(wants(1, 11), "p")), Indexes());
    EXPECT_EQ(gpus_given(backfill.offer(wants(1, 10), "p")), Indexes{1});
}

TEST(Backfill, EachPartitionHasItsOwnFirst) {
    Backfill backfill({{std::nullopt, {{.gpus = {0}}}}}, 0);
    EXPECT_TRUE(backfill.offer(wants(8), "p").is_first);
    EXPECT_TRUE(backfill.offer(wants(8), "q").is_first);
}

struct ToyJob {
    int gpus = 1;
    int limit = 0;
    int lasts = 1;
    bool is_watched = false;
};

/// A queue in which a minute passes with each step.
struct ToyQueue {
    std::deque<ToyJob> waiting;
    std::vector<std::pair<Timestamp, Backfill::Running>> running;
    Timestamp now = 0;
    bool has_started_watched = false;

    void step() {
        now += 60;
        std::erase_if(running, [&](const auto& job) { return job.first <= now; });
        std::vector<Backfill::Running> holders;
        std::set<int> taken;
        for (const auto& [ends, job] : running) {
            holders.push_back(job);
            taken.insert(job.holds.front().gpus.begin(), job.holds.front().gpus.end());
        }
        Backfill backfill(holders, now);
        std::erase_if(waiting, [&](const ToyJob& job) {
            const auto decision = backfill.offer(wants(job.gpus, job.limit), "p");
            for (const int gpu : gpus_given(decision)) {
                RC_ASSERT(taken.insert(gpu).second);
            }
            if (decision.allocation) {
                const auto deadline = job.limit > 0 ? std::optional(now + (job.limit * 60L)) : std::nullopt;
                running.push_back({now + (job.lasts * 60L), {deadline, decision.allocation->nodes}});
                has_started_watched = has_started_watched || job.is_watched;
            }
            return decision.allocation.has_value();
        });
    }
};

TEST(Backfill, AStreamOfSmallJobsCannotStarveALargeOne) {
    constexpr int longest = 6;
    EXPECT_TRUE(rc::check([] {
        const auto small_job = [] {
            const int lasts = *rc::gen::inRange(1, longest + 1);
            return ToyJob{*rc::gen::inRange(1, 3), *rc::gen::element(0, lasts, int{longest}), lasts};
        };
        ToyQueue queue;
        queue.waiting = {small_job(), small_job(), small_job(), small_job()};
        queue.step();
        queue.waiting.push_back({.gpus = *rc::gen::inRange(3, machine_gpus + 1), .is_watched = true});
        // The jobs that run now end within `longest`, and so do those that start beside them.
        for (int minute = 0; minute <= 2 * longest; ++minute) {
            queue.waiting.insert(queue.waiting.end(), {small_job(), small_job()});
            queue.step();
        }
        RC_ASSERT(queue.has_started_watched);
    }));
}

}  // namespace
}  // namespace gresly
