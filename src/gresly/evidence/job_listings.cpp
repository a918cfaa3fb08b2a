#include "gresly/evidence/job_listings.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/typed_jobs.hpp"
#include "gresly/read/hardware/listing.hpp"

#include <algorithm>

namespace gresly {

std::optional<int> most_gpus_asked(std::span<const Submission> jobs) {
    static const Pattern count(R"((?:^|:)(\d+)$)");
    std::optional<int> most;
    for (const Submission& job : jobs) {
        if (job.reception == Reception::refused || job.request.has(Option::exclusive)) {
            return std::nullopt;
        }
        for (const Option option : {Option::gres, Option::gpus, Option::gpus_per_node}) {
            if (const GivenOption* given = job.request.find(option)) {
                if (!given->value.known || contains(given->value.text, ",")) {
                    return std::nullopt;
                }
                most = std::max(most, std::optional(parse_integer(count.group_in(given->value.text)).value_or(1)));
            }
        }
    }
    return most;
}

Span listing_of_more(const Inputs& inputs, const Document& document, int asked) {
    if (document.kind == DocumentKind::hardware || document.kind == DocumentKind::output) {
        for (const Listing& listing : read_listings(inputs.view(document), "")) {
            if (static_cast<int>(listing.machine.gpus->size()) > asked) {
                return listing.machine.gpus->at(static_cast<std::size_t>(asked)).at;
            }
        }
    }
    return {};
}

Span foreign_gpu_listed_by_step(const Inputs& inputs) {
    static const Pattern leaves_the_job(R"(\b(?:docker|ssh)\b)");
    for (const Submission& job : typed_jobs(inputs)) {
        const GivenOption* const nodes = job.request.find(Option::nodes);
        const bool is_one_task = job.request.command == SlurmCommand::srun && !job.request.has(Option::ntasks) &&
                                 !job.request.has(Option::ntasks_per_node) &&
                                 (nodes == nullptr || nodes->value.text == "1");
        const std::optional<int> asked = most_gpus_asked({&job, 1});
        if (!is_one_task || !asked || job.output.empty() || leaves_the_job.occurs_in(inputs.sources->text(job.at))) {
            continue;
        }
        if (const Span extra = listing_of_more(inputs, *inputs.document_of(job.output.front()), *asked);
            extra.has_source()) {
            return extra;
        }
    }
    return {};
}

}  // namespace gresly
