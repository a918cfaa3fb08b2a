#include "gresly/queue/show/step_fields.hpp"

#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/show/values.hpp"

namespace gresly {

std::span<const Field<AccountRow>> step_fields() {
    using Row = const AccountRow&;
    static constexpr auto fields = std::to_array<Field<AccountRow>>({
        {"A NumTasks", "TASKS", [](Row r) { return std::to_string(totals_of(r.grants).tasks); }},
        {"i StepID", "STEPID", [](Row r) { return r.view->label() + r.suffix; }},
        {"j StepName", "NAME", [](Row r) { return r.name; }},
        {"M TimeUsed", "TIME",
         [](Row r) { return format_short_duration(r.view->now - r.started.value_or(r.view->now)); }},
        {"N Nodes", "NODELIST", [](Row r) { return node_list_of(r.grants); }},
        {"P Partition", "PARTITION", [](Row r) { return r.view->job.partition; }},
        {"S StartTime", "START_TIME", [](Row r) { return format_timestamp(r.started, "N/A"); }},
        {"u UserName", "USER", [](Row) { return current_user().name; }},
        {"U UserID", "UID", [](Row) { return std::to_string(current_user().id); }},
    });
    return fields;
}

}  // namespace gresly
