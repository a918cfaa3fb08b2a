#include "gresly/read/paste/pieces.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/paste/failing_job.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool is_bare_header(const Part& part) {
    const auto is_no_command = [](const WholeLine& line) {
        return trim(line.front()).empty() || trim(line.front()).starts_with('#');
    };
    return part.is(DocumentKind::script) && is_job(part) && !part.is_printed && !part.is_from_sentence &&
           std::ranges::all_of(part.lines, is_no_command);
}

/// The introduction must put the lines in order with the header, and not offer them as a try or as another place's.
bool goes_on_from(const Part& header, const Part& part) {
    static const Pattern in_order(R"((?i)\b(?:before|then|after|afterwards|followed|rest|body|further down)\b)");
    static const Pattern apart(
        R"((?i)\b(?:tri(?:ed|es)|try\w*|attempt\w*|instead|login|local\w*|laptop|terminal|bashrc|submit\w*|sbatch)\b)");
    return part.is(DocumentKind::script) && !is_job(part) && !part.is_printed && part.document.name.empty() &&
           part.quote_depth == header.quote_depth && !part.text().starts_with("#!") &&
           in_order.occurs_in(part.lead_in) && !apart.occurs_in(part.lead_in) && !is_hypothetical(part.lead_in) &&
           claim_of(part.lead_in) != Claim::works;
}

}  // namespace

void join_pieces_of_scripts(std::vector<Part>& parts) {
    Part* header = nullptr;
    for (Part& part : parts) {
        if (header != nullptr && goes_on_from(*header, part)) {
            header->lines.insert(header->lines.end(), part.lines.begin(), part.lines.end());
            header->document.extent = Extent::excerpt;
            part.lines.clear();
        } else if (!part.is(DocumentKind::prose) && !part.is_from_sentence) {
            header = is_bare_header(part) ? &part : nullptr;
        }
    }
    std::erase_if(parts, [](const Part& part) { return part.lines.empty(); });
}

}  // namespace gresly
