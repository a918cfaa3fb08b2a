#include "gresly/evidence/release.hpp"

#include "gresly/evidence/symptoms.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

std::optional<Located<Release>> last_release_matching(SourceView source, const RE2& pattern) {
    std::optional<Located<Release>> last;
    re2::StringPiece rest(source.text.data(), source.text.size());
    re2::StringPiece number;
    while (RE2::FindAndConsume(&rest, pattern, &number)) {
        const std::string_view text(number.data(), number.size());
        if (const auto release = Release::parse(text)) {
            last = {*release, source.span_of(text)};
        }
    }
    return last;
}

/// How the release is stated in a kind of document, and how far that is trusted.
struct Statement {
    const LazyRE2* pattern = nullptr;
    int trust = 0;
};

Statement release_statement(DocumentKind kind, bool is_current_log) {
    static const LazyRE2 listed{
        R"re((?m)(?:\bVersion=|^SLURM_VERSION\s*=\s*|"(?:version|release)":\s*"|^\s*slurm(?:-wlm)? )(\d\d\.\d\d\.\d+))re"};
    static const LazyRE2 logged{
        R"((?:slurm(?:d|ctld) version |Slurmctld version |\bslurm(?:-wlm)? )(\d\d\.\d\d\.\d+))"};
    static const LazyRE2 printed{
        R"((?m)(?:^\W*slurm(?:-wlm)? |slurm(?:d|ctld) version |^SLURM_VERSION\s*=\s*)(\d\d\.\d\d\.\d+))"};
    // "from Slurm 23.02 to 24.11" ends on the release in use.
    static const LazyRE2 told{
        R"((?i)\b(?:slurm(?:d|ctld|-wlm)?|up(?:grad|dat)(?:e|ed|ing))[ -](?:\(?(?:version|release|ver\.?|is|from|to|at)\b:? )*\(?v?(?:\d\d\.\d\d[\w.-]* (?:to|->) (?:slurm )?v?)?(\d\d\.(?:02|05|08|11))\b)"};
    switch (kind) {
    case DocumentKind::slurm_output: return {&listed, 5};
    case DocumentKind::output:
    case DocumentKind::unrecognised: return {&printed, 4};
    case DocumentKind::daemon_log: return {&logged, is_current_log ? 3 : 2};
    case DocumentKind::prose: return {&told, 1};
    default: return {};
    }
}

}  // namespace

std::optional<Located<Release>> gather_release(const Inputs& inputs) {
    std::optional<Located<Release>> best;
    int best_trust = 0;
    const std::vector<const Document*> logs = current_logs(inputs);
    for (const Document& document : inputs.documents) {
        const Statement statement = release_statement(document.kind, std::ranges::binary_search(logs, &document));
        if (statement.trust <= best_trust) {
            continue;
        }
        if (const auto stated = last_release_matching(inputs.view(document), **statement.pattern)) {
            best = stated;
            best_trust = statement.trust;
        }
    }
    return best;
}

Release newest_of(SeriesSet possible) {
    Release newest;
    for (const Series series : all_series) {
        newest = possible.contains(series) ? Release(series) : newest;
    }
    return newest;
}

}  // namespace gresly
