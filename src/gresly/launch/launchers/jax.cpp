#include "gresly/launch/launchers/known.hpp"

namespace gresly {

bool describe_jax(const Invocation& call, const ProgramSource& source, Process& process) {
    if (!source.jax_initialize) {
        return false;
    }
    process.framework = Framework::jax;
    process.is_doubtful = process.is_doubtful || source.jax_is_optional;
    process.joins_group = source.jax_initialize;
    if (source.jax_devices) {
        process.choice = {.by = source.jax_devices->empty() ? DeviceChoice::By::unknown : DeviceChoice::By::number,
                          .ordinals = *source.jax_devices,
                          .at = *source.jax_initialize};
    } else if (const std::optional<ShellText> ids = call.variable("JAX_LOCAL_DEVICE_IDS")) {
        if (const std::optional<Indexes> ordinals = parse_indexes(ids->view())) {
            process.choice = {.by = DeviceChoice::By::number, .ordinals = *ordinals, .at = ids->span()};
        }
    } else {
        process.choice = choice_by_rank(DeviceChoice::By::local_rank, call.local_rank, *source.jax_initialize);
    }
    return true;
}

}  // namespace gresly
