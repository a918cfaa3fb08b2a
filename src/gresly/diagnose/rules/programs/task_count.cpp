#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/programs/rules.hpp"
#include "gresly/diagnose/rules/programs/step_options.hpp"

#include <fmt/core.h>

#include <utility>

namespace gresly {
namespace {

/// A count above this in a message is no count of devices or nodes.
constexpr int largest_count = 1 << 15;

Fact<int> count_printed(std::optional<int> count) {
    return count ? Fact<int>::assumed(*count) : Fact<int>();
}

/// Lightning names what it expects when it complains, and while it waits.
std::optional<World> world_printed(const ExaminedScript& script) {
    for (const SymptomKind kind : {SymptomKind::task_count_mismatch, SymptomKind::rendezvous_stalled}) {
        const Symptom* symptom = script.saw({kind});
        const SymptomFields printed = symptom == nullptr ? SymptomFields() : symptom->fields;
        World world{.nodes = count_printed(printed.node_count), .tasks_per_node = count_printed(printed.devices)};
        if (const Fact<int> all = count_printed(printed.found ? std::nullopt : printed.wanted); all.has_value()) {
            const auto job_nodes = static_cast<int>(script.job_nodes().size());
            world.tasks_per_node = Fact<int>::assumed((all.or_zero() + job_nodes - 1) / job_nodes);
        }
        if (world.nodes.has_value() || world.tasks_per_node.has_value()) {
            return world;
        }
    }
    return std::nullopt;
}

Finding wrong_node_count(const ExaminedScript& script, const Run& run, const World& world) {
    const std::int64_t nodes = run.step == nullptr ? std::ssize(script.job_nodes()) : std::ssize(run.nodes);
    Finding finding{.message = fmt::format("Lightning expects {} and the job runs on {}",
                                           counted(world.nodes.or_zero(), "node"), nodes),
                    .fix = Fix{.summary = fmt::format("give the Trainer num_nodes={}", nodes)}};
    add_label(finding, world.nodes.at(), "the nodes that it expects");
    if (const GivenOption* option = option_for(script, run.step, "nodes")) {
        add_label(finding, option->at, "the nodes that it gets");
    }
    if (script.text(world.nodes.at()) == std::to_string(world.nodes.or_zero())) {
        finding.fix->edits = {{world.nodes.at(), std::to_string(nodes)}};
    }
    return finding;
}

/// Lightning refuses a job of several tasks that has no --ntasks-per-node.
Amendment for_lightning(const ExaminedScript& script, const Run& run, int tasks) {
    Amendment amendment = with_tasks_per_node(script, run, tasks);
    const auto sets = [](const OptionChange& change, Option option) {
        return change.to && change.to->option == option;
    };
    if (tasks == 1 || option_for(script, run.step, "ntasks-per-node") != nullptr ||
        std::ranges::any_of(amendment,
                            [&](const OptionChange& change) { return sets(change, Option::ntasks_per_node); })) {
        return amendment;
    }
    std::erase_if(amendment, [&](const OptionChange& change) { return sets(change, Option::ntasks); });
    const GivenOption* const total = option_for(script, run.step, "ntasks");
    const std::string count = std::to_string(tasks);
    amendment.insert(amendment.begin(), total != nullptr ? replacing(*total, "ntasks-per-node", count)
                                                         : OptionChange{.to = make_option("ntasks-per-node", count)});
    return amendment;
}

Finding wrong_tasks_per_node(const ExaminedScript& script, const Run& run, const World& world, int tasks) {
    const int wanted = world.tasks_per_node.or_zero();
    Finding finding{
        .message = fmt::format(
            "Lightning leaves it to Slurm to start one task for each of its {} on a node, and Slurm starts {}",
            counted(wanted, "device"), tasks),
        .fix = fix_for(script, run.step, for_lightning(script, run, wanted))};
    const GivenOption* option = task_option_for(script, run.step);
    add_label(finding, option != nullptr ? option->at : run.first().command, counted(tasks, "task") + " a node");
    add_label(finding, world.tasks_per_node.at(), "it expects " + std::to_string(wanted));
    if (run.step == nullptr) {
        finding.then = "start the program with srun";
    } else {
        blame_inherited_total(script, *run.step, finding);
    }
    return finding;
}

/// Lightning refuses --ntasks without --ntasks-per-node, whatever the count.
std::optional<Finding> lacks_tasks_per_node(const ExaminedScript& script, const Run& run) {
    const GivenOption* total = option_for(script, run.step, "ntasks");
    if (total == nullptr || script.job_tasks() <= 1 || option_for(script, run.step, "ntasks-per-node") != nullptr) {
        return std::nullopt;
    }
    const std::string each = std::to_string(script.job_tasks() / std::ssize(script.job_nodes()));
    return Finding{.rule = RuleId::task_count_mismatch,
                   .message = fmt::format("Lightning refuses {} without --ntasks-per-node", total->spelling()),
                   .at = {{total->at, "says nothing of each node"}},
                   .predicts = {SymptomKind::task_count_mismatch},
                   .fix = fix_for(script, run.step, {replacing(*total, "ntasks-per-node", each)})};
}

}  // namespace

std::optional<World> world_of(const ExaminedScript& script, const Run& run) {
    const Process& process = run.first();
    if (process.launcher || process.choice.by == DeviceChoice::By::listing) {
        return std::nullopt;
    }
    const bool is_counted = process.world && process.world->tasks_per_node.or_zero() > 0 &&
                            process.world->tasks_per_node.or_zero() < largest_count &&
                            process.world->nodes.or_zero() < largest_count;
    return is_counted && process.world->nodes.or_zero() >= 0 ? process.world : world_printed(script);
}

std::optional<Finding> fewer_tasks_than_awaited(const ExaminedScript& script, const Run& run) {
    const Symptom* symptom = script.saw({SymptomKind::rendezvous_stalled});
    if (symptom == nullptr || run.step == nullptr || run.first().launcher ||
        run.first().choice.by == DeviceChoice::By::listing) {
        return std::nullopt;
    }
    const int world = symptom->fields.wanted.value_or(0);
    const auto nodes = static_cast<int>(run.nodes.size());
    if (symptom->fields.found != run.tasks() || world <= run.tasks() || world % nodes != 0) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::task_count_mismatch,
                    .message = fmt::format("{} waits for {} processes, and srun starts {}", program_text(run.first()),
                                           world, run.tasks()),
                    .predicts = {SymptomKind::rendezvous_stalled},
                    .fix = fix_for(script, run.step, with_tasks_per_node(script, run, world / nodes))};
    const GivenOption* option = task_option_for(script, run.step);
    add_label(finding, option != nullptr ? option->at : run.first().command, counted(run.tasks(), "task") + " in all");
    return script.judged(std::move(finding), Confidence::guess);
}

std::optional<Finding> too_few_jax_tasks(const ExaminedScript& script, const Run& run) {
    const NodeRun& node = run.nodes.front();
    const Process& process = node.first();
    const auto gpus = static_cast<int>(node.gpus.size());
    if (process.framework != Framework::jax || process.choice.by != DeviceChoice::By::local_rank ||
        run.step == nullptr || process.launcher || run.step->step.binding || node.tasks >= gpus) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::task_count_mismatch,
                    .severity = Severity::warning,
                    .message = fmt::format("under Slurm JAX gives each task one GPU, and a node has {} for {}",
                                           counted(node.tasks, "task"), counted(gpus, "GPU")),
                    .predicts = {SymptomKind::too_few_gpus, SymptomKind::gpus_idle},
                    .fix = fix_for(script, run.step, with_tasks_per_node(script, run, gpus))};
    finding.fix->summary += ", or pass local_device_ids";
    const GivenOption* option = task_option_for(script, run.step);
    add_label(finding, option != nullptr ? option->at : process.command, counted(node.tasks, "task") + " a node");
    add_label(finding, process.choice.at, "takes only the GPU of its local rank");
    return script.judged(std::move(finding), std::max(Confidence::likely, script.confidence_in(run, process)));
}

std::optional<Finding> wrong_task_count(const ExaminedScript& script, const Run& run) {
    const Process& process = run.first();
    const std::optional<World> world = world_of(script, run);
    const std::size_t nodes = run.step == nullptr ? script.job_nodes().size() : run.nodes.size();
    const auto differs = [&](const NodeRun& node) { return node.tasks != world->tasks_per_node.or_zero(); };
    std::optional<Finding> finding;
    if (world && world->tasks_per_node.has_value()) {
        const auto odd = std::ranges::find_if(run.nodes, differs);
        const int tasks = run.step == nullptr ? script.job_nodes().front().tasks
                                              : (odd == run.nodes.end() ? run.nodes.front() : *odd).tasks;
        finding = tasks == world->tasks_per_node.or_zero()
                      ? std::nullopt
                      : std::optional(wrong_tasks_per_node(script, run, *world, tasks));
    }
    if (!finding && world && world->nodes.has_value() && std::cmp_not_equal(world->nodes.or_zero(), nodes)) {
        finding = wrong_node_count(script, run, *world);
    }
    const bool is_distributed =
        process.world && (process.world->tasks_per_node.or_zero() > 1 || process.world->nodes.or_zero() > 1);
    const Confidence confidence =
        is_distributed ? std::max(Confidence::likely, script.confidence_in(run, process)) : Confidence::guess;
    if (finding) {
        finding->rule = RuleId::task_count_mismatch;
        finding->predicts = {SymptomKind::task_count_mismatch, SymptomKind::rendezvous_stalled};
        return script.judged(std::move(*finding), confidence);
    }
    const Symptom* complaint = script.saw({SymptomKind::task_count_mismatch});
    const bool names_option = complaint != nullptr && !complaint->fields.options.empty();
    finding = !process.launcher && (process.world || names_option) ? lacks_tasks_per_node(script, run) : std::nullopt;
    return finding ? script.judged(std::move(*finding), confidence) : std::nullopt;
}

}  // namespace gresly
