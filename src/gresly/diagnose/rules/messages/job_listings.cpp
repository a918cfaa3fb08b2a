#include "gresly/diagnose/rules/messages/job_listings.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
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

}  // namespace gresly
