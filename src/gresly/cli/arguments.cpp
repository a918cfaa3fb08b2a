#include "gresly/cli/arguments.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"

#include <CLI/CLI.hpp>

#include "gresly/queue/run/environment.hpp"
#include <algorithm>
#include <array>
#include <functional>

namespace gresly {
namespace {

constexpr auto format_names =
    std::to_array<std::string_view>({"text", "json", "gcc", "github", "sarif", "conf", "prometheus", "html"});

void add_release(CLI::App& command, const std::string& name, std::optional<Release>& release, const std::string& help) {
    const auto read = [&release, name](const std::string& text) {
        release = Release::parse(text);
        if (!release) {
            throw CLI::ValidationError(name,
                                       fmt::format("'{}' is not a Slurm release, such as 24.11 or 24.11.5", text));
        }
    };
    command.add_option_function<std::string>(name, read, help)->option_text("RELEASE");
}

void add_slurm(CLI::App& command, std::optional<Release>& release) {
    add_release(command, "--slurm", release, "The Slurm release, if not the one that the evidence shows");
}

void add_format(CLI::App& command, Format& format, const std::vector<std::string>& names) {
    const auto read = [&format, names](const std::string& name) {
        if (std::ranges::find(names, name) == names.end()) {
            throw CLI::ValidationError("--format", fmt::format("'{}' is not {}", name, listed(names, "or")));
        }
        format = static_cast<Format>(std::ranges::find(format_names, name) - format_names.begin());
    };
    command.add_option_function<std::string>("--format", read, listed(names, "or"))->option_text("FORMAT");
}

void add_paths(CLI::App& command, EvidenceArguments& evidence) {
    command.add_option("PATH", evidence.paths, "Files, folders, or - for standard input; with none, this host")
        ->option_text("...");
    add_slurm(command, evidence.release);
}

void add_cluster(CLI::App& command, EvidenceArguments& evidence, const std::string& help) {
    command.add_option("--cluster", evidence.paths, help)->option_text("PATH")->allow_extra_args(false);
    add_slurm(command, evidence.release);
}

void add_timeout(CLI::App& command, int& seconds, const std::string& help) {
    command.add_option("--timeout", seconds, help)->option_text("SECONDS")->check(CLI::Range(1, 86400));
}

void add_fleet(CLI::App& command, FleetArguments& fleet, const std::string& help = "Also ask these hosts") {
    command.add_option("-w,--nodelist", fleet.hosts, help)->option_text("HOSTLIST");
    command.add_option("--remote-shell", fleet.remote_shell, "How to reach them: clush, ssh, srun or a command")
        ->option_text("CMD");
    add_timeout(command, fleet.timeout_seconds, "How long to wait for a host, the controller or the driver");
}

void describe_check(CLI::App& command, CheckArguments& check) {
    add_paths(command, check.evidence);
    add_format(command, check.format, {"text", "json", "gcc", "github", "sarif"});
    add_release(command, "--upgrade-to", check.upgrade_to, "List what works now and will break on this release");
    command.add_option("--ignore", check.ignored_rules, "Silence a rule")
        ->option_text("RULE")
        ->allow_extra_args(false)
        ->delimiter(',');
    command.add_flag("--strict", check.strict, "Exit with 1 on a warning or an unexplained message too");
    command.add_option("--node", check.node, "Report only the findings about this node")->option_text("NAME");
    command.add_flag("--proven", check.only_proven, "Report only the findings that assume nothing");
    CLI::Option* diff = command.add_flag("--diff", check.diff, "Print the fixes as a patch");
    command.add_flag("--fix", check.fix, "Apply the safe fixes to the files")
        ->excludes(diff)
        ->excludes("--node")
        ->excludes("--proven");
    command.add_option("--job", check.job, "Say why this job pends or failed")->option_text("ID");
    command.add_option("-M,--clusters", check.cluster_name, "The cluster that has that job")
        ->option_text("NAME")
        ->needs("--job");
    add_fleet(command, check.fleet);
    command.footer(
        "Examples:\n  gresly check /etc/slurm\n  gresly check --upgrade-to 25.05\n  gresly check - < mail.txt");
}

void describe_status(CLI::App& command, StatusArguments& status) {
    add_paths(command, status.evidence);
    add_format(command, status.format, {"text", "json", "prometheus", "html"});
    command.add_option("-p,--partition", status.partition, "Only the nodes of this partition")->option_text("NAME");
    command.add_option("--type", status.type, "Only GPUs of this type")->option_text("TYPE");
    command.add_option("-w,--nodelist", status.nodes, "Only these nodes")->option_text("HOSTLIST");
    command.add_flag("--strict", status.strict, "Exit with 1 if a GPU is out");
    add_timeout(command, status.timeout_seconds, "How long to wait for the controller");
    command.footer("Examples:\n  gresly status --type a100\n  gresly status --format html > gpus.html");
}

void describe_script(CLI::App& command, ScriptArguments& script) {
    add_cluster(command, script.evidence, "Evidence about the cluster; with none, this host's Slurm");
    command.add_option("-G,--gpus", script.gpus, "How many GPUs in all")
        ->option_text("N")
        ->required()
        ->check(CLI::Range(1, 100000));
    const std::vector<std::string> launchers{"srun", "torchrun", "accelerate", "deepspeed", "mpirun"};
    const auto read = [&script, launchers](const std::string& name) {
        const auto found = std::ranges::find(launchers, name);
        if (found == launchers.end()) {
            throw CLI::ValidationError("--launcher", fmt::format("'{}' is not {}", name, listed(launchers, "or")));
        }
        script.order.launcher = static_cast<ScriptLauncher>(found - launchers.begin());
    };
    command
        .add_option_function<std::string>("--launcher", read,
                                          "srun (the default), torchrun, accelerate, deepspeed or mpirun")
        ->option_text("NAME");
    command.add_option("--type", script.type, "The type of GPU")->option_text("TYPE");
    command.add_option("-p,--partition", script.partition, "The partition")->option_text("NAME");
    command.add_option("-t,--time", script.order.time, "The time limit, if not the partition's default")
        ->option_text("TIME");
    command.footer("After -- comes the command.\n\nExample:\n  gresly script --gpus 8 --launcher torchrun -- train.py "
                   "--epochs 3 > job.sh");
}

void describe_probe(CLI::App& command, ProbeArguments& probe) {
    add_format(command, probe.format, {"text", "json"});
    add_timeout(command, probe.timeout_seconds, "How long to wait for the driver");
    command.add_option("--root", probe.root, "Read /proc, /sys and /dev below this folder")
        ->option_text("DIR")
        ->check(CLI::ExistingDirectory);
    command.footer("Example:\n  srun -n4 --gpus=4 gresly probe | gresly check -");
}

void describe_diff(CLI::App& command, DiffArguments& diff) {
    command.add_option("OLD", diff.before, "The configuration in force: a folder, an archive or a ConfigMap")
        ->required();
    command.add_option("NEW", diff.after, "The one that is to replace it")->required();
    add_cluster(command, diff.cluster, "The cluster's jobs and hardware; with none, this host's Slurm");
    add_format(command, diff.format, {"text", "json", "github"});
    command.footer("Example:\n  gresly diff /etc/slurm ~/slurm-config");
}

/// The parser, and the arguments that it fills in.
class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "gresly " GRESLY_VERSION);
        app_.allow_extras()->require_subcommand(0, 1);
        describe_check(add("check", "Find the root cause of a GPU fault", [this] { return run_check(check_); }),
                       check_);

        CLI::App& nodes = add("nodes", "Show what each node will register as", [this] { return run_nodes(nodes_); });
        add_paths(nodes, nodes_.evidence);
        add_format(nodes, nodes_.format, {"text", "json"});
        nodes.footer("Example:\n  gresly nodes --slurm 24.11 /etc/slurm");

        CLI::App& plan = add("plan", "Show a job's fate and each rank's GPUs", [this] { return run_plan(plan_); });
        add_cluster(plan, plan_.evidence, "Evidence about the cluster; with none, this host's Slurm");
        add_format(plan, plan_.format, {"text", "json"});
        plan.add_flag("--quiet", plan_.quiet, "Print only errors and warnings, as text")->excludes("--format");
        plan.add_flag("--now", plan_.now, "Try it beside the jobs that run and wait, not on the idle cluster");
        plan.add_option("--user", plan_.user, "Whose job it is, if not yours")->option_text("USER");
        plan.footer("After the options comes sbatch, srun or salloc with Slurm's own arguments. Nothing is run.\n\n"
                    "Example:\n  gresly plan --cluster sinfo.txt sbatch -N2 job.sh");

        describe_script(add("script", "Write a batch script for some GPUs", [this] { return run_script(script_); }),
                        script_);
        describe_probe(add("probe", "Measure what a task of a job really has", [this] { return run_probe(probe_); }),
                       probe_);
        describe_status(
            add("status", "Show where each GPU stands now, and why", [this] { return run_status(status_); }), status_);

        describe_diff(add("diff", "Show what a change of the configuration does", [this] { return run_diff(diff_); }),
                      diff_);

        CLI::App& explain = add("explain", "Explain a rule or a message", [this] { return run_explain(explain_); });
        explain.add_option("SUBJECT", explain_.subject, "A rule's name or a message; with none, list the rules");
        explain.add_flag("--messages", explain_.lists_messages, "List the messages that gresly knows, as Markdown");
        explain.footer("Example:\n  gresly explain \"invalid device ordinal\"");

        CLI::App& detect = add("detect", "Show this machine's GPUs and CPUs", [this] { return run_detect(detect_); });
        add_slurm(detect, detect_.release);
        add_format(detect, detect_.format, {"text", "json", "conf"});
        add_fleet(detect, detect_.fleet, "Ask these hosts, and not this one");
        detect.add_option("--root", detect_.root, "Read /proc, /sys and /dev below this folder")
            ->option_text("DIR")
            ->check(CLI::ExistingDirectory)
            ->excludes("--nodelist");
        detect.footer("Examples:\n  gresly detect --format conf\n  gresly detect -w 'gpu[01-50]' --format conf");

        CLI::App& collect = add("collect", "Gather an evidence folder", [this] { return run_collect(collect_); });
        collect.add_option("DIR", collect_.folder, "The folder to write")->required();
        add_fleet(collect, collect_.fleet);
        collect.footer("Example:\n  gresly collect -w 'gpu[01-50]' evidence");

        CLI::App& env = add("env", "Put the local queue's commands on PATH", [this] { return run_env(env_); });
        add_cluster(env, env_.evidence, "Rehearse this cluster in place of this machine");
        env.add_option("--user", env_.user, "Whose accounts and limits apply there")->option_text("USER");
        env.footer("Example:\n  eval \"$(gresly env)\"");

        app_.footer(
            fmt::format("The local queue, with Slurm's options:\n  {}\n\nExample:\n  gresly check /etc/slurm",
                        listed(std::vector<std::string>(queue_command_names.begin(), queue_command_names.end()))));
    }

    Result<int> run(std::vector<std::string> words) {
        plan_.command = take_planned_command(words);
        if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end() && words.front() == "script") {
            script_.order.command.assign(dashes + 1, words.end());
            words.erase(dashes, words.end());
        }
        std::ranges::reverse(words);
        try {
            app_.parse(words);
        } catch (const CLI::CallForVersion& version) {
            return print_result(fmt::format("{}\n", version.what()), exit_clean);
        } catch (const CLI::Success&) {
            return print_result(app_.help(), exit_clean);
        } catch (const CLI::ParseError& error) {
            return fail("{}", error.what());
        }
        if (app_.remaining_size() > 0) {
            return reject(app_.remaining().front(), app_);
        }
        for (const auto& [command, action] : commands_) {
            if (command->parsed()) {
                return command->remaining_size() > 0 ? reject(command->remaining().front(), *command) : action();
            }
        }
        return fail("name a command, as in 'gresly check'; 'gresly --help' lists them");
    }

private:
    using Action = std::function<Result<int>()>;

    CLI::App& add(const std::string& name, const std::string& summary, Action action) {
        commands_.emplace_back(app_.add_subcommand(name, summary), std::move(action));
        return *commands_.back().first;
    }

    /// From the Slurm command's name on, the syntax is Slurm's.
    static std::vector<std::string> take_planned_command(std::vector<std::string>& words) {
        if (words.empty() || words.front() != "plan") {
            return {};
        }
        auto start = words.begin() + 1;
        while (start != words.end() && start->starts_with('-')) {
            const bool value_follows = !contains(*start, "=") && start + 1 != words.end() && *start != "--" &&
                                       *start != "--quiet" && *start != "--now";
            start += value_follows ? 2 : 1;
        }
        std::vector<std::string> command(start, words.end());
        words.erase(start, words.end());
        return command;
    }

    Result<int> reject(std::string_view word, const CLI::App& command) const {
        const bool is_option = word.starts_with('-');
        std::vector<std::string> known;
        for (const CLI::Option* option : command.get_options()) {
            known.push_back(option->get_name());
        }
        if (&command == &app_) {
            known.insert(known.end(), queue_command_names.begin(), queue_command_names.end());
            for (const auto& entry : commands_) {
                known.push_back(entry.first->get_name());
            }
        }
        const std::string_view noun = &command == &app_ ? "command" : "argument";
        const std::vector<std::string_view> candidates(known.begin(), known.end());
        const auto nearest = nearest_word(word.substr(0, word.find('=')), candidates);
        return fail("unknown {} '{}'; {}", is_option ? "option" : noun, word,
                    nearest ? fmt::format("did you mean '{}'?", *nearest) : "see --help");
    }

    CLI::App app_{"Slurm's GPU pipeline as one program that says why.", "gresly"};
    std::vector<std::pair<CLI::App*, Action>> commands_;
    CheckArguments check_;
    NodesArguments nodes_;
    PlanArguments plan_;
    ScriptArguments script_;
    ProbeArguments probe_;
    StatusArguments status_;
    DiffArguments diff_;
    ExplainArguments explain_;
    DetectArguments detect_;
    CollectArguments collect_;
    EnvArguments env_;
};

}  // namespace

Result<int> run_command_line(std::vector<std::string> words) {
    return CommandLine().run(std::move(words));
}

}  // namespace gresly
