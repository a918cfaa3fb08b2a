#pragma once

#include "gresly/model/launch.hpp"
#include "gresly/programs/invocation.hpp"
#include "gresly/read/shell/run.hpp"
#include "gresly/simulate/script_devices.hpp"
#include "gresly/simulate/script_files.hpp"
#include "gresly/simulate/script_remarks.hpp"

#include <functional>
#include <memory>
#include <set>
#include <vector>

namespace gresly {

/// What a command has from the commands that lead to it.
struct Lineage {
    /// In the batch script.
    Span command;
    Circumstances circumstances;
    std::optional<Container> container;
    std::shared_ptr<const Launcher> launcher;
    int worker = 0;
    Fact<int> local_rank;
    Fact<int> global_rank;
    bool under_mpirun = false;
    /// Slurm's lists of devices did not get through to it.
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
        std::function<void(const ShellCommand&, const Lineage&)> start;
        std::function<void(const ShellWait&)> wait;
    };

    CommandFollower(ScriptFiles& files, ShellBudget& budget, ScriptRemarks& remarks, Seat seat, Lineage lineage,
                    StepHooks steps = {})
        : files_(files), budget_(budget), remarks_(remarks), seat_(std::move(seat)), lineage_(std::move(lineage)),
          steps_(std::move(steps)) {}

    void run(const ShellCommand& command) override;
    void wait(const ShellWait& wait) override;
    std::optional<ShellText> script_named(std::string_view path) override { return files_.script(path); }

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
    void hand_over(const Handover& handover, const ShellCommand& command, const Entry& entry);
    void start_workers(const Launcher& launcher, const ShellCommand& command);
    void add_process(const Entry& entry, const ShellScope& scope);

    ScriptFiles& files_;
    ShellBudget& budget_;
    ScriptRemarks& remarks_;
    Seat seat_;
    Lineage lineage_;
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
