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

bool offers_edits(const Finding& finding) {
    return finding.fix && !finding.fix->edits.empty();
}

void drop_edits(Finding& finding) {
    if (finding.fix) {
        finding.fix->edits.clear();
        finding.fix->safe = false;
    }
}

class FixChain {
public:
    FixChain(const Pipeline& pipeline, Release release)
        : pipeline_(pipeline), release_(release), all_(pipeline.run(release)), latest_(all_.list) {
        for (const Finding& finding : all_.list) {
            seen_.insert(identity(finding));
        }
    }

    Findings finish() && {
        for (int round = 0; round < most_fix_rounds && try_batch(); ++round) {
        }
        for (Finding& finding : all_.list) {
            if (is_problem(finding) && !cured_.contains(identity(finding))) {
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
                batch.add(finding.fix->edits)) {
                tried.push_back(&finding);
            }
        }
        if (tried.empty()) {
            return false;
        }
        Pipeline edited = pipeline_.edited(batch.edits());
        Findings after = edited.run(release_);
        // What a failed edit unmasks is not to be trusted, so the next round goes again without it.
        if (all_cured(tried, after.list)) {
            record_cures(tried);
            add_unmasked(after.list);
            latest_ = std::move(after.list);
            pipeline_ = std::move(edited);
        }
        return true;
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
            cured_.insert(identity(*finding));
            cured_rules_.emplace(finding->rule.name);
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
            if (had_symptoms && finding.explains.empty() && finding.certainty == Certainty::likely) {
                drop_edits(finding);
                continue;
            }
            seen_.insert(identity(finding));
            // What only a guessed fix would bring about must not go before the warning that it follows from.
            const bool follows_warnings = guessed_ && finding.explains.empty() &&
                                          std::ranges::count(all_.list, Severity::error, &Finding::severity) == 0;
            all_.add(finding);
            Finding& added = all_.list.back();
            added.severity = follows_warnings ? Severity::warning : added.severity;
            added.certainty = guessed_ && added.explains.empty() ? Certainty::likely : added.certainty;
            added.notes.push_back(
                fmt::format("this shows once {} {} fixed", listed(masks), masks.size() > 1 ? "are" : "is"));
        }
    }

    Pipeline pipeline_;
    Release release_;
    Findings all_;
    /// The findings on the text as edited so far.
    std::vector<Finding> latest_;
    std::set<Identity> seen_;
    std::set<Identity> cured_;
    std::set<Identity> failed_;
    std::set<std::string> cured_rules_;
    /// Some edit so far was not a safe one.
    bool guessed_ = false;
};

}  // namespace

Findings run_with_fixes(const Pipeline& pipeline, Release release) {
    return FixChain(pipeline, release).finish();
}

}  // namespace gresly
