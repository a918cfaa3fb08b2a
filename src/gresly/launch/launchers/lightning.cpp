#include "gresly/base/limits.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

#include "gresly/launch/formulas.hpp"
#include <algorithm>

namespace gresly {
namespace {

/// The value of `--trainer.KEY N`, as LightningCLI takes it, or of Hydra's `trainer.KEY=N`.
Fact<int> trainer_argument(std::span<const ShellWord> arguments, std::string_view key) {
    const std::string name = "trainer." + std::string(key);
    Fact<int> result = Fact<int>::absent({});
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const ShellText& word = arguments[index].value;
        const std::size_t begin = word.view().find_first_not_of("-+");
        const std::size_t equals = word.view().find('=');
        if (begin == std::string_view::npos || word.view().substr(begin, equals - begin) != name) {
            continue;
        }
        if (equals != std::string_view::npos) {
            result = word.slice(equals + 1).number();
        } else if (index + 1 < arguments.size()) {
            result = arguments[index + 1].value.number();
        }
    }
    return result;
}

/// The Trainer's settings in one process.
struct TrainerSizes {
    Span at;
    Fact<int> devices;
    Fact<int> nodes;
    std::vector<int> listed;
    bool detects_slurm = true;
};

std::optional<TrainerSizes> trainer_of(const Invocation& call, const ProgramSource& source) {
    const Fact<int> devices = trainer_argument(call.entry.arguments, "devices");
    if (devices.is_absent() && !source.trainer) {
        return std::nullopt;
    }
    const Trainer written = source.trainer.value_or(Trainer{.at = devices.at(), .nodes = Formula{}});
    const Fact<int> all =
        call.visible_gpus.or_zero() > 0 ? Fact<int>::assumed(call.visible_gpus.or_zero(), written.at) : Fact<int>();
    return TrainerSizes{
        .at = written.at,
        .devices = or_else(devices, written.devices ? count_from(*written.devices, call) : all),
        .nodes = or_else(trainer_argument(call.entry.arguments, "num_nodes"),
                         written.nodes ? count_from(*written.nodes, call) : Fact<int>::assumed(1, written.at)),
        .listed = devices.is_absent() ? written.listed : std::vector<int>(),
        .detects_slurm = written.detects_slurm};
}

bool is_in_slurm_mode(const Invocation& call) {
    const ShellText job_name = call.variable("SLURM_JOB_NAME").value_or(ShellText());
    return call.variable("SLURM_NTASKS") && !is_among(job_name.view(), "bash interactive");
}

}  // namespace

bool describe_lightning(const Invocation& call, const ProgramSource& source, Process& process) {
    const std::optional<TrainerSizes> trainer = trainer_of(call, source);
    if (!trainer) {
        return false;
    }
    process.framework = Framework::lightning;
    // Hydra's launchers run the program elsewhere, in jobs of their own.
    process.is_doubtful = process.is_doubtful || std::ranges::any_of(call.entry.arguments, [](const ShellWord& word) {
                              return word.value.view().starts_with("hydra/launcher=");
                          });
    const bool is_launched = process.launcher != nullptr;
    const bool leaves_it_to_slurm = !is_launched && trainer->detects_slurm && is_in_slurm_mode(call);
    if (leaves_it_to_slurm) {
        process.world = World{.at = trainer->at, .nodes = trainer->nodes, .tasks_per_node = trainer->devices};
    }
    const int devices = trainer->devices.or_zero();
    if (devices <= 0 || devices > limits::index) {
        // Whatever the count, a process that srun starts takes the device of its local rank.
        if (call.visible_gpus.or_zero() > 0 &&
            (call.visible_gpus.or_zero() == 1 || call.local_size.or_zero() == call.visible_gpus.or_zero())) {
            process.choice = choice_by_rank(DeviceChoice::By::local_rank, call.local_rank, trainer->at);
            process.choice.is_convention = true;
        }
        return true;
    }
    const Indexes named = trainer->listed.empty() ? index_range(0, devices) : trainer->listed;
    const int highest = std::ranges::max(named);
    if (devices > 1) {
        process.joins_group = trainer->at;
    }
    if ((!is_launched && !leaves_it_to_slurm) || devices == 1 || highest >= call.visible_gpus.value_or(highest + 1)) {
        // It checks that it sees all of its devices before it picks one.
        process.choice = {.by = DeviceChoice::By::number, .ordinals = named, .at = trainer->devices.at()};
        std::ranges::sort(process.choice.ordinals);
    } else {
        process.choice = choice_by_rank(DeviceChoice::By::local_rank, call.local_rank, trainer->at);
        for (int& ordinal : process.choice.ordinals) {
            ordinal = ordinal < devices ? named[static_cast<std::size_t>(ordinal)] : ordinal;
        }
    }
    process.choice.is_convention = !trainer->devices.is_known() || !source.trainer;
    return true;
}

}  // namespace gresly
