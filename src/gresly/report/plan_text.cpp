#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/report/findings_text.hpp"
#include "gresly/report/plan.hpp"
#include "gresly/report/plan_stages.hpp"
#include "gresly/report/plan_table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

constexpr std::size_t most_tables = 4;
constexpr std::size_t most_stages = 6;

std::string_view why_unknown(const JobOutcome& outcome) {
    if (outcome.doubt) {
        switch (outcome.doubt->about) {
        case Doubt::About::unseen_nodes: return "it may run on nodes that the evidence does not show";
        case Doubt::About::other_cluster: return "it goes to another cluster than the one that is shown";
        case Doubt::About::submit_plugin: return "the site's job_submit plugin may change the request";
        case Doubt::About::unseen_load:
            return "what runs on the nodes is not shown; add the output of 'scontrol -d show node' and 'scontrol -d "
                   "show job'";
        case Doubt::About::lifted_limit: return "its QOS or reservation may lift the partition's limit";
        }
    }
    switch (outcome.admission.refusal->reason) {
    case RefusalReason::heterogeneous_job:
        return "each part of this heterogeneous job is sound, but they may not fit together";
    case RefusalReason::computed_value: return "one of its options is computed when it is submitted";
    default: return "it depends on nodes that the evidence does not show";
    }
}

std::string allocation_summary(const JobOutcome& outcome) {
    const Job& job = outcome.admission.job;
    std::int64_t gpus = 0;
    for (const NodeGrant& grant : job.allocation.nodes) {
        gpus += std::ssize(grant.gpus);
    }
    const bool has_share = !job.allocation.nodes.front().shares.empty();
    const std::string whole = gpus == 0 ? "no GPU" : counted(gpus, "GPU");
    const bool names_partition =
        !outcome.partition().empty() && (!outcome.nodes_are_assumed || job.request.has(Option::partition));
    return fmt::format("on {}{}, with {}", counted(std::ssize(job.allocation.nodes), "node"),
                       names_partition ? " of partition " + job.allocation.partition : "",
                       has_share ? "a share of a GPU" : whole);
}

/// Slurm's own words, line by line.
std::string quoted_message(std::string_view message) {
    std::string text;
    for (const std::string_view line : split_lines(message)) {
        text += wrapped("  > ", line);
    }
    return text;
}

/// The lead is coloured after wrapping, since its escape codes take no room.
std::string led_by(std::string_view lead, Tone tone, std::string_view text, Style style) {
    return style.paint(tone, lead) + wrapped(std::string(lead) + " ", text).substr(lead.size());
}

std::string_view what_follows(const Plan& plan) {
    const auto is_proven_error = [](const Finding& finding) {
        return finding.severity == Severity::error && finding.is_proven();
    };
    if (!plan.fails()) {
        return plan.diagnosis.unchecked.empty() ? "." : ", unless what is not checked below changes that.";
    }
    return std::ranges::any_of(plan.diagnosis.findings, is_proven_error) ? ", and then fails."
                                                                         : ", and will likely fail.";
}

std::string verdict_as_text(const Plan& plan, Style style) {
    switch (plan.outcome.verdict()) {
    case Verdict::starts:
        return led_by(plan.outcome.admission.job.request.has(Option::array) ? "Each job of the array starts"
                                                                            : "The job starts",
                      plan.fails() ? Tone::warning : Tone::good,
                      (plan.outcome.is_of_now ? "now, " : "") + allocation_summary(plan.outcome) +
                          std::string(what_follows(plan)),
                      style);
    case Verdict::waits:
        return led_by(
            "The job waits", Tone::warning,
            fmt::format("with Reason={}.{}", plan.slurm_message(),
                        plan.outcome.admission.refusal ? "" : " On the idle cluster it would run as follows."),
            style);
    case Verdict::rejected:
        return style.paint(Tone::error, "Slurm refuses the job:") + "\n" + quoted_message(plan.slurm_message());
    case Verdict::never_starts:
        return led_by("The job never starts:", Tone::error,
                      fmt::format("it is accepted and waits with Reason={}.", plan.slurm_message()), style);
    case Verdict::unknown: break;
    }
    return led_by("Cannot tell:", Tone::warning, std::string(why_unknown(plan.outcome)) + ".", style);
}

class Picture {
public:
    Picture(const Plan& plan, Style style)
        : plan_(plan), style_(style),
          painter_(*plan.outcome.cluster, style, std::ranges::any_of(plan.diagnosis.findings, is_problem)) {}

    std::string draw() && {
        const std::vector<Stage> stages = stages_of(plan_.outcome);
        std::string text;
        for (const Stage& stage : std::span(stages).first(std::min(stages.size(), most_stages))) {
            text += "\n" + (stage.command.has_source() ? heading(stage) : "");
            text += tables(stage.tables) + remarks_on(stage);
        }
        if (stages.size() > most_stages) {
            text += "\nand " + counted(std::ssize(stages) - std::int64_t{most_stages}, "more command") + "\n";
        }
        text += early_exit();
        const std::string legend = painter_.legend();
        return legend.empty() ? text : text + "\n" + legend;
    }

private:
    [[nodiscard]] std::string place_of(Span at) const {
        const Location place = plan_.sources.locate(at);
        return shortened(printable(fmt::format("{}:{}", base_name(place.path), place.line.value_or(1))), 30);
    }

    [[nodiscard]] bool is_uncounted(const Stage& stage) const {
        return plan_.outcome.script.remarks.uncounted.contains(stage.command);
    }

    /// Why the picture is empty, as it is when a script is planned without the arguments that it asks for.
    [[nodiscard]] std::string early_exit() const {
        const ScriptOutcome& script = plan_.outcome.script;
        const auto does_no_work = [](const Process& each) {
            return each.choice.by == DeviceChoice::By::listing || each.program == "sbatch";
        };
        if (!script.exit || !script.exit->has_source() || !script.steps.empty() ||
            !std::ranges::all_of(script.processes, does_no_work)) {
            return "";
        }
        const std::string words = fmt::format("! the script exits at {}, before any step", place_of(*script.exit));
        return "  " + style_.paint(Tone::warning, words) + "\n";
    }

    [[nodiscard]] std::string heading(const Stage& stage) const {
        const std::string where = place_of(stage.command);
        const std::string times = is_uncounted(stage) ? "repeatedly" : fmt::format("{} times", stage.times);
        const std::string repeats = stage.times > 1 ? fmt::format("  ({})", times) : "";
        std::vector<std::string> words;
        for (const std::string_view word : split_words(plan_.sources.text(stage.command).substr(0, 1000))) {
            if (word != "\\") {
                words.push_back(printable(word));
            }
        }
        const std::size_t room = picture_width - count_characters(where) - 2 - repeats.size();
        return style_.paint(Tone::frame, where) + "  " + shortened(join(words, " "), room) + repeats + "\n";
    }

    std::string tables(const std::vector<NodeTable>& all) {
        std::string text;
        std::int64_t nodes_left_out = 0;
        for (std::size_t index = 0; index < all.size(); ++index) {
            text += index < most_tables ? painter_.paint(all[index]) : "";
            nodes_left_out += index < most_tables ? 0 : std::ssize(all[index].nodes);
        }
        return nodes_left_out == 0
                   ? text
                   : text + fmt::format("  and {}, which --format json has\n", counted(nodes_left_out, "more node"));
    }

    [[nodiscard]] std::string remarks_on(const Stage& stage) const {
        const auto line = [&](Tone tone, const std::string& words) { return "  " + style_.paint(tone, words) + "\n"; };
        if (stage.reaches_out) {
            return line(Tone::frame, "What it starts on the other nodes cannot be told.");
        }
        switch (stage.step == nullptr ? Verdict::starts : stage.step->step.verdict()) {
        case Verdict::waits:
        case Verdict::starts: break;
        case Verdict::unknown: return line(Tone::warning, "? what this step gets cannot be told");
        case Verdict::never_starts: return line(Tone::error, "✗ this step waits for ever");
        case Verdict::rejected:
            return line(Tone::error, "✗ srun refuses this step:") + quoted_message(stage.step->slurm_message);
        }
        if (stage.waits == 0) {
            return "";
        }
        if (stage.times > 1 && is_uncounted(stage)) {
            return line(Tone::warning, "! some must wait for an earlier step to end");
        }
        return line(Tone::warning, stage.times == 1 ? "! waits until an earlier step has ended"
                                                    : fmt::format("! {} of the {} must wait for an earlier step to end",
                                                                  stage.waits, stage.times));
    }

    const Plan& plan_;
    Style style_;
    TablePainter painter_;
};

}  // namespace

std::string plan_as_text(const Plan& plan, Style style) {
    std::string text = verdict_as_text(plan, style);
    if (!plan.outcome.admission.refusal) {
        text += Picture(plan, style).draw();
    }
    text += "\n" + findings_as_text(plan.diagnosis.findings, plan.sources, style);
    for (const std::string& assumption : plan.diagnosis.assumptions) {
        text += wrapped("assumed: ", assumption);
    }
    text += unchecked_as_text(plan.diagnosis.unchecked, plan.sources);
    text.erase(text.find_last_not_of('\n') + 1);
    return text + "\n";
}

}  // namespace gresly
