#pragma once

#include "support/evidence.hpp"

namespace gresly {

inline constexpr std::string_view two_socket_node = "NodeName=g1 Gres=gpu:2 Sockets=2 CoresPerSocket=4\n";

/// slurm.conf, whose line 7 is the first of `rest`.
inline std::string slurm_conf_with(std::string_view rest = two_socket_node) {
    return fmt::format("ClusterName=c\nSlurmctldHost=head\nSelectType=select/cons_tres\nGresTypes=gpu\n"
                       "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup,task/affinity\n"
                       "{}PartitionName=p Nodes=ALL Default=YES\n",
                       rest);
}

inline Files cluster_with_gres_conf(std::string gres_conf) {
    return {{"slurm.conf", slurm_conf_with()}, {"gres.conf", std::move(gres_conf)}};
}

/// Cores that cover half a socket, which only newer releases refuse.
inline Files cluster_with_partial_socket() {
    return cluster_with_gres_conf("Name=gpu File=/dev/nvidia[0-1] Cores=0-1\n");
}

inline CheckResult check_with(const Files& files, DiagnoseOptions options) {
    CheckResult checked{.files = files, .inputs = inputs_of(files), .options = std::move(options)};
    checked.diagnosis = diagnose(checked.inputs, checked.options);
    return checked;
}

}  // namespace gresly
