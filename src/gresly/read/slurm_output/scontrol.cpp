#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

namespace gresly {
namespace {

struct RecordShape {
    ReportedRecord::Kind kind;
    std::string_view entity;
    std::string_view first_key;
    /// Keys that slurm.conf and the logs never have.
    std::array<std::string_view, 7> telltales;
};

constexpr std::array record_shapes{
    RecordShape{ReportedRecord::Kind::node,
                "node",
                "NodeName",
                {"CPUTot", "CPUAlloc", "CfgTRES", "AllocMem", "GresUsed", "Arch", "AvailableFeatures"}},
    RecordShape{
        ReportedRecord::Kind::partition, "partition", "PartitionName", {"TotalCPUs", "TotalNodes", "JobDefaults"}},
    RecordShape{ReportedRecord::Kind::job, "job", "JobId", {"JobState", "NumNodes", "TresPerNode"}},
    RecordShape{ReportedRecord::Kind::reservation, "reservation", "ReservationName", {"NodeCnt", "Duration"}},
};

/// The key of "CPUs/Task=1"; empty for a word that is part of a value.
std::string_view key_of_word(std::string_view word) {
    std::size_t end = 0;
    while (end < word.size() && (is_letter(word[end]) || word[end] == '/' || word[end] == ':' || word[end] == '_')) {
        ++end;
    }
    const bool well_formed =
        end > 1 && end < word.size() && word[end] == '=' && word.front() >= 'A' && word.front() <= 'Z';
    return word.substr(0, well_formed ? end : 0);
}

/// Takes it off the text. Empty at the end.
std::string_view take_word(std::string_view& text) {
    // A lambda is inlined, and a pointer to a function is not.
    const auto is_blank = [](char c) { return is_space(c); };
    const std::string_view::iterator begin = std::ranges::find_if_not(text, is_blank);
    const std::string_view::iterator end = std::find_if(begin, text.end(), is_blank);
    text = {end, text.end()};
    return {begin, end};
}

bool value_may_hold_blanks(std::string_view key) {
    return key == "Reason" || key == "JobName" || key == "Command" || key == "SubmitLine" || key == "Comment" ||
           key == "WorkDir" || key == "StdOut" || key == "StdErr";
}

/// Two thirds of a job's record are of no use here, and a large cluster has tens of thousands.
bool is_worth_keeping(std::string_view key, std::string_view value) {
    static const std::unordered_set<std::string_view> keys{"Account",       "AllocTRES",
                                                           "ArrayJobId",    "ArrayTaskId",
                                                           "BatchFlag",     "CPU_IDs",
                                                           "CPUs/Task",     "Command",
                                                           "CpusPerTres",   "Dependency",
                                                           "EndTime",       "ExcNodeList",
                                                           "Exclusive",     "Features",
                                                           "GRES",          "JobId",
                                                           "JobName",       "JobState",
                                                           "LastSchedEval", "Mem",
                                                           "MemPerTres",    "MinMemoryCPU",
                                                           "MinMemoryNode", "NodeList",
                                                           "Nodes",         "NtasksPerN:B:S:C",
                                                           "NumCPUs",       "NumNodes",
                                                           "NumTasks",      "OverSubscribe",
                                                           "Partition",     "Prefer",
                                                           "Priority",      "QOS",
                                                           "Reason",        "ReqNodeList",
                                                           "ReqTRES",       "Reservation",
                                                           "SchedNodeList", "StartTime",
                                                           "StdErr",        "StdOut",
                                                           "Switches",      "TRES",
                                                           "TimeLimit",     "TimeMin",
                                                           "TresPerJob",    "TresPerNode",
                                                           "TresPerSocket", "TresPerTask",
                                                           "UserId",        "WorkDir"};
    const bool is_unset =
        value == "(null)" || value == "N/A" || value == "0:0:*:*" || (value == "Unknown" && key.ends_with("Time"));
    return (!is_unset || key == "NodeList") && keys.contains(key);
}

class RecordReader {
public:
    RecordReader(SourceView source, const ShowCommand& command, const RecordSink& sink)
        : source_(source), command_(command), sink_(sink) {}

    std::vector<std::string_view> read() && {
        // grep may have dropped the line that names it.
        if (const auto* asked = std::ranges::find(record_shapes, command_.entity, &RecordShape::entity);
            asked != record_shapes.end() && !command_.subject.empty()) {
            open(*asked, Span::whole_file(source_.id));
            record_.add(asked->first_key, command_.subject, record_.at);
        }
        for (std::string_view rest = source_.text; !rest.empty();) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            read_line(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
        }
        finish();
        return std::move(others_);
    }

private:
    void read_line(std::string_view line) {
        std::string_view rest = line;
        const std::string_view first = take_word(rest);
        const std::string_view key = key_of_word(first);
        const auto* const shape = std::ranges::find(record_shapes, key, &RecordShape::first_key);
        // A node names its reservation, and a reservation the nodes of which it holds cores.
        if (shape != record_shapes.end() && !contains(line, " CoreIDs=") &&
            (shape->kind != ReportedRecord::Kind::reservation || contains(line, "StartTime="))) {
            finish();
            open(*shape, source_.span_of(first));
        } else if (key == "SwitchName" || key == "BlockName" || key == "ClusterName" || key == "UserName") {
            finish();
        }
        if (shape_ != nullptr && !key.empty()) {
            record_.at = record_.at.has_text() ? record_.at : source_.span_of(first);
            add_pairs(line);
        }
        if (!first.empty()) {
            (shape_ != nullptr && !key.empty() ? own_lines_ : others_).push_back(line);
        }
    }

    void add_pairs(std::string_view rest) {
        for (std::string_view word = take_word(rest); !word.empty();) {
            const std::string_view key = key_of_word(word);
            std::string_view value = word.substr(key.empty() ? 0 : key.size() + 1);
            word = take_word(rest);
            for (; !word.empty() && key_of_word(word).empty() && value_may_hold_blanks(key); word = take_word(rest)) {
                value = text_through(value, word);
            }
            if (key.empty()) {
                continue;
            }
            is_genuine_ = is_genuine_ || std::ranges::count(shape_->telltales, key) > 0;
            if (shape_->kind != ReportedRecord::Kind::job || is_worth_keeping(key, value)) {
                record_.add(key, value, source_.span_of(value));
            }
        }
    }

    void open(const RecordShape& shape, Span at) {
        shape_ = &shape;
        is_genuine_ = command_.entity == shape.entity;
        record_ = {.kind = shape.kind, .at = at};
        record_.values.entries.reserve(usual_size_);
    }

    void finish() {
        if (shape_ != nullptr && is_genuine_ && record_.values.entries.size() > 1) {
            usual_size_ = record_.values.entries.size();
            sink_(std::move(record_));
        } else {
            others_.insert(others_.end(), own_lines_.begin(), own_lines_.end());
        }
        own_lines_.clear();
        shape_ = nullptr;
    }

    SourceView source_;
    const ShowCommand& command_;
    const RecordSink& sink_;
    /// Null between records.
    const RecordShape* shape_ = nullptr;
    ReportedRecord record_;
    bool is_genuine_ = false;
    std::size_t usual_size_ = 0;
    std::vector<std::string_view> own_lines_;
    std::vector<std::string_view> others_;
};

/// slurm.conf may have blanks around its "=" too, but it does not pad its keys into a column.
bool shows_settings(std::string_view text) {
    static const LazyRE2 certain = {R"((?m)^\s*(?:Configuration data as of |SLURM_(?:VERSION|CONF)\s+= ))",
                                    RE2::Latin1};
    static const LazyRE2 padded = {
        R"((?m)^\s*(?:GresTypes|SelectType\w*|TaskPlugin|ConstrainDevices|ProctrackType|AccountingStorageTRES)  += )",
        RE2::Latin1};
    return contains(text, " = ") &&
           (RE2::PartialMatch(text, *certain) || (RE2::PartialMatch(text, *padded) && !contains(text, "NodeName")));
}

}  // namespace

std::vector<std::string_view> read_scontrol_records(SourceView source, const ShowCommand& command,
                                                    const RecordSink& sink) {
    return RecordReader(source, command, sink).read();
}

void read_scontrol_settings(SourceView source, TextLines lines, const ShowCommand& command, const RecordSink& sink) {
    static const LazyRE2 setting = {R"(\s*([A-Za-z][\w\[\]]*)\s+=(.*))", RE2::Latin1};
    if (lines.empty() || (command.entity != "config" && !shows_settings(source.text))) {
        return;
    }
    ReportedRecord record{.kind = ReportedRecord::Kind::settings, .at = Span::whole_file(source.id)};
    for (const std::string_view line : lines) {
        if (constexpr std::string_view heading = "Configuration data as of "; trim(line).starts_with(heading)) {
            record.add("ShownAt", trim(line).substr(heading.size()), source.span_of(line));
        }
        re2::StringPiece key;
        re2::StringPiece value;
        if (RE2::FullMatch(line, *setting, &key, &value)) {
            record.add(key, trim(value), source.span_of(trim(value).empty() ? std::string_view(key) : trim(value)));
        }
    }
    if (!record.values.entries.empty()) {
        sink(std::move(record));
    }
}

}  // namespace gresly
