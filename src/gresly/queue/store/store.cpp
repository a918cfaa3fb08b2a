#include "gresly/queue/store/store.hpp"

#include "gresly/base/text.hpp"
#include "gresly/queue/store/schema.hpp"

namespace gresly {
namespace {

std::string pack_list(const std::vector<std::string>& items) {
    std::string bytes;
    for (const std::string& item : items) {
        bytes += item;
        bytes += '\0';
    }
    return bytes;
}

std::vector<std::string> unpack_list(std::string_view bytes) {
    const auto fields = split(bytes, '\0');
    return fields.empty() ? std::vector<std::string>() : std::vector<std::string>(fields.begin(), fields.end() - 1);
}

}  // namespace

Result<Store> Store::open(const std::string& path, Journal journal) {
    auto database = Database::open(path, journal);
    if (!database) {
        return pass_on(database);
    }
    if (auto prepared = prepare_schema(*database); !prepared) {
        return pass_on(prepared);
    }
    return Store(std::move(*database));
}

Result<> Store::write(const Database::Work& work) {
    Result<> done = database_.write(work);
    // A transaction that was undone frees its ids.
    submissions_.clear();
    return done;
}

std::vector<std::string> Store::setting(std::string_view name) {
    std::vector<std::string> items;
    database_.query("SELECT value FROM settings WHERE name = ?", {name},
                    [&](SqlRow& row) { items = unpack_list(row.text()); });
    return items;
}

void Store::set_setting(std::string_view name, const std::vector<std::string>& items) {
    database_.execute("REPLACE INTO settings (name, value) VALUES (?, ?)", {name, Blob{pack_list(items)}});
}

void Store::add_submission(const SubmissionRecord& submission) {
    const ResourceTotals& asked = submission.asked;
    database_.execute("INSERT INTO submissions (id, last_job, options, command, directory, submitted, nodes, tasks, "
                      "cpus, memory_mb, gpus) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      {submission.id, submission.last_job, Blob{pack_list(submission.options)},
                       Blob{pack_list(submission.command)}, submission.directory, submission.submitted, asked.nodes,
                       asked.tasks, asked.cpus, asked.memory_mb, asked.gpus});
}

void Store::set_options(JobId submission, const std::vector<std::string>& options) {
    database_.execute("UPDATE submissions SET options = ? WHERE id = ?", {Blob{pack_list(options)}, submission});
    submissions_.erase(submission);
}

std::shared_ptr<const SubmissionRecord> Store::submission(JobId id) {
    auto& cached = submissions_[id];
    if (cached) {
        return cached;
    }
    SubmissionRecord record{.id = id};
    database_.query("SELECT last_job, options, command, directory, submitted, nodes, tasks, cpus, memory_mb, gpus "
                    "FROM submissions WHERE id = ?",
                    {id}, [&](SqlRow& row) {
                        record.last_job = row.number();
                        record.options = unpack_list(row.text());
                        record.command = unpack_list(row.text());
                        record.directory = row.text();
                        record.submitted = row.number();
                        record.asked = {row.number(), row.number(), row.number(), row.number(), row.number()};
                    });
    cached = std::make_shared<const SubmissionRecord>(std::move(record));
    return cached;
}

void Store::add_payload(JobId submission, const Payload& payload) {
    database_.execute("INSERT INTO payloads (submission, umask, limits, environment, script) VALUES (?, ?, ?, ?, ?)",
                      {submission, payload.umask, Blob{pack_list(payload.limits)}, Blob{pack_list(payload.environment)},
                       Blob{payload.script}});
}

std::optional<Payload> Store::payload(JobId submission) {
    std::optional<Payload> payload;
    database_.query("SELECT umask, limits, environment, script FROM payloads WHERE submission = ?", {submission},
                    [&](SqlRow& row) {
                        payload = {row.small_number(), unpack_list(row.text()), unpack_list(row.text()), row.text()};
                    });
    return payload;
}

void Store::set_payload_expiry(JobId submission, std::optional<Timestamp> expires) {
    database_.execute("UPDATE payloads SET expires = ? WHERE submission = ?", {expires, submission});
}

void Store::delete_expired_payloads(Timestamp now) {
    database_.execute("DELETE FROM payloads WHERE expires < ?", {now});
}

void Store::add_dependent(JobId target, JobId submission) {
    database_.execute("INSERT OR IGNORE INTO dependents (target, submission) VALUES (?, ?)", {target, submission});
}

std::vector<JobId> Store::dependents_of(JobId target) {
    std::vector<JobId> ids;
    database_.query("SELECT submission FROM dependents WHERE target = ?", {target},
                    [&](SqlRow& row) { ids.push_back(row.number()); });
    return ids;
}

}  // namespace gresly
