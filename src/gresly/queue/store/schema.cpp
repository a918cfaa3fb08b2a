#include "gresly/queue/store/schema.hpp"

#include <array>

namespace gresly {
namespace {

// Users keep their queues across upgrades. Never edit a version that has been released: add one that alters it.
// A supervisor of the old release may still replace rows afterwards, so what is new is safest in a new table.
// Requests are kept in Slurm's own words and nodes by name, so that the format does not follow gresly's types.
constexpr std::string_view version_1 = R"sql(
-- Times are seconds since 1970. A list is a BLOB of items that each end in a NUL.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
) WITHOUT ROWID;

-- One sbatch, or one srun outside a job. Never changed.
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,      -- of its first job; an array's jobs follow without a gap
    last_job INTEGER NOT NULL,
    options BLOB NOT NULL,       -- a list of LONG-NAME=VALUE
    command BLOB NOT NULL,       -- a list: the script's path (empty if it has none) or the program, then arguments
    directory TEXT NOT NULL,     -- where it was submitted
    submitted INTEGER NOT NULL,
    nodes INTEGER NOT NULL,      -- these five are what one job asks for, for display
    tasks INTEGER NOT NULL,
    cpus INTEGER NOT NULL,
    memory_mb INTEGER NOT NULL,
    gpus INTEGER NOT NULL
);

-- What a batch job needs in order to run. Deleted some time after it has ended.
CREATE TABLE payloads (
    submission INTEGER PRIMARY KEY,
    expires INTEGER,
    umask INTEGER NOT NULL,
    limits BLOB NOT NULL,        -- a list of NAME=SOFT-LIMIT, such as STACK=8388608
    environment BLOB NOT NULL,   -- a list of NAME=VALUE
    script BLOB NOT NULL
);
CREATE INDEX payloads_by_expiry ON payloads (expires) WHERE expires IS NOT NULL;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    submission INTEGER NOT NULL,
    array_index INTEGER,
    attached INTEGER NOT NULL,   -- 1: it has no script, and lasts as long as its srun
    name TEXT NOT NULL,
    partition TEXT NOT NULL,
    minutes INTEGER,             -- NULL: no limit
    state TEXT NOT NULL,         -- as Slurm spells it
    reason TEXT NOT NULL,
    note TEXT NOT NULL,          -- why gresly ended it
    held INTEGER NOT NULL,
    waits_for TEXT,              -- while PENDING: turn, condition, time or cluster
    not_before INTEGER NOT NULL,
    restarts INTEGER NOT NULL,
    mark INTEGER NOT NULL,       -- carried by the processes of its latest run
    launched INTEGER NOT NULL,   -- 1: that run may have executed something
    next_state TEXT,             -- while COMPLETING
    started INTEGER,
    ended INTEGER,
    exit_code INTEGER NOT NULL,
    exit_signal INTEGER NOT NULL,
    cpu_ms INTEGER NOT NULL,
    max_rss_kb INTEGER NOT NULL
);
CREATE INDEX jobs_by_end ON jobs (ended, state, attached);
CREATE INDEX jobs_by_submission ON jobs (submission, state);
CREATE INDEX jobs_waiting ON jobs (waits_for) WHERE waits_for IS NOT NULL;
CREATE INDEX jobs_by_begin ON jobs (not_before) WHERE waits_for = 'time';
CREATE INDEX jobs_by_name ON jobs (name) WHERE ended IS NULL;
CREATE INDEX jobs_by_array_index ON jobs (submission, array_index) WHERE array_index IS NOT NULL;

-- Which submissions to look at again when a job of `target`, a submission too, starts or ends.
CREATE TABLE dependents (
    target INTEGER NOT NULL,
    submission INTEGER NOT NULL,
    PRIMARY KEY (target, submission)
) WITHOUT ROWID;

-- One srun of a job's latest run.
CREATE TABLE steps (
    job INTEGER NOT NULL,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    overlaps INTEGER NOT NULL,   -- 1: other steps may use what it holds
    state TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    exit_code INTEGER NOT NULL,
    exit_signal INTEGER NOT NULL,
    cpu_ms INTEGER NOT NULL,
    max_rss_kb INTEGER NOT NULL,
    PRIMARY KEY (job, number)
) WITHOUT ROWID;
CREATE INDEX steps_running ON steps (job) WHERE ended IS NULL;

-- What a job's latest run, or one of its steps, holds or held on one node.
CREATE TABLE grants (
    job INTEGER NOT NULL,
    step INTEGER NOT NULL,       -- -1: the job itself
    position INTEGER NOT NULL,
    node TEXT NOT NULL,
    tasks INTEGER NOT NULL,
    cpus TEXT NOT NULL,          -- Slurm's indexes, such as 0-3,8
    memory_mb INTEGER NOT NULL,
    gpus TEXT NOT NULL,
    shares TEXT NOT NULL,        -- NAME:GPU:COUNT,... for shard and mps
    other_gres TEXT NOT NULL,    -- NAME:TYPE:COUNT,...
    PRIMARY KEY (job, step, position)
) WITHOUT ROWID;
)sql";

/// Each turns the version before it into its own.
constexpr std::array schema_versions{version_1};

}  // namespace

Result<> prepare_schema(Database& database) {
    constexpr auto latest = static_cast<std::int64_t>(schema_versions.size());
    std::int64_t version = 0;
    const auto read_version = [&] { version = database.number("PRAGMA user_version").value_or(0); };
    if (auto done = database.read(read_version); !done || version == latest) {
        return done;
    }
    return database.write([&]() -> Result<> {
        read_version();
        if (version < 0 || version > latest) {
            return fail("the queue's database has schema version {}, and this gresly knows only up to {}: upgrade it",
                        version, latest);
        }
        for (; version < latest; ++version) {
            database.execute_script(std::string(schema_versions.at(static_cast<std::size_t>(version))));
        }
        database.execute_script(fmt::format("PRAGMA user_version = {}", latest));
        return {};
    });
}

}  // namespace gresly
