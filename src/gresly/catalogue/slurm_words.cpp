#include "gresly/catalogue/slurm_words.hpp"

namespace gresly {

SlurmWords words_of(SlurmMessage message) {
    using enum SlurmMessage;
    using K = SymptomKind;
    switch (message) {
    case invalid_gres:
        return {"Invalid generic resource (gres) specification", K::invalid_gres, "Invalid generic resource"};
    case invalid_tres:
        return {"Invalid Trackable RESource (TRES) specification", K::invalid_gres, "Invalid Trackable RESource"};
    case mixed_types:
        return {"Invalid GRES specification (with and without type identification)", K::typed_and_untyped,
                "with and without type identification"};
    case unsupported_by_select:
        return {"Requested GRES option unsupported by configured SelectType plugin", K::select_plugin_unsupported,
                "unsupported by configured SelectType"};
    case invalid_partition: return {"Invalid partition name specified", K::invalid_partition};
    case no_default_partition: return {"No partition specified or system default partition", K::invalid_partition};
    case partition_unavailable:
        return {"Required partition not available (inactive or drain)", K::nodes_unavailable,
                "Required partition not available"};
    case invalid_feature: return {"Invalid feature specification", K::configuration_unavailable, "", "(feature)"};
    case invalid_preferred_feature: return {"Invalid preferred feature specification", K::configuration_unavailable};
    case invalid_node_name: return {"Invalid node name specified", K::configuration_unavailable, "", "(node name)"};
    case nodes_outside_partition: return {"Requested nodes not in this partition", K::configuration_unavailable};
    case invalid_time_limit:
        return {"Requested time limit is invalid (missing or exceeds some limit)", K::over_partition_limit,
                "Requested time limit is invalid", "(time)"};
    case invalid_node_count: return {"Node count specification invalid", K::over_partition_limit, "", "(Node)"};
    case memory_unavailable:
        return {"Memory required by task is not available", K::configuration_unavailable, "", "(Memory)"};
    case too_many_processors: return {"More processors requested than permitted", K::configuration_unavailable};
    case no_configuration:
        return {"Requested node configuration is not available", K::configuration_unavailable,
                "Requested node configuration is not"};
    case nodes_busy: return {"Requested nodes are busy", K::step_waits};
    case invalid_account:
        return {"Invalid account or account/partition combination specified", K::access_denied,
                "Invalid account or account/partition"};
    case invalid_qos: return {"Invalid qos specification", K::access_denied};
    case group_not_permitted:
        return {"User's group not permitted to use this partition", K::access_denied,
                "permitted to use this partition"};
    case against_policy:
        return {"Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
                K::over_accounting_limit, "Job violates accounting/QOS policy"};
    case invalid_reservation: return {"Requested reservation is invalid", K::access_denied};
    case reservation_denied: return {"Access denied to requested reservation", K::access_denied};
    case no_topology: return {"Requested topology configuration is not available", K::configuration_unavailable};
    case resources: return {"Resources", K::job_waits_for_resources, "Reason=Resources"};
    case partition_config: return {"PartitionConfig", K::over_partition_limit};
    case partition_node_limit: return {"PartitionNodeLimit", K::over_partition_limit, "", "Partition(Node)"};
    case partition_time_limit: return {"PartitionTimeLimit", K::over_partition_limit, "", "Partition(Time)"};
    case memory_limit: return {"MaxMemPerLimit", K::over_partition_limit, "", "Max(Mem)"};
    case partition_down: return {"PartitionDown", K::nodes_unavailable};
    case nodes_down:
        return {"Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions",
                K::nodes_unavailable, "Nodes required for job are DOWN"};
    }
    return {};
}

RefusalWords words_of(RefusalReason reason) {
    using enum RefusalReason;
    using enum RefusalBasis;
    using M = SlurmMessage;
    switch (reason) {
    case syntax:
    case option_too_new: return {spelling, RuleId::option_unreadable, M::invalid_gres, M::resources};
    case invalid_value:
    case malformed_gres: return {spelling, RuleId::request_malformed, M::invalid_gres, M::resources};
    case options_conflict:
    case gpus_with_shares: return {spelling, RuleId::option_conflict, M::invalid_gres, M::resources};
    case typed_and_untyped: return {spelling, RuleId::typed_untyped_mix, M::mixed_types, M::resources};
    case unknown_gres_name: return {gres_support, RuleId::grestypes_missing, M::invalid_gres, M::resources};
    case select_plugin_unsupported:
        return {gres_support, RuleId::select_plugin_unsupported, M::unsupported_by_select, M::resources};
    case gpu_counts_out_of_order:
    case fewer_gpus_than_nodes:
    case gpus_not_a_multiple:
    case node_count_conflict:
    case task_count_conflict:
    case gpus_per_task_without_tasks:
    case gpus_per_socket_without_sockets:
    case per_gpu_without_gpus:
    case more_nodes_listed_than_asked: return {counts, RuleId::option_conflict, M::invalid_gres, M::resources};
    case unknown_partition: return {cluster, RuleId::request_unsatisfiable, M::invalid_partition, M::resources};
    case no_default_partition: return {cluster, RuleId::request_unsatisfiable, M::no_default_partition, M::resources};
    case partition_closed: return {cluster, RuleId::request_unsatisfiable, M::partition_unavailable, M::partition_down};
    case unknown_preferred_feature:
        return {cluster, RuleId::request_unsatisfiable, M::invalid_preferred_feature, M::resources};
    case unknown_feature: return {cluster, RuleId::request_unsatisfiable, M::invalid_feature, M::resources};
    case unknown_node: return {cluster, RuleId::request_unsatisfiable, M::invalid_node_name, M::resources};
    case node_outside_partition:
        return {cluster, RuleId::request_unsatisfiable, M::nodes_outside_partition, M::resources};
    case over_time_limit:
        return {cluster, RuleId::partition_limit_exceeded, M::invalid_time_limit, M::partition_time_limit};
    case outside_node_limits:
        return {cluster, RuleId::partition_limit_exceeded, M::invalid_node_count, M::partition_node_limit};
    case over_memory_limit: return {cluster, RuleId::partition_limit_exceeded, M::memory_unavailable, M::memory_limit};
    case unknown_account:
    case account_barred: return {policy, RuleId::job_not_permitted, M::invalid_account, M::partition_config};
    case qos_not_allowed:
    case qos_barred: return {policy, RuleId::job_not_permitted, M::invalid_qos, M::partition_config};
    case group_barred: return {policy, RuleId::job_not_permitted, M::group_not_permitted, M::partition_config};
    case unknown_reservation: return {policy, RuleId::job_not_permitted, M::invalid_reservation, M::resources};
    case reservation_denied: return {policy, RuleId::job_not_permitted, M::reservation_denied, M::resources};
    case over_accounting_limit: return {policy, RuleId::accounting_limit_exceeded, M::against_policy, M::resources};
    case no_topology:
    case uneven_segments: return {cluster, RuleId::request_unsatisfiable, M::no_topology, M::resources};
    case too_few_nodes:
    case too_few_gpus:
    case too_few_cpus:
    case nodes_not_contiguous:
    case implied_tasks_lack_cpus: return {cluster, RuleId::request_unsatisfiable, M::no_configuration, M::resources};
    case nodes_unavailable: return {cluster, RuleId::nodes_unavailable, M::no_configuration, M::nodes_down};
    case step_exceeds_nodes: return {job, RuleId::step_exceeds_job, M::no_configuration, M::resources};
    case step_exceeds_cpus:
    case step_splits_tasks: return {job, RuleId::step_exceeds_job, M::too_many_processors, M::resources};
    case step_exceeds_memory: return {job, RuleId::step_exceeds_job, M::memory_unavailable, M::resources};
    case step_exceeds_gpus:
    case step_gres_not_in_job: return {job, RuleId::step_exceeds_job, M::invalid_gres, M::resources};
    case step_waits: return {job, RuleId::step_blocked, M::nodes_busy, M::nodes_busy};
    case computed_value:
    case heterogeneous_job:
    case cluster_incomplete: return {unknown, RuleId::request_unsatisfiable, M::no_configuration, M::resources};
    }
    return {};
}

}  // namespace gresly
