#include "gresly/queue/run/pretended_nodes.hpp"

#include "gresly/base/staged_file.hpp"
#include "gresly/queue/site/hosts_file.hpp"

#include <glob.h>
#include <unistd.h>

namespace gresly {
namespace {

std::vector<std::string> paths_matching(const char* pattern) {
    glob_t found{};
    ::glob(pattern, GLOB_BRACE, nullptr, &found);
    const std::span paths(found.gl_pathv, found.gl_pathc);
    std::vector<std::string> result(paths.begin(), paths.end());
    ::globfree(&found);
    return result;
}

/// Jobs share the file, and one that runs keeps the text that it started with.
Result<std::string> shared_file(const QueueFolder& folder, std::string_view name, const std::string& text) {
    std::string path = folder.path() / fmt::format("{}-{}", name, stable_digest(text));
    return (::access(path.c_str(), R_OK) == 0 ? Result<>() : replace_file(path, text)).map([&] { return path; });
}

/// /etc/hosts must be asked first, and no cache that runs outside.
Result<> cover_name_services(const QueueFolder& folder, std::vector<FileCover>& covers) {
    for (std::string& socket : paths_matching("/var/run/nscd/socket")) {
        covers.push_back({"/dev/null", std::move(socket)});
    }
    constexpr const char* path = "/etc/nsswitch.conf";
    const std::string order = read_file(path).value_or("");
    for (const std::string_view line : split_lines(order)) {
        if (const std::string_view services = trim(without_prefix(line, "hosts:"));
            line.starts_with("hosts:") && !services.starts_with("files")) {
            return shared_file(folder, "nsswitch", replace_all(order, line, fmt::format("hosts: files {}", services)))
                .map([&](std::string file) { covers.push_back({std::move(file), path}); });
        }
    }
    return {};
}

}  // namespace

Result<PretendedNodes> PretendedNodes::of(const Site& site, const QueueFolder& folder) {
    PretendedNodes nodes;
    if (site.machine) {
        return nodes;
    }
    std::vector<FileCover> covers;
    for (std::string& device : paths_matching("/dev/{nvidia[0-9]*,nvidiactl,nvidia-uvm,kfd,dxg,dri/renderD*}")) {
        covers.push_back({"/dev/null", std::move(device)});
    }
    nodes.is_rehearsal_ = true;
    nodes.has_real_gpus_ = !covers.empty();
    return shared_file(folder, "hosts",
                       rehearsal_hosts(site.host_names(), read_file("/etc/hosts").value_or(""),
                                       read_file("/etc/resolv.conf").value_or(""), machine_name()))
        .and_then([&](std::string hosts) {
            covers.push_back({std::move(hosts), "/etc/hosts"});
            return cover_name_services(folder, covers);
        })
        .map([&] {
            if (auto made = Namespaces::make(std::move(covers))) {
                nodes.namespaces_ = std::make_shared<const Namespaces>(std::move(*made));
            }
            return nodes;
        });
}

void PretendedNodes::place(ProcessStart& start, const std::string& node) const {
    if (!is_rehearsal_) {
        return;
    }
    start.namespaces = namespaces_;
    start.host_name = node;
    // Open MPI would bind ranks to cores that only the real node has.
    for (const char* const name : {"OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy"}) {
        start.environment.try_emplace(name, Argument{"none"});
    }
    // By the routing table, which it asks by default, this machine's own address leads to no other node.
    start.environment.try_emplace("OMPI_MCA_reachable", Argument{"weighted"});
    if (!namespaces_ && has_real_gpus_) {
        start.environment["CUDA_VISIBLE_DEVICES"] = start.environment["ROCR_VISIBLE_DEVICES"] = {};
    }
}

std::string_view PretendedNodes::shortcoming() const {
    if (!is_rehearsal_ || namespaces_) {
        return {};
    }
    return has_real_gpus_ ? "this system forbids user namespaces, so the nodes' names lead where they really do, and "
                            "the lists of visible devices are left empty to keep jobs off this machine's GPUs"
                          : "this system forbids user namespaces, so the nodes' names lead where they really do; set "
                            "MASTER_ADDR to localhost";
}

}  // namespace gresly
