#include "gresly/read/slurm_output/recognise.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/output.hpp"

#include <re2/re2.h>

namespace gresly {

bool looks_like_slurm_output(std::string_view text) {
    static const LazyRE2 slurm_member = {
        R"re("(?:gres_used|real_memory|job_state|[Ss]lurm|grace_time|last_update|associations)"\s*:)re", RE2::Latin1};
    constexpr std::size_t sample_bytes = std::size_t{32} * 1024;
    SourceView sample;
    sample.text = text;
    if (trim(without_prefix(text, byte_order_mark)).starts_with('{')) {
        return RE2::PartialMatch(text, *slurm_member) && !read_slurm_output(sample, "").empty();
    }
    sample.text = text.substr(0, text.find('\n', sample_bytes));
    return !read_slurm_output(sample, "").empty();
}

}  // namespace gresly
