#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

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
                {"CPUTot=", "CPUAlloc=", "CfgTRES=", "AllocMem=", "GresUsed=", "Arch=", "AvailableFeatures="}},
    RecordShape{
        ReportedRecord::Kind::partition, "partition", "PartitionName", {"TotalCPUs=", "TotalNodes=", "JobDefaults="}},
    RecordShape{ReportedRecord::Kind::job, "job", "JobId", {"JobState=", "NumNodes=", "TresPerNode="}},
};

bool has_telltale(const RecordShape& shape, std::string_view text) {
    return std::ranges::any_of(shape.telltales,
                               [text](std::string_view key) { return !key.empty() && contains(text, key); });
}

/// The key of "CPUs/Task=1"; empty for a word that is part of a value.
std::string_view key_of_word(std::string_view word) {
    const std::string_view key = word.substr(0, word.find('='));
    const bool well_formed =
        key.size() < word.size() && key.size() > 1 && key.front() >= 'A' && key.front() <= 'Z' &&
        std::ranges::all_of(key, [](char c) { return is_letter(c) || c == '/' || c == ':' || c == '_'; });
    return well_formed ? key : std::string_view();
}

bool value_may_hold_blanks(std::string_view key) {
    return key == "Reason" || key == "JobName" || key == "Command" || key == "SubmitLine";
}

void add_pairs(SourceView source, const std::vector<std::string_view>& words, ReportedRecord& record) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view key = key_of_word(words[i]);
        if (key.empty()) {
            continue;
        }
        const std::string_view start = words[i].substr(key.size() + 1);
        while (value_may_hold_blanks(key) && i + 1 < words.size() && key_of_word(words[i + 1]).empty()) {
            ++i;
        }
        const std::string_view value(start.begin(), words[i].end());
        record.add(key, value, source.span_of(value));
    }
}

void read_records_of(const RecordShape& shape, SourceView source, const ShowCommand& command,
                     ReportedRecords& records) {
    const bool expected = command.entity == shape.entity;
    std::optional<ReportedRecord> open;
    bool genuine = expected;
    const auto finish = [&] {
        if (open && genuine && open->values.entries.size() > 1) {
            records.push_back(std::move(*open));
        }
        open.reset();
        genuine = expected;
    };
    if (expected && !command.subject.empty()) {
        // grep may have dropped the line that names it.
        open = ReportedRecord{.kind = shape.kind, .at = Span::whole_file(source.id)};
        open->add(shape.first_key, command.subject, open->at);
    }
    for (const std::string_view line : split_lines(source.text)) {
        const std::vector<std::string_view> words = split_words(line);
        const std::string_view key = words.empty() ? "" : key_of_word(words.front());
        if (std::ranges::count(record_shapes, key, &RecordShape::first_key) > 0) {
            finish();
        }
        if (key == shape.first_key) {
            open = ReportedRecord{.kind = shape.kind, .at = source.span_of(words.front())};
        }
        if (open && !key.empty()) {
            open->at = open->at.has_text() ? open->at : source.span_of(words.front());
            genuine = genuine || has_telltale(shape, line);
            add_pairs(source, words, *open);
        }
    }
    finish();
}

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

void read_scontrol_records(SourceView source, const ShowCommand& command, ReportedRecords& records) {
    for (const RecordShape& shape : record_shapes) {
        if (command.entity == shape.entity || has_telltale(shape, source.text)) {
            read_records_of(shape, source, command, records);
        }
    }
}

void read_scontrol_settings(SourceView source, const ShowCommand& command, ReportedRecords& records) {
    static const LazyRE2 setting = {R"(\s*([A-Za-z][\w\[\]]*)\s+=(.*))", RE2::Latin1};
    if (command.entity != "config" && !shows_settings(source.text)) {
        return;
    }
    ReportedRecord record{.kind = ReportedRecord::Kind::settings, .at = Span::whole_file(source.id)};
    for (const std::string_view line : split_lines(source.text)) {
        re2::StringPiece key;
        re2::StringPiece value;
        if (RE2::FullMatch(line, *setting, &key, &value)) {
            record.add(key, trim(value), source.span_of(trim(value).empty() ? std::string_view(key) : trim(value)));
        }
    }
    if (!record.values.entries.empty()) {
        records.push_back(std::move(record));
    }
}

}  // namespace gresly
