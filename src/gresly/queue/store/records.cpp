#include "gresly/queue/store/records.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"

#include <array>
#include <chrono>
#include <filesystem>

namespace gresly {
namespace {

struct StateNames {
    std::string_view full;
    std::string_view brief;
};

/// In the order of `JobState`.
constexpr std::array<StateNames, 8> state_names{{
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"COMPLETING", "CG"},
    {"COMPLETED", "CD"},
    {"FAILED", "F"},
    {"CANCELLED", "CA"},
    {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"},
}};

}  // namespace

Timestamp current_time() {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::string_view name_of(JobState state) {
    return state_names.at(static_cast<std::size_t>(state)).full;
}

std::string_view short_name_of(JobState state) {
    return state_names.at(static_cast<std::size_t>(state)).brief;
}

std::optional<JobState> job_state_named(std::string_view name) {
    for (std::size_t i = 0; i < state_names.size(); ++i) {
        if (equal_ignoring_case(name, state_names.at(i).full) || equal_ignoring_case(name, state_names.at(i).brief)) {
            return static_cast<JobState>(i);
        }
    }
    return std::nullopt;
}

ResourceTotals totals_of(const NamedGrants& grants) {
    ResourceTotals totals{.nodes = std::ssize(grants)};
    for (const auto& [node, held] : grants) {
        totals.tasks += held.tasks;
        totals.cpus += std::ssize(held.cpus);
        totals.memory_mb += held.memory_mb;
        totals.gpus += std::ssize(held.gpus);
    }
    return totals;
}

std::string node_list_of(const NamedGrants& grants) {
    std::vector<std::string> names;
    names.reserve(grants.size());
    for (const NamedGrant& grant : grants) {
        names.push_back(grant.node);
    }
    return compress_hostlist(names);
}

std::optional<std::string_view> SubmissionRecord::option(std::string_view name) const {
    for (const std::string_view each : options) {
        if (each.starts_with(name) && each.substr(name.size()).starts_with('=')) {
            return each.substr(name.size() + 1);
        }
    }
    return std::nullopt;
}

std::string SubmissionRecord::work_directory() const {
    const auto chosen = option("chdir");
    return chosen ? (std::filesystem::path(directory) / *chosen).string() : directory;
}

int SubmissionRecord::throttle() const {
    const auto parts = split(option("array").value_or(""), '%');
    return parts.size() == 2 ? parse_integer(parts[1]).value_or(0) : 0;
}

std::optional<Timestamp> JobRecord::deadline() const {
    return started && minutes ? std::optional(*started + (*minutes * 60)) : std::nullopt;
}

std::string JobRecord::label() const {
    return array_index ? fmt::format("{}_{}", submission->id, *array_index) : std::to_string(id);
}

SlurmCommand JobRecord::command() const {
    if (!attached) {
        return SlurmCommand::sbatch;
    }
    return submission->option(salloc_option) ? SlurmCommand::salloc : SlurmCommand::srun;
}

}  // namespace gresly
