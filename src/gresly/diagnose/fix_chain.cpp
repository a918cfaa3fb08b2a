#include "gresly/diagnose/fix_chain.hpp"

#include "gresly/base/wording.hpp"
#include "gresly/diagnose/edit_batch.hpp"
#include "gresly/diagnose/identity.hpp"
#include "gresly/diagnose/symptom_links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gresly {
namespace {

constexpr int most_fix_rounds = 8;
constexpr int most_chains = 4;

/// The findings whose fix only trades them for another fault, each with the rule of that one.
using Refuted = std::map<Identity, std::string_view>;

bool offers_edits(const Finding& finding) {
    return finding.fix && !finding.fix->edits.empty();
}

void drop_edits(Finding& finding) {
    if (finding.fix) {
        finding.fix->edits.clear();
        finding.fix->safe = false;
    }
}

void withdraw_fix(Finding& finding, std::string_view other_rule) {
    if (finding.fix) {
        finding.notes.push_back(
            fmt::format("\"{}\" does not fix it: it only leads to {}", finding.fix->summary, other_rule));
    }
    finding.fix.reset();
    finding.then.clear();
}

/// Whether a guess at what a working node wastes leaves that node down, with no edit to bring it back.
bool takes_node_down(const Finding& tried, const Finding& follower) {
    return tried.severity == Severity::warning && tried.fix && !tried.fix->safe &&
           follower.severity == Severity::error && !offers_edits(follower) &&
           std::ranges::count(follower.predicts, SymptomKind::nodes_unavailable) > 0 &&
           std::ranges::find_first_of(tried.nodes, follower.nodes) != tried.nodes.end();
}

class FixChain {
public:
    /// Tries no fix that is in `refuted`, and stops at the first that it adds.
    FixChain(const Pipeline& pipeline, Release release, Refuted& refuted)
        : pipeline_(pipeline), release_(release), refuted_(&refuted), all_(pipeline.run(release)), latest_(all_.list) {
        for (const Finding& finding : all_.list) {
            seen_.insert(identity(finding));
        }
    }

    Findings finish() && {
        for (int round = 0; round < most_fix_rounds && try_batch(); ++round) {
        }
        for (Finding& finding : all_.list) {
            if (const auto other = refuted_->find(identity(finding)); other != refuted_->end()) {
                withdraw_fix(finding, other->second);
            } else if (is_problem(finding) && !cured_.contains(identity(finding))) {
                drop_edits(finding);
            }
        }
        return std::move(all_);
    }

private:
    [[nodiscard]] Identity identity(const Finding& finding) const { return identity_of(finding, pipeline_.sources()); }

    /// Two faults of one rule can share a line, and one of them may have no cure.
    [[nodiscard]] std::map<Identity, int> tally(const std::vector<Finding>& findings) const {
        std::map<Identity, int> counts;
        for (const Finding& finding : findings) {
            counts[identity(finding)] += is_problem(finding) ? 1 : 0;
        }
        return counts;
    }

    bool try_batch() {
        EditBatch batch;
        std::vector<const Finding*> tried;
        for (const Finding& finding : latest_) {
            if (is_problem(finding) && offers_edits(finding) && !failed_.contains(identity(finding)) &&
                !refuted_->contains(identity(finding)) && batch.add(finding.fix->edits)) {
                tried.push_back(&finding);
            }
        }
        if (tried.empty()) {
            return false;
        }
        Pipeline edited = pipeline_.edited(batch.edits());
        Findings after = edited.run(release_);
        if (refute_fixes(tried, after.list)) {
            return false;
        }
        // What a failed edit unmasks is not to be trusted, so the next round goes again without it.
        if (all_cured(tried, after.list)) {
            record_cures(tried);
            add_unmasked(after.list);
            latest_ = std::move(after.list);
            pipeline_ = std::move(edited);
        }
        return true;
    }

    /// Whether this round has shown a fix, of its own or of an earlier one, to be no cure.
    bool refute_fixes(const std::vector<const Finding*>& tried, const std::vector<Finding>& after) {
        const std::size_t earlier = refuted_->size();
        std::set<std::pair<Identity, Severity>> before;
        for (const Finding& finding : latest_) {
            before.emplace(identity(finding), finding.severity);
        }
        for (const Finding& finding : after) {
            if (!is_problem(finding) || before.contains({identity(finding), finding.severity})) {
                continue;
            }
            refute_circle(tried, finding);
            for (const Finding* each : tried) {
                if (takes_node_down(*each, finding)) {
                    refuted_->emplace(identity(*each), name_of(finding.rule));
                }
            }
        }
        return refuted_->size() > earlier;
    }

    /// Where the fix for what a cure unmasked has brought the cured fault back, the first fix goes, unless it is safe
    /// or cures the graver fault.
    void refute_circle(const std::vector<const Finding*>& tried, const Finding& returned) {
        const Identity id = identity(returned);
        const auto cure = cured_.find(id);
        if (cure == cured_.end() || cure->second != returned.message) {
            return;
        }
        const auto is_follower = [&](const Finding* each) { return unmasked_.contains(identity(*each)); };
        auto follower = std::ranges::find_if(
            tried, [&](const Finding* each) { return is_follower(each) && identity(*each).file == id.file; });
        follower = follower == tried.end() ? std::ranges::find_if(tried, is_follower) : follower;
        if (follower == tried.end()) {
            return;
        }
        if ((returned.fix && returned.fix->safe) || returned.severity < (*follower)->severity) {
            refuted_->emplace(identity(**follower), name_of(returned.rule));
        } else {
            refuted_->emplace(id, name_of((*follower)->rule));
        }
    }

    bool all_cured(const std::vector<const Finding*>& tried, const std::vector<Finding>& after) {
        std::map<Identity, int> counts_before = tally(latest_);
        std::map<Identity, int> counts_after = tally(after);
        const std::size_t earlier_failures = failed_.size();
        for (const Finding* finding : tried) {
            if (const Identity id = identity(*finding); counts_after[id] >= counts_before[id]) {
                failed_.insert(id);
            }
        }
        return failed_.size() == earlier_failures;
    }

    void record_cures(const std::vector<const Finding*>& tried) {
        for (const Finding* finding : tried) {
            cured_.emplace(identity(*finding), finding->message);
            cured_rules_.emplace(name_of(finding->rule));
            guessed_ = guessed_ || !finding->fix->safe;
        }
    }

    void add_unmasked(std::vector<Finding>& findings) {
        const ExplainedLines explained(all_.list, pipeline_.sources());
        const std::vector<std::string> masks(cured_rules_.begin(), cured_rules_.end());
        for (Finding& finding : findings) {
            if (!is_problem(finding) || seen_.contains(identity(finding))) {
                continue;
            }
            const bool had_symptoms = !finding.explains.empty();
            std::erase_if(finding.explains, [&](Span span) { return explained.holds(span); });
            // A guess at the cause of symptoms that already have one is no further fault.
            if (had_symptoms && finding.explains.empty() && !finding.is_proven()) {
                drop_edits(finding);
                continue;
            }
            seen_.insert(identity(finding));
            unmasked_.insert(identity(finding));
            // What only a guessed fix would bring about must not go before the warning that it follows from.
            const bool follows_warnings = guessed_ && finding.explains.empty() &&
                                          std::ranges::count(all_.list, Severity::error, &Finding::severity) == 0;
            all_.add(finding);
            Finding& added = all_.list.back();
            added.severity = follows_warnings ? Severity::warning : added.severity;
            if (guessed_ && added.explains.empty()) {
                added.assume("the earlier fault is fixed in the way that is suggested");
            }
            added.notes.push_back(
                fmt::format("this shows once {} {} fixed", listed(masks), masks.size() > 1 ? "are" : "is"));
        }
    }

    Pipeline pipeline_;
    Release release_;
    Refuted* refuted_;
    Findings all_;
    /// The findings on the text as edited so far.
    std::vector<Finding> latest_;
    std::set<Identity> seen_;
    std::set<Identity> unmasked_;
    /// Each with its message.
    std::map<Identity, std::string> cured_;
    std::set<Identity> failed_;
    std::set<std::string> cured_rules_;
    /// Some edit so far was not a safe one.
    bool guessed_ = false;
};

}  // namespace

Findings run_with_fixes(const Pipeline& pipeline, Release release) {
    Refuted refuted;
    // What a refuted fix unmasked is no fault of the text, so the chain starts again without that fix.
    for (int chains = 1;; ++chains) {
        const std::size_t earlier = refuted.size();
        Findings findings = FixChain(pipeline, release, refuted).finish();
        if (refuted.size() == earlier || chains == most_chains) {
            return findings;
        }
    }
}

}  // namespace gresly
