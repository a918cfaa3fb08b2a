#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/rules/requests/examined_job.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"

#include <array>

namespace gresly {

namespace {

std::optional<Finding> find_missing_gpu_request(const ExaminedJob& job) {
    const bool loses_an_option = !job.request().ignored.empty() || !job.request().replaced.empty();
    if (!job.saw_any(std::array{SymptomKind::gpu_required}) || gpu_setting_of(job.request()) != nullptr ||
        loses_an_option || job.submission.result == SubmitResult::accepted) {
        return std::nullopt;
    }
    // A site that names --gres may look for no other option.
    const bool wants_gres =
        std::ranges::count(job.context.saw(SymptomKind::gpu_required)->fields.options, "gres") > 0 &&
        !job.request().has(Option::gres);
    const GivenOption* const partition = job.request().find(Option::partition);
    return Finding{
        .message = "the job asks for no GPU, and the site takes only jobs that do in this partition or QOS",
        .at = {{partition == nullptr ? job.submission.at : partition->at, "nothing here asks for a GPU"}},
        .predicts = {SymptomKind::gpu_required, SymptomKind::over_accounting_limit, SymptomKind::invalid_gres},
        .fix = job.fix({wants_gres ? setting_in(job.request(), "gres", "gpu:1")
                                   : setting_in(job.request(), "gpus-per-node", "1")}),
        .then = "or, if the job needs no GPU, use another partition"};
}

const Check<ExaminedJob> gpu_required_check{RuleId::gpu_not_requested, find_missing_gpu_request};

}  // namespace

}  // namespace gresly
