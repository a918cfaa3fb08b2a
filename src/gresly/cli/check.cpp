#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/catalogue/rules.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/diagnose/one_job.hpp"
#include "gresly/diagnose/repair.hpp"
#include "gresly/report/annotations.hpp"
#include "gresly/report/findings_json.hpp"
#include "gresly/report/findings_text.hpp"
#include "gresly/report/patch.hpp"

#include <unistd.h>

#include "gresly/base/redaction.hpp"
#include "gresly/cli/write_repair.hpp"
#include "gresly/evidence/evidence.hpp"
#include "gresly/report/probe.hpp"
#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace gresly {
namespace {

std::string formatted(const Diagnosis& diagnosis, const Inputs& inputs, Format format) {
    switch (format) {
    case Format::json: return diagnosis_as_json(diagnosis, inputs);
    case Format::gcc: return diagnosis_as_gcc(diagnosis, *inputs.sources);
    case Format::github: return diagnosis_as_github(diagnosis, *inputs.sources);
    case Format::sarif: return diagnosis_as_sarif(diagnosis, *inputs.sources);
    default:
        return probes_as_picture(gather_probes(inputs), output_style()) +
               diagnosis_as_text(diagnosis, inputs, output_style());
    }
}

int check_status(const Diagnosis& diagnosis, bool strict) {
    const auto fails = [&](const Finding& finding) {
        return strict ? is_problem(finding) : finding.severity == Severity::error;
    };
    const bool is_in_doubt =
        !diagnosis.unexplained.empty() || std::ranges::any_of(diagnosis.unchecked, &Unchecked::is_needed_file);
    return std::ranges::any_of(diagnosis.findings, fails) || (strict && is_in_doubt) ? exit_fault_found : exit_clean;
}

/// A patch must keep its bytes, unless a person is about to see them.
std::string patch_for_output(const Repair& repair) {
    std::string patch = repair_as_patch(repair);
    if (::isatty(STDOUT_FILENO) == 0) {
        return patch;
    }
    std::string shown;
    for (const std::string_view line : split_lines(patch)) {
        shown += printable(line) + "\n";
    }
    return shown;
}

}  // namespace

Result<int> run_check(const CheckArguments& arguments) {
    for (const std::string& rule : arguments.ignored_rules) {
        if (find_rule(rule) == nullptr) {
            return fail("--ignore: {}", unknown_rule_message(rule));
        }
    }
    if (arguments.fix && (!arguments.fleet.hosts.empty() || !arguments.job.empty())) {
        return fail("--fix changes only files that you name or this host's own; with -w or --job, use --diff");
    }
    if (!arguments.cluster_name.empty()) {
        // Every command of Slurm's reads it.
        ::setenv("SLURM_CLUSTERS", arguments.cluster_name.c_str(), 1);
    }
    const Interest interest = arguments.job.empty() ? Interest::everything : Interest::load;
    auto evidence = load_inputs(arguments.evidence, {interest, arguments.fleet, arguments.job});
    if (!evidence) {
        return pass_on(evidence);
    }
    if (arguments.fix && evidence->here.reads_cache) {
        return fail("this host's configuration is a copy that Slurm fetches, so run --fix on the controller");
    }
    Inputs& inputs = evidence->inputs;
    DiagnoseOptions options{.release = arguments.evidence.release,
                            .upgrade_to = arguments.upgrade_to,
                            .ignored_rules = arguments.ignored_rules};
    if (arguments.fix) {
        Repair repair = plan_repair(inputs, options, FixChoice::safe_only);
        if (const auto written = write_repair(repair); !written) {
            return pass_on(written);
        }
        options.fixed = std::move(repair.fixed);
        inputs = std::move(repair.inputs);
    }
    // A patch needs the real text, and leaves out the lines that hold secrets.
    const std::string patch = arguments.diff ? patch_for_output(plan_repair(inputs, options, FixChoice::all)) : "";
    hide_secrets(*inputs.sources);
    Diagnosis diagnosis = diagnose(inputs, options);
    if (const Result<> readable = refuse_deep_script(diagnosis, *inputs.sources); !readable) {
        return pass_on(readable);
    }
    if (evidence->job) {
        narrow_to_job(diagnosis, *evidence->job, inputs);
    } else if (arguments.evidence.paths.empty()) {
        leave_out_logged_jobs(diagnosis);
    }
    std::erase_if(diagnosis.findings, [&](const Finding& finding) {
        return (arguments.only_proven && !finding.is_proven()) ||
               (!arguments.node.empty() && std::ranges::count(finding.nodes, arguments.node) == 0);
    });
    if (!evidence->silent_hosts.empty()) {
        diagnosis.assumptions.push_back(
            fmt::format("{}, which did not answer, would show nothing new", fold_hosts(evidence->silent_hosts)));
    }
    return print_result(arguments.diff ? patch : formatted(diagnosis, inputs, arguments.format),
                        check_status(diagnosis, arguments.strict));
}

}  // namespace gresly
