#include "gresly/read/front_ends/recognise.hpp"

#include "gresly/base/text.hpp"

#include <re2/re2.h>

namespace gresly {

bool looks_like_front_end(std::string_view text, std::string_view name) {
    static const LazyRE2 call = {R"((?m)^[^#\n]*(?:\bSLURMCluster|\.update_parameters)\()", RE2::Latin1};
    static const LazyRE2 dask_settings = {R"((?m)^[ \t]*jobqueue:\s*$(?s:.*)^[ \t]+slurm:)", RE2::Latin1};
    static const LazyRE2 portal_settings = {
        R"((?m)^[ \t]*script:\s*$(?s:.*)^[ \t]+(?:native|queue_name|gpus_per_node|wall_time):|^[ \t]*batch_connect:\s*$|"native"\s*:\s*\[)",
        RE2::Latin1};
    static const LazyRE2 other = {R"((?m)^#SBATCH|^Traceback \(most recent|execve = )", RE2::Latin1};
    const auto has = [text](const LazyRE2& pattern) { return RE2::PartialMatch({text.data(), text.size()}, *pattern); };
    const std::string_view file = base_name(name);
    if (file == "submit.yml.erb" || file == "submit.yml" || file == "job_script_options.json") {
        return true;
    }
    return (has(call) || has(dask_settings) || has(portal_settings)) && !has(other);
}

}  // namespace gresly
