#include "gresly/read/slurm_output/columns.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string>

namespace gresly {
namespace {

using Headings = std::map<std::string_view, TableColumn>;
using TableRows = std::span<const std::vector<std::string_view>>;

// Headings stand here in lower case and without "_" or "-", as the names of -O fields do.
const Headings& node_headings() {
    static const Headings headings{
        {"partition", {"PartitionName"}},
        {"partitionname", {"PartitionName"}},
        {"avail", {"Avail", CellShape::avail}},
        {"available", {"Avail", CellShape::avail}},
        {"timelimit", {"MaxTime"}},
        {"time", {"MaxTime"}},
        {"nodes", {"NodeCount", CellShape::number}},
        {"nodes(a/i/o/t)", {"NodeCount", CellShape::number}},
        {"nodeaiot", {"NodeCount", CellShape::number}},
        {"nodelist", {"NodeName", CellShape::hosts}},
        {"hostnames", {"NodeHostName", CellShape::hosts}},
        {"nodehost", {"NodeHostName", CellShape::hosts}},
        {"state", {"State", CellShape::node_state}},
        {"statelong", {"State", CellShape::node_state}},
        {"statecompact", {"State", CellShape::node_state}},
        {"statecomplete", {"State", CellShape::node_state}},
        {"cpus", {"CPUTot", CellShape::number}},
        {"cpus(a/i/o/t)", {"CPUsOfRow", CellShape::number}},
        {"cpusstate", {"CPUsOfRow", CellShape::number}},
        {"memory", {"RealMemory", CellShape::number}},
        {"sockets", {"Sockets", CellShape::number}},
        {"cores", {"CoresPerSocket", CellShape::number}},
        {"threads", {"ThreadsPerCore", CellShape::number}},
        {"s:c:t", {"S:C:T"}},
        {"socketcorethread", {"S:C:T"}},
        {"gres", {"Gres", CellShape::gres}},
        {"gresused", {"GresUsed", CellShape::gres}},
        {"features", {"AvailableFeatures"}},
        {"availfeatures", {"AvailableFeatures"}},
        {"availfe", {"CutFeatures"}},
        {"weight", {"Weight", CellShape::number}},
        {"allocmem", {"AllocMem", CellShape::number}},
        {"user", {"ReasonUser"}},
        {"version", {"Version"}},
        {"reason", {"Reason", CellShape::text}},
        {"timestamp", {"ReasonTime", CellShape::time}},
    };
    return headings;
}

const Headings& job_headings() {
    static const Headings headings{
        {"jobid", {"JobId", CellShape::job_id}},
        {"jobarrayid", {"JobId", CellShape::job_id}},
        {"partition", {"Partition"}},
        {"name", {"JobName", CellShape::text}},
        {"jobname", {"JobName", CellShape::text}},
        {"st", {"JobState", CellShape::job_state}},
        {"state", {"JobState", CellShape::job_state}},
        {"statecompact", {"JobState", CellShape::job_state}},
        {"nodes", {"NumNodes", CellShape::number}},
        {"nnodes", {"NumNodes", CellShape::number}},
        {"numnodes", {"NumNodes", CellShape::number}},
        {"cpus", {"NumCPUs", CellShape::number}},
        {"alloccpus", {"NumCPUs", CellShape::number}},
        {"numcpus", {"NumCPUs", CellShape::number}},
        {"nodelist", {"NodeList"}},
        {"nodelist(reason)", {"NodeListOrReason", CellShape::text}},
        {"reasonlist", {"NodeListOrReason", CellShape::text}},
        {"reason", {"Reason", CellShape::text}},
        {"timelimit", {"TimeLimit"}},
        {"features", {"Features"}},
        {"gres", {"TresPerNode"}},
        {"trespernode", {"TresPerNode"}},
        {"tresperjob", {"TresPerJob"}},
        {"trespertask", {"TresPerTask"}},
        {"trespersocket", {"TresPerSocket"}},
        {"tresalloc", {"AllocTRES"}},
        {"alloctres", {"AllocTRES"}},
        {"reqtres", {"ReqTRES"}},
        {"exitcode", {"ExitCode"}},
        {"user", {"UserId"}},
        {"username", {"UserId"}},
        {"account", {"Account"}},
        {"qos", {"QOS"}},
        {"endtime", {"EndTime"}},
        {"starttime", {"StartTime"}},
        {"schednodes", {"SchedNodeList"}},
        {"minmemory", {"MinMemoryNode"}},
    };
    return headings;
}

std::string plain_heading(std::string_view heading) {
    return replace_all(replace_all(to_lower(heading), "_", ""), "-", "");
}

bool whole_column(TableRows rows, std::size_t column, const RE2& pattern) {
    return std::ranges::all_of(rows, [&](const auto& row) { return RE2::FullMatch(row[column], pattern); });
}

bool column_fits(TableRows rows, std::size_t column, CellShape shape) {
    return std::ranges::all_of(rows, [&](const auto& row) { return cell_fits(shape, row[column]); });
}

bool some_cell_has(TableRows rows, std::size_t column, std::string_view part) {
    return std::ranges::any_of(rows, [&](const auto& row) { return contains(row[column], part); });
}

bool layout_has(const TableLayout& layout, std::string_view key) {
    return std::ranges::count(layout.columns, key, &TableColumn::key) > 0;
}

std::optional<TableLayout> default_layout(TableRows rows) {
    for (const std::string_view headings : {"partition avail timelimit nodes state nodelist",
                                            "jobid partition name user st time nodes nodelist(reason)"}) {
        TableLayout layout = layout_of_headings(split_words(headings));
        bool fits = layout.columns.size() == rows.front().size();
        for (std::size_t i = 0; fits && i < layout.columns.size(); ++i) {
            fits = column_fits(rows, i, layout.columns[i].shape);
        }
        if (fits) {
            return layout;
        }
    }
    return std::nullopt;
}

TableColumn guess_column(TableRows rows, std::size_t column, const TableLayout& so_far) {
    static const LazyRE2 gres_list = {R"(\(null\)|[A-Za-z][\w.-]*:\S*)"};
    static const LazyRE2 cpu_states = {R"(\d+/\d+/\d+/\d+)"};
    static const LazyRE2 numbered_hosts = {R"([A-Za-z][\w.,\[\]-]*[\d\]])"};
    static const LazyRE2 count = {R"(\d+)"};
    const bool has_gres = layout_has(so_far, "Gres");
    if (whole_column(rows, column, *gres_list) && (has_gres || some_cell_has(rows, column, "gpu:"))) {
        return {has_gres ? "GresUsed" : "Gres", CellShape::gres};
    }
    if (column_fits(rows, column, CellShape::time)) {
        const bool follows_reason = column > 0 && so_far.columns.back().key.empty();
        return {follows_reason ? "ReasonTime" : "", CellShape::time};
    }
    if (column_fits(rows, column, CellShape::node_state)) {
        return {"State", CellShape::node_state};
    }
    if (whole_column(rows, column, *cpu_states)) {
        return {"CPUsOfRow", CellShape::number};
    }
    if (some_cell_has(rows, column, "*")) {
        return {"PartitionName"};
    }
    if (whole_column(rows, column, *numbered_hosts) && !layout_has(so_far, "NodeName")) {
        return {"NodeName", CellShape::hosts};
    }
    return column == 0 && whole_column(rows, column, *count) ? TableColumn{"NodeCount", CellShape::number}
                                                             : TableColumn{};
}

}  // namespace

TableLayout layout_of_headings(std::span<const std::string_view> headings) {
    TableLayout layout;
    layout.of_jobs = std::ranges::any_of(headings, [](std::string_view heading) {
        const auto found = job_headings().find(plain_heading(heading));
        return found != job_headings().end() && found->second.shape == CellShape::job_id;
    });
    const Headings& known = layout.of_jobs ? job_headings() : node_headings();
    for (const std::string_view heading : headings) {
        const auto found = known.find(plain_heading(heading));
        layout.columns.push_back(found == known.end() ? TableColumn{} : found->second);
    }
    return layout;
}

std::optional<TableLayout> layout_of_cells(TableRows rows) {
    if (std::optional<TableLayout> layout = default_layout(rows)) {
        return layout;
    }
    TableLayout layout;
    for (std::size_t column = 0; column < rows.front().size(); ++column) {
        layout.columns.push_back(guess_column(rows, column, layout));
    }
    const auto stamp = std::ranges::find(layout.columns, "ReasonTime", &TableColumn::key);
    if (stamp != layout.columns.end() && stamp - layout.columns.begin() == 2 && layout_has(layout, "State")) {
        layout.columns[1] = {"Reason", CellShape::text};
    }
    // Prose, too, can hold a name and a state; a table has few words that mean nothing here.
    const auto unread = std::ranges::count(layout.columns, "", &TableColumn::key);
    const bool has_subject =
        layout_has(layout, "NodeName") || layout_has(layout, "NodeCount") || layout_has(layout, "PartitionName");
    const bool has_facts =
        layout_has(layout, "Gres") || (layout_has(layout, "NodeName") && layout_has(layout, "State"));
    return has_subject && has_facts && unread * 2 < std::ssize(layout.columns) ? std::optional(layout) : std::nullopt;
}

bool cell_fits(CellShape shape, std::string_view cell) {
    static const LazyRE2 numeric = {R"(\d[\d/-]*[+K]?|N/A)"};
    static const LazyRE2 host_list = {R"([\w.,\[\]-]*|n/a)"};
    static const LazyRE2 gres_list = {R"(\(null\)|N/A|[A-Za-z][\w.-]*:\S*|gpu|)"};
    static const LazyRE2 identifier = {R"(\d[\d_+]*(?:\[\S*)?(?:\.\S+)?)"};
    static const LazyRE2 stamp = {R"(Unknown|\d{4}-\d\d-\d\dT[\d:]+)"};
    switch (shape) {
    case CellShape::number: return RE2::FullMatch(cell, *numeric);
    case CellShape::hosts: return RE2::FullMatch(cell, *host_list);
    case CellShape::gres: return RE2::FullMatch(cell, *gres_list);
    case CellShape::node_state: return cell == "n/a" || parse_node_state(cell).has_value();
    case CellShape::job_state: return parse_job_state(cell).has_value();
    case CellShape::job_id: return RE2::FullMatch(cell, *identifier);
    case CellShape::time: return RE2::FullMatch(cell, *stamp);
    case CellShape::avail: return cell == "up" || cell == "down" || cell == "drain" || cell.starts_with("inact");
    case CellShape::word:
    case CellShape::text: break;
    }
    return true;
}

}  // namespace gresly
