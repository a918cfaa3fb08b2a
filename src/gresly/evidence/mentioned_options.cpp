#include "gresly/evidence/mentioned_options.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/read/options/request.hpp"
#include "gresly/read/prose/told.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

constexpr std::size_t most_mentions = 16;
constexpr std::size_t most_jobs_varied = 8;

std::vector<GivenOption> options_in_prose(const Inputs& inputs) {
    static const LazyRE2 option = {
        R"((--((?:gres|gpus|ntasks|cpus|mem|nodes|sockets)[a-z-]*)(?:=| )((?:[\w.]+:)*\d+\w?|gpu[\w:]*))\b)",
        RE2::Latin1};
    std::vector<GivenOption> options;
    for (const Document& document : inputs.documents) {
        const SourceView prose = inputs.view(document);
        re2::StringPiece rest(prose.text.data(), document.kind == DocumentKind::prose ? prose.text.size() : 0);
        re2::StringPiece whole;
        std::string name;
        std::string value;
        while (options.size() < most_mentions && RE2::FindAndConsume(&rest, *option, &whole, &name, &value)) {
            options.push_back(make_option(name, value, prose.span_of({whole.data(), whole.size()})));
        }
    }
    return options;
}

/// A quoted directive with no value, as a template leaves it. Before "option" or "line", it only names one.
std::optional<GivenOption> empty_gres_in_prose(const Inputs& inputs) {
    static const Pattern directive(
        R"([`"']#SBATCH +(--gres=)[`"'](?:$|[.,:;]|\s+(option|line|directive|flag|param)?))");
    for (const Document& document : inputs.documents) {
        const SourceView prose = inputs.view(document);
        const auto groups = document.kind == DocumentKind::prose ? directive.find(prose.text) : std::nullopt;
        if (groups && (*groups)[2].empty()) {
            return make_option("gres", "", prose.span_of((*groups)[1]));
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Submission> with_mentioned_options(const Inputs& inputs, std::span<const Submission> jobs) {
    std::vector<GivenOption> options = options_in_prose(inputs);
    const auto shows_gres = [](const Submission& job) { return job.request.has(Option::gres); };
    if (auto empty = std::ranges::any_of(jobs, shows_gres) ? std::nullopt : empty_gres_in_prose(inputs)) {
        options.push_back(std::move(*empty));
    }
    std::vector<Submission> variants;
    if (options.empty()) {
        return variants;
    }
    Submission alone{.form = SubmissionForm::command, .at = options.front().at, .partial = true, .pasted = true};
    for (const GivenOption& option : options) {
        for (const Submission& job : jobs.first(std::min(jobs.size(), most_jobs_varied))) {
            Submission& variant = variants.emplace_back(job);
            variant.result = SubmitResult::unknown;
            variant.request.set(option);
        }
        alone.request.set(option);
        variants.push_back(alone);
    }
    return variants;
}

std::optional<Located<int>> mentioned_gpus_per_node(const Inputs& inputs) {
    for (const Document& document : inputs.documents) {
        if (auto told =
                document.kind == DocumentKind::prose ? read_told_gpus_per_node(inputs.view(document)) : std::nullopt) {
            return told;
        }
    }
    return std::nullopt;
}

}  // namespace gresly
