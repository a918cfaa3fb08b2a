#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/formats.hpp"

#include <array>

namespace gresly {
namespace {

struct JsonLimit {
    LimitKind kind;
    /// Below a QOS's "limits", and below an association. Empty if it has no such limit.
    std::string_view of_qos;
    std::string_view of_association;
};

using enum LimitKind;

constexpr auto json_limits = std::to_array<JsonLimit>({
    {group_jobs, "max.active_jobs.count", "max.jobs.per.count"},
    {group_submit, "max.jobs.count", "max.jobs.per.submitted"},
    {group_wall, "max.wall_clock.per.qos", "max.per.account.wall_clock"},
    {group_tres, "max.tres.total", "max.tres.total"},
    {group_minutes, "max.tres.minutes.total", "max.tres.group.minutes"},
    {group_run_minutes, "max.tres.minutes.per.qos", "max.tres.group.active"},
    {job_tres, "max.tres.per.job", "max.tres.per.job"},
    {node_tres, "max.tres.per.node", "max.tres.per.node"},
    {job_minutes, "max.tres.minutes.per.job", "max.tres.minutes.per.job"},
    {job_wall, "max.wall_clock.per.job", "max.jobs.per.wall_clock"},
    {least_tres, "min.tres.per.job", ""},
    {user_jobs, "max.jobs.active_jobs.per.user", "max.jobs.active"},
    {user_submit, "max.jobs.per.user", "max.jobs.total"},
    {user_tres, "max.tres.per.user", ""},
    {user_run_minutes, "max.tres.minutes.per.user", ""},
    {account_jobs, "max.jobs.active_jobs.per.account", ""},
    {account_submit, "max.jobs.per.account", ""},
    {account_tres, "max.tres.per.account", ""},
    {account_run_minutes, "max.tres.minutes.per.account", ""},
});
static_assert(json_limits.size() == limit_kind_count);

std::string plain_text(const JsonNode& value) {
    return text_of_member(value, "").value_or("");
}

LimitOwner owner_of(const JsonNode& object, const JsonNode& limits, std::string_view JsonLimit::* path) {
    LimitOwner owner{
        .priority = parse_integer(plain_text(object["priority"])).value_or(0), .is_listed = true, .at = object.at};
    for (const JsonLimit& limit : json_limits) {
        const JsonNode& value = member_at(limits, limit.*path);
        if ((limit.*path).empty()) {
            continue;
        }
        if (!value.is(JsonNode::Kind::array)) {
            add_limits(limit.kind, plain_text(value), value.at, "", owner);
            continue;
        }
        for (const JsonNode& tres : value.children) {
            const std::string name = tres["type"].text + (tres["name"].text.empty() ? "" : "/" + tres["name"].text);
            add_limits(limit.kind, name + "=" + tres["count"].text, tres["count"].at, "", owner);
        }
    }
    return owner;
}

}  // namespace

AccountListing read_accounts_json(const JsonNode& root) {
    AccountListing listing;
    for (const JsonNode& qos : root["qos"].children) {
        if (qos["limits"]) {
            listing.qos.push_back({owner_of(qos, qos["limits"], &JsonLimit::of_qos), qos["name"].text,
                                   qos_flags_in(plain_text(qos["flags"]))});
        }
    }
    for (const JsonNode& each : root["associations"].children) {
        std::vector<std::string> qos;
        for (const JsonNode& name : each["qos"].children) {
            qos.push_back(name.text);
        }
        listing.associations.push_back({owner_of(each, each, &JsonLimit::of_association), each["account"].text,
                                        each["user"].text, each["partition"].text, each["parent_account"].text,
                                        each["is_default"].text == "true", std::move(qos), each["default"]["qos"].text,
                                        each["cluster"].text});
    }
    return listing;
}

}  // namespace gresly
