#include "gresly/collect/live_slurm.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace gresly {
namespace {

/// The queue's commands are links to gresly.
bool is_queue_command(const std::string& path) {
    std::error_code error;
    return std::filesystem::equivalent(path, "/proc/self/exe", error) ||
           std::filesystem::canonical(path, error).filename() == "gresly";
}

}  // namespace

std::string slurm_program(std::string_view name) {
    const std::vector<std::string> programs = programs_named(name);
    const auto found = std::ranges::find_if_not(programs, is_queue_command);
    return found == programs.end() ? "" : *found;
}

bool shell_uses_local_queue() {
    const std::vector<std::string> programs = programs_named("scontrol");
    return !programs.empty() && is_queue_command(programs.front());
}

void add_command_output(Inputs& inputs, const std::string& command, std::string output, Document document) {
    SourceSet& sources = *inputs.sources;
    const SourceId line = sources.add(command, command);
    document.command = sources.span_of(line, sources.content(line));
    document.source = sources.add(command, std::move(output));
    inputs.documents.push_back(std::move(document));
}

void add_controller_view(Inputs& inputs, const std::string& host, std::chrono::milliseconds timeout) {
    const std::string scontrol = slurm_program("scontrol");
    if (scontrol.empty()) {
        return;
    }
    // Jobs can be sent to a hidden partition too.
    const std::array<ProgramCall, 3> calls{{{{scontrol, "show", "config"}},
                                            {{scontrol, "show", "node", "--all"}},
                                            {{scontrol, "show", "partition", "--all"}}}};
    std::vector<ProgramResult> results = run_programs(calls, {.timeout = timeout});
    if (std::ranges::none_of(results, &ProgramResult::succeeded)) {
        const std::string reason = why_it_failed(results.front(), timeout);
        inputs.skipped.push_back({"the controller's view (scontrol)", reason});
        return;
    }
    for (std::size_t i = 0; i < calls.size(); ++i) {
        const std::string& subject = calls.at(i).words[2];
        if (results[i].succeeded()) {
            add_command_output(
                inputs, "scontrol show " + subject, std::move(results[i].output),
                {.kind = DocumentKind::slurm_output, .name = fmt::format("scontrol-{}.txt", subject), .host = host});
        } else {
            inputs.skipped.push_back({"scontrol show " + subject, why_it_failed(results[i], timeout)});
        }
    }
}

}  // namespace gresly
