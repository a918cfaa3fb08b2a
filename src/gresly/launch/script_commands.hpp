#pragma once

#include "gresly/launch/invocation.hpp"
#include "gresly/launch/script_devices.hpp"
#include "gresly/launch/script_files.hpp"
#include "gresly/launch/script_remarks.hpp"
#include "gresly/model/launch.hpp"
#include "gresly/read/shell/run.hpp"

#include <functional>
#include <memory>
#include <set>
#include <vector>

namespace gresly {

/// What a command has from the commands that lead to it.
struct LaunchContext {
    /// In the batch script.
    Span command;
    ControlFlow flow;
    std::optional<Container> container;
    std::shared_ptr<const Launcher> launcher;
    int worker = 0;
    std::size_t job_node = 0;
    Fact<int> local_rank;
    Fact<int> global_rank;
    Fact<int> local_size;
    bool under_mpirun = false;
    /// It runs outside the job, where Slurm's lists of devices mean nothing.
    bool lost_environment = false;
    int wave = 0;
    int depth = 0;
};

/// Follows the commands of one task, or of the batch script, through shells, wrappers, containers and launchers to
/// the processes that may open a GPU.
class CommandFollower final : public ShellHost {
public:
    /// What only the batch script can do.
    struct StepHooks {
        std::function<void(const ShellCommand&, const LaunchContext&)> start;
        std::function<void(const ShellWait&)> wait;
        /// Gives a scope the variables of another of the job's nodes.
        std::function<TaskDevices(std::size_t, ShellScope&)> enter_node;
    };

    CommandFollower(ScriptFiles& files, ShellBudget& budget, ScriptRemarks& remarks, TaskDevices devices,
                    LaunchContext launch, StepHooks steps = {})
        : files_(files), budget_(budget), remarks_(remarks), devices_(std::move(devices)), launch_(std::move(launch)),
          steps_(std::move(steps)) {}

    void run(const ShellCommand& command) override;
    void wait(const ShellWait& wait) override;
    std::optional<ShellText> script_named(std::string_view path) override { return files_.script(path); }

    [[nodiscard]] Fact<int> reachable_gpus() const override;

    /// Whether it met commands that it cannot follow.
    [[nodiscard]] bool lost_track() const { return lost_track_; }
    [[nodiscard]] std::vector<Process> finish() && { return std::move(processes_); }

private:
    void note_broken(const ShellWord& program, BrokenCommand::Why why);
    void follow(const ShellCommand& command);
    void dispatch(const ShellCommand& command, const Entry& entry);
    [[nodiscard]] Invocation invocation(const Entry& entry, const ShellScope& scope) const;
    bool follow_shell(const ShellCommand& command, const Entry& entry);
    void run_script(const ShellText& script, std::span<const ShellWord> arguments, const ShellScope& scope);
    void start_child(const ChildCommand& child, const ShellCommand& command, const Entry& entry);
    void start_workers(const Launcher& launcher, const ShellCommand& command);
    void start_on_node(const Launcher& launcher, const Fact<int>& count, const ShellCommand& command);
    void add_process(const Entry& entry, const ShellScope& scope);

    ScriptFiles& files_;
    ShellBudget& budget_;
    ScriptRemarks& remarks_;
    TaskDevices devices_;
    LaunchContext launch_;
    StepHooks steps_;
    std::vector<Process> processes_;
    bool lost_track_ = false;
    int wave_ = 1;
    /// The background jobs that have a process in this wave.
    std::set<int> jobs_in_wave_;
};

void apply_settings(std::span<const VariableSetting> settings, ShellScope& scope);

/// The value of an exported variable.
std::optional<ShellText> exported_value(const ShellScope& scope, std::string_view name);

}  // namespace gresly
