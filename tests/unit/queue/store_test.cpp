#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/store/store.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace gresly {
namespace {

class StateFolder : public testing::TestWithParam<Journal> {
protected:
    void SetUp() override { ASSERT_NE(::mkdtemp(folder_.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(folder_); }

    [[nodiscard]] std::string path(std::string_view name) const { return folder_ + '/' + std::string(name); }
    [[nodiscard]] Store open_store() const { return Store::open(path("queue.db"), GetParam()).value(); }

private:
    std::string folder_ = testing::TempDir() + "gresly-XXXXXX";
};

JobRecord add_running_job(Store& store) {
    const SubmissionRecord submission{
        .id = 1, .last_job = 1, .options = {"comment=a=b\n", "hold="}, .command = {"", "x"}};
    const NodeGrant held{.tasks = 2,
                         .cpus = {0, 1, 5},
                         .memory_mb = 9,
                         .gpus = {3},
                         .shares = {{"shard", 1, 2}},
                         .other_gres = {{"disk", "", 7}}};
    JobRecord job{.id = 1,
                  .submission = std::make_shared<SubmissionRecord>(submission),
                  .state = JobState::running,
                  .started = 5,
                  .grants = {{"g2", held}, {"g1", {}}}};
    store.add_submission(submission);
    store.save(job);
    store.save_grants(job);
    return job;
}

TEST_P(StateFolder, AnotherConnectionReadsWhatWasWritten) {
    Store writer = open_store();
    JobRecord saved;
    ASSERT_TRUE(writer.write([&] {
        saved = add_running_job(writer);
        return Result<>();
    }));
    Store reader = open_store();
    std::vector<JobRecord> jobs;
    ASSERT_TRUE(reader.read([&] { jobs = reader.active_jobs(); }));
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_EQ(jobs[0].grants, saved.grants);
    EXPECT_EQ(jobs[0].submission->command, saved.submission->command);
    EXPECT_EQ(jobs[0].submission->option("comment"), "a=b\n");
    EXPECT_EQ(jobs[0].submission->option("hold"), "");
    EXPECT_EQ(jobs[0].submission->option("com"), std::nullopt);
    EXPECT_EQ(std::filesystem::exists(path("queue.db-shm")), GetParam() == Journal::write_ahead);
}

TEST_P(StateFolder, AFailedStatementUndoesItsTransaction) {
    Store store = open_store();
    const Result<> done = store.write([&] {
        add_running_job(store);
        add_running_job(store);
        return Result<>();
    });
    ASSERT_FALSE(done);
    EXPECT_EQ(done.error().message,
              "cannot use the queue's database " + path("queue.db") + ": UNIQUE constraint failed: submissions.id");
    JobId next = 0;
    ASSERT_TRUE(store.read([&] { next = store.next_job_id(); }));
    EXPECT_EQ(next, 1);
}

TEST_P(StateFolder, AFullDiskIsNamed) {
    Database database = Database::open(path("full.db"), GetParam()).value();
    const Result<> done = database.write([&] {
        database.execute_script("PRAGMA max_page_count = 4; CREATE TABLE t AS SELECT zeroblob(100000)");
        return Result<>();
    });
    ASSERT_FALSE(done);
    EXPECT_EQ(done.error().message, "cannot use the queue's database " + path("full.db") + ": the disk is full");
}

INSTANTIATE_TEST_SUITE_P(Journals, StateFolder, testing::Values(Journal::write_ahead, Journal::rollback));

using Lifelines = StateFolder;

TEST_F(Lifelines, AreHeldForAsLongAsTheirOwnerLasts) {
    EXPECT_FALSE(is_held(path("line")));
    {
        const Lifeline lifeline = Lifeline::create(path("line")).value();
        EXPECT_TRUE(is_held(path("line")));
        send_note(path("line"), {Note::Kind::signal, 10});
        send_note(path("line"));
        EXPECT_EQ(lifeline.take_notes(), (std::vector<Note>{{Note::Kind::signal, 10}, {}}));
    }
    EXPECT_FALSE(is_held(path("line")));
}

}  // namespace
}  // namespace gresly
