#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/release.hpp"
#include "gresly/queue/site/machine.hpp"
#include "gresly/queue/store/records.hpp"
#include <map>

namespace gresly {

/// The release whose rules the queue follows unless a rehearsed cluster has another, and whose output it prints.
inline constexpr Series queue_series = Series::v24_11;

/// The cluster that a queue schedules: this machine, or one that is rehearsed on it.
struct Site {
    std::string name;
    Release release{queue_series};
    Cluster cluster;
    /// Describes the cluster in text, for explanations.
    Inputs evidence;
    /// Nothing in a rehearsal.
    std::optional<LocalMachine> machine;
    /// Whose jobs they are among the cluster's accounts. Empty: unknown.
    std::string user;
    /// Of slurm.conf, by their keys as they are written.
    std::map<std::string, std::string> settings;
    /// The controllers and the accounting host.
    std::vector<std::string> other_hosts;

    static Site of_machine(LocalMachine machine);
    /// Fails if the evidence shows no node or partition.
    static Result<Site> of_evidence(Inputs evidence, std::optional<Release> release, const std::string& user = {});

    /// Empty if it is not set. Case is ignored.
    [[nodiscard]] std::string setting(std::string_view key) const;
    [[nodiscard]] std::vector<std::string> host_names() const;

    /// Changes when the cluster does.
    [[nodiscard]] std::string fingerprint() const;
    [[nodiscard]] std::optional<std::size_t> node_named(std::string_view node) const;
    [[nodiscard]] NamedGrants named(const std::vector<NodeGrant>& grants) const;
    /// Leaves out grants of nodes, CPUs or GPUs that the cluster no longer has.
    [[nodiscard]] std::vector<NodeGrant> numbered(const NamedGrants& grants) const;
    /// The affinity for some of Slurm's CPU indexes. Empty in a rehearsal, where they are only pretended.
    [[nodiscard]] Indexes system_cpus(const Indexes& cpus) const;
};

/// The CPUs that Slurm counts on such a node.
int cpu_count(const NodeKind& kind);

}  // namespace gresly
