#include "gresly/base/limits.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

namespace gresly {
namespace {

/// Also reads "-g8".
Fact<int> test_option(const ProgramOptions& options, std::string_view letter, std::string_view name) {
    for (const ProgramOptions::Given& option : options.all()) {
        if (option.name.size() > 1 && option.name.starts_with(letter) && option.name != name) {
            if (const Fact<int> joined = ShellText::made(option.name.substr(1), option.at).number();
                joined.is_known()) {
                return joined;
            }
        }
    }
    return or_else(or_else(options.number(letter), options.number(name)), Fact<int>::known(1, {}));
}

}  // namespace

bool describe_nccl_test(const Invocation& call, Process& process) {
    const std::string_view name = call.entry.name;
    const std::size_t suffix = name.find("_perf");
    if (suffix == std::string_view::npos ||
        !is_among(name.substr(0, suffix), "all_reduce all_gather broadcast reduce reduce_scatter alltoall alltoallv "
                                          "scatter gather sendrecv hypercube")) {
        return false;
    }
    process.framework = Framework::nccl_tests;
    process.needs_gpu = call.entry.at;
    process.joins_group = call.entry.at;
    const ProgramOptions options = ProgramOptions::with_flags(call.entry.arguments, "");
    const Fact<int> gpus = test_option(options, "g", "ngpus");
    const Fact<int> threads = test_option(options, "t", "nthreads");
    const std::int64_t each = std::int64_t{gpus.or_zero()} * threads.or_zero();
    const bool is_pinned = call.variable("NCCL_TESTS_DEVICE").has_value();
    const Fact<int> start = is_pinned ? call.number_in("NCCL_TESTS_DEVICE") : call.local_rank;
    if (!start.has_value() || start.value() < 0 || each <= 0 || each > limits::index) {
        return true;
    }
    if (const std::int64_t first = is_pinned ? start.or_zero() : start.or_zero() * each; first <= limits::index) {
        // Built without MPI, every copy takes itself for the only one.
        process.choice = {.by = is_pinned ? DeviceChoice::By::number : DeviceChoice::By::local_rank,
                          .ordinals = index_range(static_cast<int>(first), static_cast<int>(each)),
                          .at = gpus.or_zero() > 1 ? gpus.at() : call.entry.at,
                          .is_convention = (start.or_zero() > 0 && !name.ends_with("_mpi")) || gpus.is_assumed()};
    }
    return true;
}

}  // namespace gresly
