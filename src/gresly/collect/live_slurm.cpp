#include "gresly/collect/live_slurm.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/slurm_state.hpp"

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

struct ListingCall {
    /// What findings call its output, and its file's name in an evidence folder.
    std::string title;
    std::string file;
    std::vector<std::string> words;
};

/// Jobs can be sent to a hidden partition too, hence --all.
ListingCall scontrol_show(const std::string& subject, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {slurm_program("scontrol"), "show", subject});
    return {"scontrol show " + subject, fmt::format("scontrol-{}.txt", subject), std::move(options)};
}

/// Side by side. False, with one remark, if none answers.
bool add_listings(Inputs& inputs, const std::string& host, std::span<const ListingCall> listings,
                  std::chrono::milliseconds timeout, bool is_first) {
    std::vector<ProgramCall> calls;
    for (const ListingCall& listing : listings) {
        calls.push_back({listing.words});
    }
    std::vector<ProgramResult> results =
        run_programs(calls, {.timeout = timeout, .most_output = limits::listing_bytes});
    if (is_first && std::ranges::none_of(results, &ProgramResult::succeeded)) {
        inputs.skipped.push_back({"the controller's view (scontrol)", why_it_failed(results.front(), timeout)});
        return false;
    }
    for (std::size_t i = 0; i < calls.size(); ++i) {
        if (results[i].succeeded()) {
            add_command_output(inputs, listings[i].title, std::move(results[i].output),
                               {.kind = DocumentKind::slurm_output, .name = listings[i].file, .host = host});
        } else {
            inputs.skipped.push_back({listings[i].title, why_it_failed(results[i], timeout)});
        }
    }
    return true;
}

/// Those that only some clusters need, as their settings and partitions show.
std::vector<ListingCall> further_listings(const SlurmState& shown, const ControllerQuery& query) {
    std::vector<ListingCall> listings;
    const std::string_view topology = shown.settings.text("TopologyPlugin");
    if (contains(topology, "tree") || contains(topology, "block")) {
        listings.push_back(scontrol_show("topology"));
    }
    if (contains(shown.settings.text("AccountingStorageType"), "slurmdbd") &&
        (query.with_idle_limits || !shown.settings.text("AccountingStorageEnforce").empty())) {
        const std::string sacctmgr = slurm_program("sacctmgr").empty() ? "sacctmgr" : slurm_program("sacctmgr");
        listings.push_back(scontrol_show("assoc_mgr"));
        listings.push_back({"sacctmgr show qos", "sacctmgr-qos.txt", {sacctmgr, "-P", "show", "qos"}});
        listings.push_back(
            {"sacctmgr show assoc",
             "sacctmgr-assoc.txt",
             {sacctmgr, "-P", "show", "assoc", fmt::format("cluster={}", shown.settings.text("ClusterName"))}});
    }
    const auto has_groups = [](const auto& each) {
        return !each.values.text("Groups").empty() ||
               (!each.values.text("AllowGroups").empty() && each.values.text("AllowGroups") != "ALL");
    };
    if (std::ranges::any_of(shown.partitions, has_groups) || std::ranges::any_of(shown.reservations, has_groups)) {
        listings.push_back(
            {"id", "id.txt",
             query.user.empty() ? std::vector<std::string>{"id"} : std::vector<std::string>{"id", "--", query.user}});
    }
    return listings;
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

void add_controller_view(Inputs& inputs, const std::string& host, const ControllerQuery& query) {
    if (slurm_program("scontrol").empty()) {
        return;
    }
    std::vector listings{scontrol_show("config"), scontrol_show("node", {"--all", "--details"}),
                         scontrol_show("partition", {"--all"})};
    if (query.with_jobs) {
        listings.push_back(scontrol_show("job", {"--all", "--details"}));
        listings.push_back(scontrol_show("reservation"));
    }
    const std::size_t first = inputs.documents.size();
    if (!add_listings(inputs, host, listings, query.timeout, true)) {
        return;
    }
    Inputs small{inputs.sources};
    std::ranges::copy_if(
        std::span(inputs.documents).subspan(first), std::back_inserter(small.documents),
        [](const Document& each) { return each.name != "scontrol-job.txt" && each.name != "scontrol-node.txt"; });
    add_listings(inputs, host, further_listings(gather_slurm_state(small), query), query.timeout, false);
}

}  // namespace gresly
