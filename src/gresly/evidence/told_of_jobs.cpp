#include "gresly/evidence/told_of_jobs.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {

Claim claim_beside(const SourceSet& sources, const Submission& job) {
    if (!job.pasted || job.form != SubmissionForm::command) {
        return Claim::none;
    }
    const Span typed = sources.original(job.at);
    const std::string_view rest = sources.content(typed.source).substr(typed.end);
    return claim_of_remark(trim(rest.substr(0, rest.find('\n'))));
}

Claim claim_above(const SourceSet& sources, const Submission& job) {
    const Span line = sources.line_of(sources.original(job.at));
    std::string_view before = sources.content(line.source).substr(0, line.begin);
    before = before.substr(0, before.find_last_not_of("` \t\r\n") + 1);
    return before.ends_with(':') ? claim_of(before.substr(before.rfind('\n') + 1)) : Claim::none;
}

bool is_told_in_words(const SourceSet& sources, const Submission& job) {
    const auto is_in_directive = [&](const GivenOption& setting) {
        return contains(sources.text(sources.line_of(sources.original(setting.at))), "#SBATCH");
    };
    return job.pasted && job.form == SubmissionForm::script &&
           std::ranges::none_of(job.request.settings, is_in_directive);
}

}  // namespace gresly
