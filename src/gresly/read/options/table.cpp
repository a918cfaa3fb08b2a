#include "gresly/read/options/table.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace gresly {
namespace {

constexpr unsigned for_sbatch = 1U << static_cast<unsigned>(SlurmCommand::sbatch);
constexpr unsigned for_srun = 1U << static_cast<unsigned>(SlurmCommand::srun);
constexpr unsigned for_salloc = 1U << static_cast<unsigned>(SlurmCommand::salloc);
constexpr unsigned for_all = for_sbatch | for_srun | for_salloc;

/// Those of every release from 20.11 on, sorted, as Slurm lists the candidates for an abbreviation.
constexpr auto slurm_options = std::to_array<OptionSpec>({
    {"accel-bind", for_srun, Arity::required},
    {"account", for_all, Arity::required, Option::account, 'A'},
    {"acctg-freq", for_all, Arity::required},
    {"array", for_sbatch, Arity::required, Option::array, 'a'},
    {"async", for_srun, Arity::none},
    {"autocomplete", for_all, Arity::required},
    {"batch", for_sbatch, Arity::required},
    {"bb", for_all, Arity::required},
    {"bbf", for_all, Arity::required},
    {"bcast", for_srun, Arity::optional},
    {"bcast-exclude", for_srun, Arity::required},
    {"begin", for_all, Arity::required, Option::begin, 'b'},
    {"bell", for_salloc, Arity::none},
    {"chdir", for_all, Arity::required, Option::chdir, 'D'},
    {"cluster-constraint", for_all, Arity::required},
    {"clusters", for_all, Arity::required, Option::clusters, 'M'},
    {"comment", for_all, Arity::required, Option::comment},
    {"compress", for_srun, Arity::optional},
    {"consolidate-segments", for_all, Arity::none},
    {"constraint", for_all, Arity::required, Option::constraint, 'C'},
    {"container", for_all, Arity::required},
    {"container-id", for_all, Arity::required},
    {"container-type", for_all, Arity::required},
    {"context", for_all, Arity::required},
    {"contiguous", for_all, Arity::none, Option::contiguous},
    {"core-spec", for_all, Arity::required, Option::other, 'S'},
    {"cores-per-socket", for_all, Arity::required, Option::cores_per_socket},
    {"cpu-bind", for_srun, Arity::required, Option::cpu_bind},
    {"cpu-freq", for_all, Arity::required},
    {"cpus-per-gpu", for_all, Arity::required, Option::cpus_per_gpu},
    {"cpus-per-task", for_all, Arity::required, Option::cpus_per_task, 'c'},
    {"deadline", for_all, Arity::required},
    {"debugger-test", for_srun, Arity::none},
    {"delay-boot", for_all, Arity::required},
    {"dependency", for_all, Arity::required, Option::dependency, 'd'},
    {"disable-status", for_srun, Arity::none, Option::other, 'X'},
    {"distribution", for_all, Arity::required, Option::distribution, 'm'},
    {"epilog", for_srun, Arity::required},
    {"error", for_sbatch | for_srun, Arity::required, Option::error, 'e'},
    {"exact", for_srun, Arity::none, Option::exact},
    {"exclude", for_all, Arity::required, Option::exclude, 'x'},
    {"exclusive", for_all, Arity::optional, Option::exclusive},
    {"export", for_sbatch | for_srun, Arity::required, Option::export_variables},
    {"export-file", for_sbatch, Arity::required},
    {"external", for_sbatch, Arity::none},
    {"external-launcher", for_srun, Arity::optional},
    {"extra", for_all, Arity::required},
    {"extra-node-info", for_all, Arity::required, Option::extra_node_info, 'B'},
    {"get-user-env", for_sbatch | for_salloc, Arity::optional},
    {"gid", for_all, Arity::required},
    {"gpu-bind", for_all, Arity::required, Option::gpu_bind},
    {"gpu-freq", for_all, Arity::required, Option::gpu_freq},
    {"gpus", for_all, Arity::required, Option::gpus, 'G'},
    {"gpus-per-node", for_all, Arity::required, Option::gpus_per_node},
    {"gpus-per-socket", for_all, Arity::required, Option::gpus_per_socket},
    {"gpus-per-task", for_all, Arity::required, Option::gpus_per_task},
    {"gres", for_all, Arity::required, Option::gres},
    {"gres-flags", for_all, Arity::required, Option::gres_flags},
    {"help", for_all, Arity::none, Option::help, 'h'},
    {"het-group", for_srun, Arity::required, Option::het_group},
    {"hint", for_all, Arity::required, Option::hint},
    {"hold", for_all, Arity::none, Option::hold, 'H'},
    {"ignore-pbs", for_sbatch, Arity::none, Option::ignore_pbs},
    {"ignore-signals", for_srun, Arity::required},
    {"immediate", for_srun | for_salloc, Arity::optional, Option::immediate, 'I'},
    {"input", for_sbatch | for_srun, Arity::required, Option::input, 'i'},
    {"interactive", for_srun, Arity::none},
    {"job-name", for_all, Arity::required, Option::job_name, 'J'},
    {"jobid", for_srun, Arity::required, Option::jobid},
    {"kill-command", for_salloc, Arity::optional, Option::other, 'K'},
    {"kill-on-bad-exit", for_srun, Arity::optional, Option::kill_on_bad_exit, 'K'},
    {"kill-on-invalid-dep", for_sbatch, Arity::required},
    {"label", for_srun, Arity::none, Option::label, 'l'},
    {"licenses", for_all, Arity::required, Option::other, 'L'},
    {"mail-type", for_all, Arity::required},
    {"mail-user", for_all, Arity::required},
    {"mcs-label", for_all, Arity::required},
    {"mem", for_all, Arity::required, Option::mem},
    {"mem-bind", for_all, Arity::required},
    {"mem-per-cpu", for_all, Arity::required, Option::mem_per_cpu},
    {"mem-per-gpu", for_all, Arity::required, Option::mem_per_gpu},
    {"mem-update", for_all, Arity::required},
    {"mincpus", for_all, Arity::required, Option::mincpus},
    {"mpi", for_srun, Arity::required, Option::mpi},
    {"msg-timeout", for_srun, Arity::required},
    {"multi-prog", for_srun, Arity::none, Option::multi_prog},
    {"network", for_all, Arity::required},
    {"nice", for_all, Arity::optional},
    {"no-allocate", for_srun, Arity::none, Option::other, 'Z'},
    {"no-bell", for_salloc, Arity::none},
    {"no-kill", for_all, Arity::optional, Option::other, 'k'},
    {"no-requeue", for_sbatch, Arity::none, Option::no_requeue},
    {"no-shell", for_salloc, Arity::none},
    {"nodefile", for_all, Arity::required, Option::nodefile, 'F'},
    {"nodelist", for_all, Arity::required, Option::nodelist, 'w'},
    {"nodes", for_all, Arity::required, Option::nodes, 'N'},
    {"ntasks", for_all, Arity::required, Option::ntasks, 'n'},
    {"ntasks-per-core", for_all, Arity::required, Option::ntasks_per_core},
    {"ntasks-per-gpu", for_all, Arity::required, Option::ntasks_per_gpu},
    {"ntasks-per-node", for_all, Arity::required, Option::ntasks_per_node},
    {"ntasks-per-socket", for_all, Arity::required, Option::ntasks_per_socket},
    {"ntasks-per-tres", for_all, Arity::required},
    {"oom-kill-step", for_all, Arity::optional},
    {"open-mode", for_sbatch | for_srun, Arity::required, Option::open_mode},
    {"output", for_sbatch | for_srun, Arity::required, Option::output, 'o'},
    {"overcommit", for_all, Arity::none, Option::overcommit, 'O'},
    {"overlap", for_srun, Arity::optional, Option::overlap},
    {"oversubscribe", for_all, Arity::none, Option::oversubscribe, 's'},
    {"parsable", for_sbatch | for_srun, Arity::none, Option::parsable},
    {"partition", for_all, Arity::required, Option::partition, 'p'},
    {"power", for_all, Arity::required},
    {"prefer", for_all, Arity::required, Option::prefer},
    {"preserve-env", for_srun, Arity::none, Option::other, 'E'},
    {"priority", for_all, Arity::required},
    {"profile", for_all, Arity::required},
    {"prolog", for_srun, Arity::required},
    {"propagate", for_sbatch | for_srun, Arity::optional},
    {"pty", for_srun, Arity::optional, Option::pty},
    {"qos", for_all, Arity::required, Option::qos, 'q'},
    {"quiet", for_all, Arity::none, Option::quiet, 'Q'},
    {"quit-on-interrupt", for_srun, Arity::none},
    {"reboot", for_all, Arity::none},
    {"relative", for_srun, Arity::required, Option::relative, 'r'},
    {"requeue", for_sbatch, Arity::optional, Option::requeue},
    {"reservation", for_all, Arity::required, Option::reservation},
    {"resources", for_all, Arity::required},
    {"resv-ports", for_all, Arity::optional},
    {"segment", for_all, Arity::required, Option::segment},
    {"send-libs", for_srun, Arity::optional},
    {"signal", for_all, Arity::required, Option::signal},
    {"slurmd-debug", for_srun, Arity::required},
    {"sockets-per-node", for_all, Arity::required, Option::sockets_per_node},
    {"spread-job", for_all, Arity::none, Option::spread_job},
    {"spread-segments", for_all, Arity::none},
    {"stepmgr", for_all, Arity::none},
    {"switches", for_all, Arity::required, Option::switches},
    {"task-epilog", for_srun, Arity::required},
    {"task-prolog", for_srun, Arity::required},
    {"test-only", for_sbatch | for_srun, Arity::none, Option::test_only},
    {"thread-spec", for_all, Arity::required},
    {"threads", for_srun, Arity::required, Option::other, 'T'},
    {"threads-per-core", for_all, Arity::required, Option::threads_per_core},
    {"time", for_all, Arity::required, Option::time, 't'},
    {"time-min", for_all, Arity::required, Option::time_min},
    {"tmp", for_all, Arity::required},
    {"treewidth", for_srun, Arity::required},
    {"tres-bind", for_all, Arity::required, Option::tres_bind},
    {"tres-per-task", for_all, Arity::required, Option::tres_per_task},
    {"uid", for_all, Arity::required},
    {"unbuffered", for_srun, Arity::none, Option::unbuffered, 'u'},
    {"usage", for_all, Arity::none, Option::usage},
    {"use-min-nodes", for_all, Arity::none},
    {"verbose", for_all, Arity::none, Option::other, 'v'},
    {"version", for_all, Arity::none, Option::version, 'V'},
    {"wait", for_sbatch, Arity::none, Option::wait, 'W'},
    {"wait", for_srun, Arity::required, Option::wait, 'W'},
    {"wait-all-nodes", for_sbatch | for_salloc, Arity::required},
    {"wait-for-children", for_srun, Arity::none},
    {"wckey", for_all, Arity::required},
    {"whole", for_srun, Arity::none, Option::whole},
    {"wrap", for_sbatch, Arity::required, Option::wrap},
    {"x11", for_srun | for_salloc, Arity::optional},
});

/// Of pyxis, Shifter and uenv.
constexpr auto plugin_options = std::to_array<OptionSpec>({
    {"container-entrypoint", for_all, Arity::none, Option::plugin},
    {"container-entrypoint-log", for_all, Arity::none, Option::plugin},
    {"container-env", for_all, Arity::required, Option::plugin},
    {"container-image", for_all, Arity::required, Option::plugin},
    {"container-mount-home", for_all, Arity::none, Option::plugin},
    {"container-mounts", for_all, Arity::required, Option::plugin},
    {"container-name", for_all, Arity::required, Option::plugin},
    {"container-readonly", for_all, Arity::none, Option::plugin},
    {"container-remap-root", for_all, Arity::none, Option::plugin},
    {"container-save", for_all, Arity::required, Option::plugin},
    {"container-workdir", for_all, Arity::required, Option::plugin},
    {"container-writable", for_all, Arity::none, Option::plugin},
    {"environment", for_all, Arity::required, Option::plugin},
    {"image", for_all, Arity::required, Option::plugin},
    {"module", for_all, Arity::required, Option::plugin},
    {"no-container-entrypoint", for_all, Arity::none, Option::plugin},
    {"no-container-mount-home", for_all, Arity::none, Option::plugin},
    {"no-container-remap-root", for_all, Arity::none, Option::plugin},
    {"uenv", for_all, Arity::required, Option::plugin},
    {"view", for_all, Arity::required, Option::plugin},
    {"volume", for_all, Arity::required, Option::plugin},
});

constexpr auto other_spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cluster", "clusters"},
    {"cpu_bind", "cpu-bind"},
    {"pack-group", "het-group"},
    {"tasks-per-node", "ntasks-per-node"},
});

bool is_taken_by(const OptionSpec& spec, SlurmCommand command) {
    return ((spec.commands >> static_cast<unsigned>(command)) & 1U) != 0;
}

template <typename Test>
std::vector<const OptionSpec*> options_where(std::span<const OptionSpec> table, SlurmCommand command, Test test) {
    std::vector<const OptionSpec*> found;
    for (const OptionSpec& spec : table) {
        if (is_taken_by(spec, command) && test(spec)) {
            found.push_back(&spec);
        }
    }
    return found;
}

std::vector<const OptionSpec*> abbreviated_in(std::span<const OptionSpec> table, SlurmCommand command,
                                              std::string_view prefix) {
    const auto all = options_where(table, command, [&](const auto& spec) { return spec.name.starts_with(prefix); });
    // What was a good abbreviation before a newer option spoilt it is given the benefit of the doubt.
    auto established = all;
    std::erase_if(established, [](const OptionSpec* spec) { return series_with_option(spec->name) != every_series; });
    return established.size() == 1 ? established : all;
}

}  // namespace

std::vector<OptionSpec> all_options() {
    std::vector<OptionSpec> all(slurm_options.begin(), slurm_options.end());
    all.insert(all.end(), plugin_options.begin(), plugin_options.end());
    return all;
}

const OptionSpec* option_named(SlurmCommand command, std::string_view name) {
    const auto* const spelling = std::ranges::find_if(other_spellings, [&](auto row) { return row.first == name; });
    const std::string_view usual = spelling == other_spellings.end() ? name : spelling->second;
    for (const auto table : {std::span<const OptionSpec>(slurm_options), std::span<const OptionSpec>(plugin_options)}) {
        for (const OptionSpec& spec : std::ranges::equal_range(table, usual, {}, &OptionSpec::name)) {
            if (is_taken_by(spec, command)) {
                return &spec;
            }
        }
    }
    return nullptr;
}

const OptionSpec* option_lettered(SlurmCommand command, char letter) {
    const auto found = options_where(slurm_options, command,
                                     [&](const auto& spec) { return letter != '\0' && spec.letter == letter; });
    return found.empty() ? nullptr : found.front();
}

std::vector<const OptionSpec*> options_meant_by(SlurmCommand command, std::string_view name) {
    if (const OptionSpec* exact = option_named(command, name)) {
        return {exact};
    }
    auto found = abbreviated_in(slurm_options, command, name);
    return found.empty() ? abbreviated_in(plugin_options, command, name) : found;
}

std::optional<std::string_view> option_resembling(std::string_view name) {
    std::vector<std::string_view> names;
    names.reserve(slurm_options.size());
    for (const OptionSpec& spec : slurm_options) {
        names.push_back(spec.name);
    }
    return nearest_word(replace_all(name, "_", "-"), names);
}

}  // namespace gresly
