#include "gresly/diagnose/repair.hpp"

#include "gresly/diagnose/edit_batch.hpp"
#include "gresly/model/evidence_folder.hpp"

#include "gresly/base/text.hpp"
#include "gresly/diagnose/harm.hpp"
#include "gresly/diagnose/identity.hpp"
#include "gresly/evidence/documents.hpp"
#include "gresly/read/config/recognise.hpp"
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

std::string_view folder_holding(std::string_view path) {
    return path.substr(0, path.rfind('/') + 1);
}

/// Slurm reads the three files beside slurm.conf and what they include. Any other copy there or below is an old one.
class FilesInForce {
public:
    explicit FilesInForce(const Inputs& inputs) : sources_(*inputs.sources) {
        for (const Document& document : inputs.documents) {
            if (base_name(document.name) == "slurm.conf" && document.extent != Extent::absent) {
                folders_.emplace(document.host, folder_holding(sources_[document.source].path));
            }
            if (is_config_kind(document.kind)) {
                for (const Located<std::string>& target : include_targets(inputs.view(document))) {
                    included_.emplace(base_name(target.value));
                }
            }
        }
    }

    [[nodiscard]] bool has(const Document& document) const {
        const std::string_view name = base_name(document.name);
        if (is_old_copy(document.name) && !included_.contains(name) && !folders_.empty()) {
            return false;
        }
        if (!is_config_kind(document.kind) || (included_.contains(name) && name != name_of(document.kind))) {
            return true;
        }
        std::string_view folder = folder_holding(sources_[document.source].path);
        if (name != name_of(document.kind) && folders_.contains({document.host, folder})) {
            return false;
        }
        while (!folder.empty() && !included_.contains(name)) {
            folder = folder_holding(folder.substr(0, folder.size() - 1));
            if (folders_.contains({document.host, folder})) {
                return false;
            }
        }
        return true;
    }

private:
    const SourceSet& sources_;
    std::set<std::pair<std::string_view, std::string_view>> folders_;
    std::set<std::string, std::less<>> included_;
};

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

class Repairer {
public:
    Repairer(const Inputs& inputs, const DiagnoseOptions& options) : inputs_(inputs), options_(options) {
        const FilesInForce in_force(inputs);
        for (std::size_t i = 0; i < inputs.documents.size(); ++i) {
            const Document& document = inputs.documents[i];
            if (is_plain_file((*inputs.sources)[document.source]) && !document.command.has_source() &&
                in_force.has(document)) {
                editable_.push_back(i);
            }
        }
    }

    /// Goes on from an earlier repair until no fix that is wanted is left.
    template <typename Wanted> [[nodiscard]] Repair fix(Repair repair, FixChoice choice, Wanted is_wanted) const {
        for (int round = 0; round < most_repair_rounds; ++round) {
            EditBatch batch;
            for (Finding& finding : fixable(repair, choice)) {
                if (is_wanted(finding) && batch.add(finding.fix->edits)) {
                    repair.fixed.push_back(std::move(finding));
                }
            }
            if (batch.empty()) {
                break;
            }
            repair.inputs = with_edits(std::move(repair.inputs), batch.edits());
        }
        return repair;
    }

    /// All safe fixes if together they harm nothing. Else each, with those that it unmasks, is judged by itself.
    [[nodiscard]] Repair harmless_fixes() const {
        Repair kept{.inputs = inputs_};
        Repair all = fix(kept, FixChoice::safe_only, [](const Finding&) { return true; });
        if (all.fixed.empty() || !find_harm(inputs_, all.inputs, options_)) {
            return all;
        }
        const std::vector<Finding> first = fixable(kept, FixChoice::safe_only);
        const std::set<Identity> at_first = problems_among(first, *inputs_.sources);
        for (const Finding& finding : first) {
            Repair tried = fix(kept, FixChoice::safe_only, [&](const Finding& each) {
                const Identity identity = identity_of(each, *inputs_.sources);
                return identity == identity_of(finding, *inputs_.sources) || !at_first.contains(identity);
            });
            if (const std::optional<std::string> harm = find_harm(inputs_, tried.inputs, options_)) {
                kept.withheld.push_back({finding.rule, *harm});
            } else {
                kept = std::move(tried);
            }
        }
        return kept;
    }

private:
    [[nodiscard]] std::vector<Finding> fixable(const Repair& repair, FixChoice choice) const {
        std::set<SourceId> editable;
        for (const std::size_t document : editable_) {
            editable.insert(repair.inputs.documents[document].source);
        }
        DiagnoseOptions options = options_;
        options.fixed = repair.fixed;
        std::vector<Finding> findings = diagnose(repair.inputs, options).findings;
        std::erase_if(findings, [&](const Finding& finding) { return !can_apply(finding, choice, editable); });
        return findings;
    }

    const Inputs& inputs_;
    const DiagnoseOptions& options_;
    std::vector<std::size_t> editable_;
};

}  // namespace

Repair plan_repair(const Inputs& inputs, const DiagnoseOptions& options, FixChoice choice) {
    const Repairer repairer(inputs, options);
    Repair repair = repairer.harmless_fixes();
    if (choice == FixChoice::all) {
        const std::size_t safe = repair.fixed.size();
        repair = repairer.fix(std::move(repair), FixChoice::all, [](const Finding&) { return true; });
        for (Finding& finding : std::span(repair.fixed).subspan(safe)) {
            finding.fix->safe = false;
        }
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
