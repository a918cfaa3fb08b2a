#include "gresly/diagnose/across_releases.hpp"

#include "gresly/diagnose/fix_chain.hpp"
#include "gresly/diagnose/identity.hpp"
#include "gresly/diagnose/symptom_links.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <utility>

namespace gresly {
namespace {

/// A cluster whose release is unknown is probably on one of these.
constexpr SeriesSet series_in_wide_use = since(Series::v22_05);

struct ReleaseVerdict {
    Findings findings;
    std::set<Identity> problems;
    std::size_t unexplained = 0;

    [[nodiscard]] bool is_quiet() const { return problems.empty() && unexplained == 0; }

    [[nodiscard]] bool agrees_with(const ReleaseVerdict& other) const {
        return problems == other.problems && unexplained == other.unexplained;
    }

    [[nodiscard]] bool faults_line_of(const Identity& identity) const {
        const auto first = problems.lower_bound({identity.file, identity.line});
        return first != problems.end() && first->file == identity.file && first->line == identity.line;
    }
};

ReleaseVerdict verdict_on(const Pipeline& pipeline, Release release) {
    ReleaseVerdict verdict{.findings = run_with_fixes(pipeline, release)};
    verdict.problems = problems_among(verdict.findings.list, pipeline.sources());
    verdict.unexplained = open_symptoms(verdict.findings.list, pipeline.settings().symptoms, pipeline.sources()).size();
    return verdict;
}

/// The verdict on each of some series. Between two that agree, the others are taken to agree.
class Survey {
public:
    Survey(const Pipeline& pipeline, std::vector<Series> series, ReleaseVerdict on_newest)
        : pipeline_(pipeline), series_(std::move(series)) {
        verdicts_.emplace(series_.back(), std::move(on_newest));
        std::size_t last = series_.size() - 1;
        for (std::size_t first = last; first-- > 0;) {
            if (first == 0 || recorded_series.contains(series_[first])) {
                bisect(first, std::exchange(last, first));
            }
        }
    }

    [[nodiscard]] const ReleaseVerdict& on(Series series) const { return verdicts_.lower_bound(series)->second; }

    template <typename Test> [[nodiscard]] SeriesSet where(Test test) const {
        SeriesSet set;
        for (const Series series : series_) {
            set = test(on(series)) ? set | only(series) : set;
        }
        return set;
    }

    [[nodiscard]] SeriesSet best_explaining() const {
        const auto unexplained = [](const auto& entry) { return entry.second.unexplained; };
        const std::size_t fewest = unexplained(*std::ranges::min_element(verdicts_, {}, unexplained));
        return where([&](const ReleaseVerdict& verdict) { return verdict.unexplained == fewest; });
    }

private:
    const ReleaseVerdict& run(std::size_t index) {
        const Series series = series_[index];
        if (!verdicts_.contains(series)) {
            verdicts_.emplace(series, verdict_on(pipeline_, Release(series)));
        }
        return verdicts_.at(series);
    }

    void bisect(std::size_t first, std::size_t last) {
        if (!run(first).agrees_with(run(last)) && last - first > 1) {
            bisect(first, (first + last) / 2);
            bisect((first + last) / 2, last);
        }
    }

    const Pipeline& pipeline_;
    std::vector<Series> series_;
    std::map<Series, ReleaseVerdict> verdicts_;
};

/// Missing evidence must not make a fault, and the release is missing.
void soften(Finding& finding, SeriesSet healthy_on, bool something_is_wrong) {
    if (healthy_on.empty()) {
        return;
    }
    finding.assume("Slurm is one of the releases on which it holds");
    if (finding.explains.empty()) {
        const bool probably_hits = something_is_wrong || (healthy_on & series_in_wide_use).empty();
        finding.severity = probably_hits ? Severity::warning : Severity::note;
    }
}

/// Takes off the newest series while they cannot try a job, unless none can.
void drop_untried_series(const Pipeline& pipeline, std::vector<Series>& series) {
    const auto tries_jobs = [&](Series each) { return !pipeline.leaves_a_job_untried(Release(each)); };
    if (const auto newest = std::find_if(series.rbegin(), series.rend(), tries_jobs); newest != series.rend()) {
        series.erase(newest.base(), series.end());
    }
}

std::vector<Series> recorded_neighbours(Release release) {
    std::vector<Series> neighbours;
    if (const auto older = members_of(recorded_series & before(release.series())); !older.empty()) {
        neighbours.push_back(older.back());
    }
    neighbours.push_back(members_of(recorded_series & since(release.series())).front());
    return neighbours;
}

}  // namespace

ReleaseFindings run_on_known_release(const Pipeline& pipeline, Release release) {
    Findings findings = run_with_fixes(pipeline, release);
    if (release.is_recorded() || std::ranges::none_of(findings.list, is_problem)) {
        return {release, std::move(findings)};
    }
    for (const Series neighbour : recorded_neighbours(release)) {
        const std::set<Identity> there = verdict_on(pipeline, Release(neighbour)).problems;
        for (Finding& finding : findings.list) {
            if (is_problem(finding) && !there.contains(identity_of(finding, pipeline.sources()))) {
                finding.assume(
                    fmt::format("Slurm {} does as its release notes say; it was not recorded", release.name()));
            }
        }
    }
    return {release, std::move(findings)};
}

ReleaseFindings run_on_unknown_release(const Pipeline& pipeline) {
    const SeriesSet possible = pipeline.possible_releases();
    std::vector<Series> candidates = members_of(possible);
    const Release newest(candidates.back());
    ReleaseVerdict on_newest = verdict_on(pipeline, newest);
    if (on_newest.is_quiet()) {
        // A release that says nothing of a job has not found it healthy.
        drop_untried_series(pipeline, candidates);
        ReleaseVerdict on_older =
            candidates.back() == newest.series() ? ReleaseVerdict() : verdict_on(pipeline, Release(candidates.back()));
        if (on_older.is_quiet()) {
            return {newest, std::move(on_newest.findings)};
        }
        on_newest = std::move(on_older);
    }
    const Survey survey(pipeline, std::move(candidates), std::move(on_newest));
    const SeriesSet plausible = survey.best_explaining();
    const Series chosen = members_of(plausible).back();
    Findings findings = survey.on(chosen).findings;
    for (Finding& finding : findings.list) {
        const Identity identity = identity_of(finding, pipeline.sources());
        const SeriesSet holds =
            survey.where([&](const ReleaseVerdict& verdict) { return verdict.problems.contains(identity); });
        if (is_problem(finding) && holds != possible) {
            finding.releases = holds;
            // A release on which the same line is faulted in other words is no healthier.
            const SeriesSet faulted =
                survey.where([&](const ReleaseVerdict& verdict) { return verdict.faults_line_of(identity); });
            soften(finding, plausible & except(faulted), survey.on(chosen).unexplained > 0);
        }
    }
    return {Release(chosen), std::move(findings)};
}

}  // namespace gresly
