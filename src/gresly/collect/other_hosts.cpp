#include "gresly/collect/other_hosts.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/collect/probe_script.hpp"
#include "gresly/evidence/slurm_state.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

namespace gresly {
namespace {

/// Hosts by what could not be read there, which is empty for the host as such, and why.
using HostsByTrouble = std::map<std::pair<std::string, std::string>, std::vector<std::string>>;

void note_troubles(const HostAnswer& answer, HostsByTrouble& troubles) {
    for (const Skipped& unread : answer.reply.unread) {
        troubles[{unread.path, unread.reason}].push_back(answer.host);
    }
    if (!answer.failure.empty()) {
        const std::string& command = answer.reply.last_command();
        const std::string part = command.empty() ? "the rest of the evidence" : command;
        // ssh names the host in its message, and a thousand hosts are to be one entry.
        const std::string reason = replace_all(answer.failure, fmt::format(" {} ", answer.host), " ");
        troubles[{answer.reply.has_begun() ? part : "", reason}].push_back(answer.host);
    }
}

}  // namespace

Result<std::vector<std::string>> plain_host_names(std::string_view list) {
    static const Pattern plain(R"(^\w[\w.-]{0,252}$)");
    Result<std::vector<std::string>> hosts = expand_hostlist(list);
    if (!hosts) {
        return hosts;
    }
    for (const std::string& host : *hosts) {
        if (!plain.occurs_in(host)) {
            return fail("'{}' is not a host name", host);
        }
    }
    std::ranges::sort(*hosts, host_precedes);
    hosts->erase(std::unique(hosts->begin(), hosts->end()), hosts->end());
    return hosts;
}

std::vector<std::string> add_other_hosts(Inputs& inputs, const std::vector<std::string>& hosts,
                                         const RemoteShell& shell, std::string_view slurm_conf) {
    const std::string script = probe_script(slurm_conf, std::max(shell.timeout / 2, std::chrono::seconds(1)));
    HostsByTrouble troubles;
    std::vector<std::string> silent;
    for (HostAnswer& answer : ask_hosts(hosts, script, shell, gather_slurm_state(inputs))) {
        note_troubles(answer, troubles);
        if (!answer.reply.has_begun()) {
            silent.push_back(answer.host);
        }
        for (ProbedFile& file : answer.reply.files) {
            inputs.documents.push_back(
                {.source = inputs.sources->add(fmt::format("{}:{}", answer.host, file.origin), std::move(file.text)),
                 .kind = file.name.ends_with(".log") ? DocumentKind::daemon_log : DocumentKind::unrecognised,
                 .name = std::filesystem::path(file.name).lexically_normal(),
                 .host = answer.host,
                 .extent = file.extent});
        }
    }
    for (const auto& [trouble, names] : troubles) {
        const auto& [part, reason] = trouble;
        inputs.skipped.push_back({part.empty() ? fold_hosts(names) : part + " on " + fold_hosts(names), reason});
    }
    return silent;
}

}  // namespace gresly
