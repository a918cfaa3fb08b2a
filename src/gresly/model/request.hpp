#pragma once

#include "gresly/model/environment.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

enum class SlurmCommand : std::uint8_t { sbatch, srun, salloc };

/// The options that some part of gresly acts on, each under its long name.
enum class Option : std::uint8_t {
    /// Any other option of Slurm's own.
    other,
    /// Of a well-known plugin, such as pyxis's --container-image.
    plugin,
    /// Neither Slurm's nor a mistyping of one, so perhaps a site's own.
    foreign,
    // GPUs
    cpus_per_gpu,
    gpu_bind,
    gpu_freq,
    gpus,
    gpus_per_node,
    gpus_per_socket,
    gpus_per_task,
    gres,
    gres_flags,
    mem_per_gpu,
    ntasks_per_gpu,
    tres_bind,
    tres_per_task,
    // Nodes, tasks, CPUs and memory
    constraint,
    contiguous,
    cores_per_socket,
    cpu_bind,
    cpus_per_task,
    distribution,
    exact,
    exclude,
    exclusive,
    extra_node_info,
    hint,
    mem,
    mem_per_cpu,
    mincpus,
    nodefile,
    nodelist,
    nodes,
    ntasks,
    ntasks_per_core,
    ntasks_per_node,
    ntasks_per_socket,
    overcommit,
    overlap,
    oversubscribe,
    prefer,
    relative,
    sockets_per_node,
    spread_job,
    threads_per_core,
    whole,
    // Where and when
    account,
    array,
    begin,
    clusters,
    dependency,
    hold,
    immediate,
    partition,
    qos,
    reservation,
    segment,
    switches,
    time,
    time_min,
    // Running
    chdir,
    comment,
    error,
    export_variables,
    het_group,
    ignore_pbs,
    input,
    job_name,
    jobid,
    kill_on_bad_exit,
    label,
    mpi,
    multi_prog,
    no_requeue,
    open_mode,
    output,
    parsable,
    pty,
    quiet,
    requeue,
    signal,
    test_only,
    unbuffered,
    wait,
    wrap,
    // These print something and submit nothing.
    help,
    usage,
    version,
};

/// In rising order of precedence.
enum class Origin : std::uint8_t { directive, variable, command_line };

/// One option as it was given.
struct GivenOption {
    Option option = Option::other;
    /// The full long name, without dashes.
    std::string name;
    /// Empty for a flag.
    Argument value;
    /// The option with its value.
    Span at;
    Origin origin = Origin::command_line;
    /// For `Origin::variable`.
    std::string variable;

    /// "--gres=gpu:2".
    [[nodiscard]] std::string spelling() const;
};

/// An option that a later one replaced whole.
struct Replaced {
    GivenOption lost;
    GivenOption by;
};

/// What looks like an option for Slurm, and is ignored without a word.
struct IgnoredText {
    enum class Why : std::uint8_t {
        indented,
        /// "# SBATCH", "#sbatch", "#SBTACH", "#!SBATCH" or "SBATCH"; not "##SBATCH", which is meant.
        misspelt,
        after_first_command,
        /// Follows a directive that ends in a backslash.
        continuation_line,
        /// It is an argument of the script.
        after_script_name,
        /// The option before it lacked a value, and took this.
        taken_as_value,
    };

    Why why = Why::indented;
    /// The line without its line end, or the words.
    Span at;
    /// The indentation, the misspelt marker, the first command, the backslash, the script's name or the bare option.
    Span cause;
    /// What it would have set.
    std::vector<GivenOption> settings;
};

/// Why the command stops before it has read all of its options.
struct OptionFault {
    enum class Kind : std::uint8_t {
        unrecognised_option,
        invalid_letter,
        ambiguous_option,
        missing_value,
        unexpected_value,
        /// A word in a directive that is no option.
        stray_word,
        unmatched_quote,
        /// The script's name is a mistyped option, such as one with an en dash.
        option_taken_as_script,
        empty_script,
        /// No "#!" in the first two bytes; a byte order mark is one cause.
        no_interpreter,
        dos_line_breaks,
    };

    Kind kind = Kind::unrecognised_option;
    Span at;
    /// The word, letter or directive as Slurm quotes it.
    std::string word;
    /// The long names that it could be meant for.
    std::vector<std::string> candidates;
    /// For `unmatched_quote`, which Slurm reports with a place.
    std::string script;
    int line = 0;
};

/// What an sbatch, srun or salloc command asks for. Values stay text, since releases read them differently.
struct Request {
    SlurmCommand command = SlurmCommand::sbatch;
    /// Those in force, one a name, in the order in which Slurm takes them.
    std::vector<GivenOption> settings;
    std::vector<Replaced> replaced;
    std::vector<IgnoredText> ignored;
    std::optional<OptionFault> fault;
    /// The script or program, and its arguments.
    std::vector<Argument> operands;
    /// A computed word that stands where an option could, so that there may be more settings than these.
    std::optional<Span> unknown_options;
    /// The parts of a heterogeneous job after this, the first.
    std::vector<Request> components;
    /// Empty: unknown.
    std::string user;
    /// The id of the job from whose record it is made. Empty: it is a new one.
    std::string queued_as;

    /// Null if it is not given.
    [[nodiscard]] const GivenOption* find(Option option) const;
    [[nodiscard]] const GivenOption* find(std::string_view name) const;
    [[nodiscard]] bool has(Option option) const { return find(option) != nullptr; }
    /// Adds a setting, replacing and recording an earlier one of its name.
    void set(GivenOption setting);
    void remove(Option option);
};

/// Empty if the option is not given.
std::string value_of(const Request& request, Option option);

std::string_view name_of(SlurmCommand command);
std::optional<SlurmCommand> slurm_command_named(std::string_view name);

}  // namespace gresly
