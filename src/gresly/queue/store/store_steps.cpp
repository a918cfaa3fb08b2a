#include "gresly/base/text.hpp"
#include "gresly/queue/store/store.hpp"

namespace gresly {
namespace {

constexpr std::string_view step_columns =
    "job, number, name, overlaps, state, started, ended, exit_code, exit_signal, cpu_ms, max_rss_kb";

/// Calls `each` with the parts of every NAME:QUALIFIER:COUNT in a list.
template <typename Each> void read_triples(std::string_view text, const Each& each) {
    for (const std::string_view item : split(text, ',')) {
        if (const auto parts = split(item, ':'); parts.size() == 3) {
            each(std::string(parts[0]), parts[1], parse_integer<std::int64_t>(parts[2]).value_or(0));
        }
    }
}

template <typename Item, typename Qualifier>
std::string write_triples(const std::vector<Item>& items, Qualifier Item::* qualifier) {
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const Item& item : items) {
        parts.push_back(fmt::format("{}:{}:{}", item.name, item.*qualifier, item.count));
    }
    return join(parts, ",");
}

NamedGrant read_grant(SqlRow& row) {
    NamedGrant grant{.node = row.text()};
    NodeGrant& held = grant.held;
    held.tasks = row.small_number();
    held.cpus = parse_indexes(row.text()).value_or(Indexes());
    held.memory_mb = row.number();
    held.gpus = parse_indexes(row.text()).value_or(Indexes());
    read_triples(row.text(), [&](std::string name, std::string_view device, std::int64_t count) {
        held.shares.push_back({std::move(name), parse_integer(device).value_or(0), count});
    });
    read_triples(row.text(), [&](std::string name, std::string_view type, std::int64_t count) {
        held.other_gres.push_back({std::move(name), std::string(type), count});
    });
    return grant;
}

}  // namespace

NamedGrants Store::grants(JobId job, int step) {
    NamedGrants result;
    database_.query("SELECT node, tasks, cpus, memory_mb, gpus, shares, other_gres FROM grants "
                    "WHERE job = ? AND step = ? ORDER BY position",
                    {job, step}, [&](SqlRow& row) { result.push_back(read_grant(row)); });
    return result;
}

void Store::replace_grants(JobId job, int step, const NamedGrants& grants) {
    database_.execute("DELETE FROM grants WHERE job = ? AND step = ?", {job, step});
    int position = 0;
    for (const auto& [node, held] : grants) {
        database_.execute("INSERT INTO grants (job, step, position, node, tasks, cpus, memory_mb, gpus, shares, "
                          "other_gres) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          {job, step, position++, node, held.tasks, format_indexes(held.cpus), held.memory_mb,
                           format_indexes(held.gpus), write_triples(held.shares, &DeviceShare::device),
                           write_triples(held.other_gres, &CountedGres::type)});
    }
}

void Store::save_grants(const JobRecord& job) {
    replace_grants(job.id, whole_job, job.grants);
}

int Store::next_step_number(JobId job) {
    return static_cast<int>(database_.number("SELECT max(number) + 1 FROM steps WHERE job = ?", {job}).value_or(0));
}

void Store::save(const StepRecord& step) {
    database_.execute(fmt::format("REPLACE INTO steps ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", step_columns),
                      {step.job, step.number, step.name, step.overlaps ? 1 : 0, name_of(step.state), step.started,
                       step.ended, step.ending.code, step.ending.signal, step.ending.cpu_ms, step.ending.max_rss_kb});
    replace_grants(step.job, step.number, step.grants);
}

std::vector<StepRecord> Store::steps_where(std::string_view clause, SqlValues values) {
    std::vector<StepRecord> result;
    database_.query(fmt::format("SELECT {} FROM steps {} ORDER BY number", step_columns, clause), values,
                    [&](SqlRow& row) {
                        StepRecord step{
                            .job = row.number(),
                            .number = row.small_number(),
                            .name = row.text(),
                            .overlaps = row.number() != 0,
                            .state = job_state_named(row.text()).value_or(JobState::failed),
                            .started = row.number(),
                            .ended = row.number_or_null(),
                            .ending = {row.small_number(), row.small_number(), row.number(), row.number()},
                        };
                        step.grants = grants(step.job, step.number);
                        result.push_back(std::move(step));
                    });
    return result;
}

std::vector<StepRecord> Store::steps(JobId job) {
    return steps_where("WHERE job = ?", {job});
}

std::vector<StepRecord> Store::running_steps(JobId job) {
    return steps_where("INDEXED BY steps_running WHERE job = ? AND ended IS NULL", {job});
}

void Store::delete_steps(JobId job) {
    database_.execute("DELETE FROM steps WHERE job = ?", {job});
    database_.execute("DELETE FROM grants WHERE job = ? AND step <> ?", {job, whole_job});
}

}  // namespace gresly
