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
    return (call.occurs_in(text) || dask_settings.occurs_in(text) || portal_settings.occurs_in(text) ||
            workflow_of(text) != Workflow::none) &&
           !other.occurs_in(text);
}

Workflow workflow_of(std::string_view text) {
    static const Pattern parsl(R"((?m)^[^#\n]*\bSlurmProvider\()");
    static const Pattern hydra(R"((?m)^[ \t]*(?:-.*\bsubmitit_slurm\s*$|_target_:.*\.SlurmLauncher))");
    static const Pattern snakemake(R"((?m)^(?:rule \w+:(?s:.*)^[ \t]+resources:|(?:set|default)-resources:))");
    static const Pattern nextflow(
        R"((?m)^[ \t]*(?:process\.|with\w+:.*\{ *)?(?:clusterOptions\b[ =]+['"{]|accelerator[ =]+\[?\s*(?:\d|request)))");
    if (contains(text, "SlurmProvider") && parsl.occurs_in(text)) {
        return Workflow::parsl;
    }
    if (contains(text, "submitit") && hydra.occurs_in(text)) {
        return Workflow::hydra;
    }
    if (contains(text, "resources:") && snakemake.occurs_in(text)) {
        return Workflow::snakemake;
    }
    return contains(text, "process") && nextflow.occurs_in(text) ? Workflow::nextflow : Workflow::none;
}

}  // namespace gresly
