#include "gresly/diagnose/repair.hpp"

#include "gresly/diagnose/edit_batch.hpp"
#include "gresly/model/evidence_folder.hpp"

#include <algorithm>
#include <set>

namespace gresly {
namespace {

constexpr int most_repair_rounds = 32;

bool is_plain_file(const Source& source) {
    const bool is_pipe = source.path == "-" || source.path == "/dev/stdin" || source.path.starts_with("/dev/fd/");
    return source.parent == SourceId::none && source.storage == Storage::plain && source.line_numbers.empty() &&
           !is_pipe;
}

std::set<SourceId> editable_sources(const Inputs& original, const Inputs& current) {
    std::set<SourceId> editable;
    for (std::size_t i = 0; i < original.documents.size(); ++i) {
        const Document& document = original.documents[i];
        if (is_plain_file((*original.sources)[document.source]) && !document.command.has_source()) {
            editable.insert(current.documents[i].source);
        }
    }
    return editable;
}

bool can_apply(const Finding& finding, FixChoice choice, const std::set<SourceId>& editable) {
    if (!is_problem(finding) || !finding.fix || finding.fix->edits.empty()) {
        return false;
    }
    const auto is_editable = [&](const Edit& edit) { return editable.contains(edit.at.source); };
    return (finding.fix->safe || choice == FixChoice::all) && std::ranges::all_of(finding.fix->edits, is_editable);
}

FileChange change_between(const SourceSet& sources, const Document& before, const Document& after) {
    const Source& old = sources[before.source];
    FileChange change{.path = old.path, .old_text = old.text, .new_text = sources[after.source].text};
    if (before.extent == Extent::absent && old.path.ends_with(absent_suffix)) {
        change.absent_marker = old.path;
        change.path.resize(old.path.size() - absent_suffix.size());
    }
    return change;
}

}  // namespace

Repair plan_repair(const Inputs& inputs, const DiagnoseOptions& options, FixChoice choice) {
    Repair repair{.inputs = inputs};
    for (int round = 0; round < most_repair_rounds; ++round) {
        const std::set<SourceId> editable = editable_sources(inputs, repair.inputs);
        DiagnoseOptions this_round = options;
        this_round.fixed = repair.fixed;
        EditBatch batch;
        for (Finding& finding : diagnose(repair.inputs, this_round).findings) {
            if (can_apply(finding, choice, editable) && batch.add(finding.fix->edits)) {
                repair.fixed.push_back(std::move(finding));
            }
        }
        if (batch.empty()) {
            break;
        }
        repair.inputs = with_edits(std::move(repair.inputs), batch.edits());
    }
    for (std::size_t i = 0; i < inputs.documents.size(); ++i) {
        if (inputs.documents[i].source != repair.inputs.documents[i].source) {
            const FileChange change = change_between(*inputs.sources, inputs.documents[i], repair.inputs.documents[i]);
            repair.inputs.documents[i].source = inputs.sources->add(change.path, change.new_text);
            repair.changes.push_back(change);
        }
    }
    return repair;
}

}  // namespace gresly
