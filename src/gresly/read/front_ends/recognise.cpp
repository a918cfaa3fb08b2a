#include "gresly/read/front_ends/recognise.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

namespace gresly {

bool looks_like_front_end(std::string_view text, std::string_view name) {
    static const Pattern call(R"((?m)^[^#\n]*(?:\bSLURMCluster|\.update_parameters)\(|^[^#\n]*\bSLURMCluster as \w)");
    static const Pattern dask_settings(R"((?m)^[ \t]*jobqueue:\s*$(?s:.*)^[ \t]+slurm:)");
    static const Pattern portal_settings(R"((?m)^[ \t]*script:\s*$(?s:.*)^[ \t]+(?:native|queue_name|gpus_per_node):)"
                                         R"(|^[ \t]*batch_connect:\s*$|"native"\s*:\s*\[)");
    static const Pattern other(R"((?m)^#SBATCH|^Traceback \(most recent|execve = )");
    const std::string_view file = base_name(name);
    if (file == "submit.yml.erb" || file == "submit.yml" || file == "job_script_options.json") {
        return true;
    }
    return (call.occurs_in(text) || dask_settings.occurs_in(text) || portal_settings.occurs_in(text)) &&
           !other.occurs_in(text);
}

}  // namespace gresly
