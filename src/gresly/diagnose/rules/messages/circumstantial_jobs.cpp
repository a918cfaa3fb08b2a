// What a job printed or waits for, where its script or its nodes cannot be simulated and the text around leaves one
// cause.

#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/submissions.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// An option or a key by which a job asks for GPUs.
Span gpu_request_in(const Inputs& inputs) {
    static const Pattern request(
        R"((?m)^(?:#SBATCH)?[^#\n]*?(--gres\b\S*|--gpus\S*| -G ?\d|\w*(?:gres|gpus_per_\w+)\b|TresPer\w+=\S*gpu\S*))");
    using enum DocumentKind;
    return find_in_documents(inputs, {script, command, front_end}, request);
}

Finding without_gpu(const Symptom& symptom, RuleId rule, std::string message, std::string fix, Label cause) {
    Finding finding = likely_cause(symptom, rule, std::move(message), std::move(fix));
    finding.at = {std::move(cause)};
    finding.predicts = {SymptomKind::no_gpu_visible, SymptomKind::no_driver};
    return finding;
}

/// A program that starts the container itself quotes the arguments, as a list, when it fails.
std::optional<Finding> cause_in_quoted_arguments(const Context& context, const Symptom& symptom) {
    static const Pattern arguments(
        R"((\[['"][^'"\s]*(?:apptainer|singularity)['"], (?:['"]-[^'"]*['"], )*['"](?:exec|run)['"])[^\]\n]*\])");
    static const Pattern passes_driver(R"((--nv|--rocm|_NV=))");
    using enum DocumentKind;
    const Span start = find_in_documents(context.inputs, {output, prose}, arguments);
    if (!start.has_source() ||
        find_in_documents(context.inputs, {output, prose, script, command}, passes_driver).has_source()) {
        return std::nullopt;
    }
    return without_gpu(symptom, RuleId::container_without_gpu,
                       "the program starts its container without --nv, so the container has no driver",
                       "have the program add --nv, or export APPTAINER_NV=1 (SINGULARITY_NV=1) before it",
                       {start, "this container"});
}

std::optional<Finding> cause_in_container(const Context& context, const Symptom& symptom) {
    static const Pattern nvidia_flag(R"((?m)^[^#\n]*\b(?:apptainer|singularity) .*(--nv)\b)");
    static const Pattern of_amd("No HIP GPUs|no ROCm-capable|hipErrorNoDevice");
    static const Pattern starts_image(R"(\b((?:apptainer|singularity) +(?:exec|run|shell))\b)");
    static const Pattern passes_driver(R"((--nv|--rocm|_NV=))");
    using enum DocumentKind;
    const Inputs& inputs = context.inputs;
    if (!gpu_request_in(inputs).has_source()) {
        return std::nullopt;
    }
    const auto is_of_amd = [&](const Symptom& each) { return of_amd.occurs_in(context.sources.text(each.at)); };
    if (const Span flag = find_in_documents(inputs, {script, command}, nvidia_flag);
        flag.has_source() && std::ranges::any_of(context.symptoms, is_of_amd)) {
        return without_gpu(symptom, RuleId::container_without_gpu,
                           "the program uses AMD's GPUs, and its container is given only NVIDIA's driver",
                           "write --rocm in place of --nv", {flag, "for NVIDIA's GPUs"});
    }
    static const Pattern other_runtime(R"((?m)^[^#\n]*?\b(enroot +start|ch-run|udocker +run)\b)");
    if (const Span runtime = find_in_documents(inputs, {script, command}, other_runtime);
        runtime.has_source() && symptom.kind == SymptomKind::no_driver) {
        return without_gpu(symptom, RuleId::container_without_gpu, "the job has a GPU but its container has no driver",
                           "have the runtime add it: NVIDIA_VISIBLE_DEVICES=all for enroot, ch-fromhost --nvidia, or "
                           "udocker setup --nvidia",
                           {runtime, "this container"});
    }
    const Span typed = find_in_documents(inputs, {command}, starts_image);
    if (!typed.has_source() || find_in_documents(inputs, {script, command}, passes_driver).has_source()) {
        return std::nullopt;
    }
    return without_gpu(symptom, RuleId::container_without_gpu,
                       "the job has a GPU but its container has no driver: it is started without --nv",
                       "add --nv (for AMD GPUs, --rocm)", {typed, "this container"});
}

/// The options of a front end, or the resources of a job's record, if they name no GPU.
Span request_without_gpus(const Context& context) {
    static const Pattern computed(R"((?m)(^\s*(?:-|native:)?\s*["']?<%|\*\*\w))");
    static const Pattern resources(R"((?m)^\s*((?:Req)?TRES=cpu=\S*))");
    static const Pattern in_record(R"((?:TRES|Tres\w+|Gres|GRES)=\S*(gpu|shard|mps))");
    const Inputs& inputs = context.inputs;
    const std::vector<Submission> jobs = gather_submissions(inputs, {}).jobs;
    if (gpu_request_in(inputs).has_source() ||
        find_in_documents(inputs, {DocumentKind::slurm_output}, in_record).has_source()) {
        return {};
    }
    if (jobs.empty()) {
        const Span shown = find_in_documents(inputs, {DocumentKind::slurm_output}, resources);
        return context.cluster.slurm.jobs.size() == 1 && shown.has_source() &&
                       inputs.document_of(shown)->extent == Extent::whole
                   ? shown
                   : Span();
    }
    const bool is_written_out = std::ranges::all_of(jobs, &Submission::is_from_front_end) &&
                                !find_in_documents(inputs, {DocumentKind::front_end}, computed).has_source();
    const GivenOption* partition = jobs.front().request.find(Option::partition);
    return is_written_out && partition != nullptr ? partition->at : Span();
}

std::optional<Finding> cause_of_no_gpu(const Context& context, const Symptom& symptom) {
    static const Pattern variable(R"((?m)^(?:\S+:)?(?:export )?(SBATCH_GRES=\S+))");
    static const Pattern directive(R"((?m)^#SBATCH.*(--gres[= ]gpu\S*))");
    using enum DocumentKind;
    const Span winner = find_in_documents(context.inputs, {output, script, system}, variable);
    if (winner.has_source() && !contains(context.sources.text(winner), "gpu") &&
        find_in_documents(context.inputs, {script}, directive).has_source()) {
        return without_gpu(symptom, RuleId::request_overwritten,
                           "SBATCH_GRES replaces the script's --gres, so the job gets no GPU", "unset SBATCH_GRES",
                           {winner, "outranks #SBATCH lines"});
    }
    const Span request = request_without_gpus(context);
    if (!request.has_source()) {
        const std::optional<Finding> finding = cause_in_container(context, symptom);
        return finding ? finding : cause_in_quoted_arguments(context, symptom);
    }
    return without_gpu(symptom, RuleId::gpu_not_requested, "the job asks for no GPU, so Slurm gives it none",
                       "add --gres=gpu:1 to the job's options", {request, "nothing here asks for a GPU"});
}

/// A request for several GPUs that may be MIG instances, unless each task is given its own.
Span request_for_several_instances(const Inputs& inputs) {
    static const Pattern several(
        R"(((?:--gres[= ]gpu:|--gpus(?:-per-node)?[= ])(?:[\w.-]*\dg\.\d+gb:)?(?:[2-9]|[1-9]\d))(?:[^\w.:]|\.\s|$))");
    static const Pattern one_each("(--gpus-per-task|--ntasks-per-gpu|--gpu-bind)");
    using enum DocumentKind;
    return find_in_documents(inputs, {script, command, prose}, one_each).has_source()
               ? Span()
               : find_in_documents(inputs, {script, command, prose}, several);
}

/// A listing of the node, or else a sentence, by which its GPUs are split.
Span sign_of_mig(const Inputs& inputs) {
    static const Pattern listed(R"((MIG \dg\.\d+gb)[^\n]*\n(?:GPU [^\n]*\n)?[^\n]*MIG \dg\.\d+gb)");
    static const Pattern told(R"((?:^|[\s(])(MIG)s?(?:[\s).,]|$))");
    static const Pattern denied(
        R"((?i)((?:\b(?:no|not|non|without|disabl\w+|off)|n't)\b[^.\n]*\bMIG|\bMIGs?\b[^.\n]*\b(?:not|off|disabled)\b))");
    if (const Span listing = find_in_documents(inputs, {DocumentKind::hardware}, listed); listing.has_source()) {
        return listing;
    }
    // One sentence that states it outweighs another that complains of what MIG does not do.
    for (const Document& document : inputs.documents) {
        const SourceView view = inputs.view(document);
        for (const std::string_view line : split_lines(document.kind == DocumentKind::prose ? view.text : "")) {
            if (const std::string_view word = told.group_in(line); !word.empty() && !denied.occurs_in(line)) {
                return view.span_of(word);
            }
        }
    }
    return {};
}

std::optional<Finding> cause_in_mig(const Context& context, const Symptom& symptom) {
    static const Pattern instances(R"((MIG-[\w/-]+,MIG-[\w/-]+|MIG \dg\.\d+gb[^\n]*\n[^\n]*MIG \dg\.\d+gb))");
    Span several = find_in_documents(context.inputs, {DocumentKind::output}, instances);
    Span request = gpu_request_in(context.inputs);
    // Where the nodes are known, the simulation has told whether the job gets instances.
    if (!several.has_source() && context.cluster.nodes.empty()) {
        request = request_for_several_instances(context.inputs);
        several = request.has_source() ? sign_of_mig(context.inputs) : Span();
    }
    if (!several.has_source()) {
        return std::nullopt;
    }
    Finding finding = likely_cause(symptom, RuleId::mig_multi_slice,
                                   "the job's GPUs are MIG instances, and a CUDA process can use only one",
                                   "run one task for each instance, with --gpus-per-task=1, or ask for whole GPUs");
    finding.at = {{request, "these are MIG instances"}, {several, "shown here"}};
    std::erase_if(finding.at, [](const Label& label) { return !label.at.has_source(); });
    return finding;
}

/// A step takes all that its job has on its nodes, unless it is told otherwise.
std::optional<Finding> cause_in_background_step(const Context& context, const Symptom& symptom) {
    static const Pattern background(R"((?m)^[ \t]*(srun (?:[^\n]|\\\n)*&)[ \t]*\n(?s:.*)^[ \t]*srun )");
    static const Pattern shares(R"(--(?:exact|exclusive|overlap))");
    static const Pattern in_parallel(R"((?m)^[^#\n]*\b(?:parallel|xargs)\b.*\b(srun .*))");
    static const Pattern counts_gpus("--gres|--gpus| -G|--overlap");
    static const Pattern inherited(R"((?m)^#SBATCH.*(--gres[= ]gpu|--gpus-per-node))");
    Span step = find_in_documents(context.inputs, {DocumentKind::script}, background);
    const Pattern* cure = &shares;
    if (!step.has_source() && find_in_documents(context.inputs, {DocumentKind::script}, inherited).has_source()) {
        step = find_in_documents(context.inputs, {DocumentKind::script}, in_parallel);
        cure = &counts_gpus;
    }
    if (!step.has_source() || cure->occurs_in(context.sources.text(step))) {
        return std::nullopt;
    }
    Finding finding =
        likely_cause(symptom, RuleId::step_blocked,
                     "a step in the background holds all of the job's GPUs on its nodes, so a later step waits",
                     "add --overlap to the later step, or give each its share with --exact, --gres and --mem");
    finding.at = {{step, "holds them until it ends"}};
    return finding;
}

/// scontrol shows what running jobs hold.
std::optional<Finding> cause_in_held_resources(const Context& context, const Symptom& symptom) {
    static const Pattern node(
        R"(CfgTRES=\S*mem=(\w+)\S*gres/gpu=(\d+)\S*\s+(AllocTRES=\S*mem=(\w+)\S*gres/gpu=(\d+)))");
    static const Pattern job(R"(ReqTRES=\S*gres/gpu=(\d+)\S*\s+(AllocTRES=\S*gres/gpu=(\d+)))");
    for (const Document& document : context.inputs.documents) {
        const SourceView view = context.inputs.view(document);
        if (document.kind != DocumentKind::slurm_output) {
            continue;
        }
        if (const auto held = job.find(view.text); held && parse_integer((*held)[1]) < parse_integer((*held)[3])) {
            Finding finding =
                likely_cause(symptom, RuleId::whole_node_taken,
                             "a job holds more GPUs than it asked for, as one that is given a whole node "
                             "does, so other jobs wait beside idle GPUs",
                             "drop --exclusive from the job, or OverSubscribe=EXCLUSIVE from its partition");
            finding.at = {{view.span_of((*held)[2]), "more than ReqTRES"}};
            return finding;
        }
        if (const auto held = node.find(view.text);
            held && (*held)[1] == (*held)[4] && parse_integer((*held)[5]) < parse_integer((*held)[2])) {
            Finding finding =
                likely_cause(symptom, RuleId::memory_strands_gpus,
                             "running jobs hold all of the node's memory, so no job can use its free GPUs",
                             "have jobs ask for the memory that they need, and set a default such as DefMemPerGPU");
            finding.at = {{view.span_of((*held)[3]), "all of the memory, and only some of the GPUs"}};
            return finding;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Finding> circumstantial_job_cause(const Context& context, const Symptom& symptom) {
    switch (symptom.kind) {
    case SymptomKind::no_gpu_visible:
    case SymptomKind::no_driver: return cause_of_no_gpu(context, symptom);
    case SymptomKind::invalid_ordinal:
    case SymptomKind::too_few_gpus:
    case SymptomKind::gpus_idle:
    case SymptomKind::duplicate_gpu: return cause_in_mig(context, symptom);
    case SymptomKind::step_waits: return cause_in_background_step(context, symptom);
    case SymptomKind::job_waits_for_resources: return cause_in_held_resources(context, symptom);
    default: return std::nullopt;
    }
}

}  // namespace gresly
