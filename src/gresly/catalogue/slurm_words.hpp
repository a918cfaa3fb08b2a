#pragma once

#include "gresly/catalogue/rule_id.hpp"
#include "gresly/model/symptom.hpp"

#include <string_view>

namespace gresly {

/// The error codes and pending Reasons that the engine gives, and that the log reader therefore knows.
enum class SlurmMessage : std::uint8_t {
    invalid_gres,
    invalid_tres,
    mixed_types,
    unsupported_by_select,
    invalid_partition,
    no_default_partition,
    partition_unavailable,
    invalid_feature,
    invalid_preferred_feature,
    invalid_node_name,
    nodes_outside_partition,
    invalid_time_limit,
    invalid_node_count,
    memory_unavailable,
    too_many_processors,
    no_configuration,
    nodes_busy,
    invalid_account,
    invalid_qos,
    group_not_permitted,
    against_policy,
    invalid_reservation,
    reservation_denied,
    no_topology,
    // Pending Reasons. The last stays last.
    resources,
    partition_config,
    partition_node_limit,
    partition_time_limit,
    memory_limit,
    partition_down,
    nodes_down,
};

inline constexpr std::size_t slurm_message_count = static_cast<std::size_t>(SlurmMessage::nodes_down) + 1;

struct SlurmWords {
    std::string_view text;
    SymptomKind symptom;
    /// The part of the text by which a log is searched, if not all of it.
    std::string_view phrase;
    /// A pattern whose group is the symptom's subject.
    std::string_view subject;
};

SlurmWords words_of(SlurmMessage message);

/// What a refusal follows from.
enum class RefusalBasis : std::uint8_t {
    /// The options alone, whatever their counts.
    spelling,
    /// The options' counts, against each other.
    counts,
    /// GresTypes or SelectType.
    gres_support,
    /// The partitions, their nodes and their limits.
    cluster,
    /// Accounts, QOS and reservations: who may use what.
    policy,
    /// What the step's job holds.
    job,
    /// Something that gresly cannot tell.
    unknown,
};

struct RefusalWords {
    RefusalBasis basis;
    RuleId rule;
    /// What Slurm prints if it rejects the job, and the Reason if the job pends.
    SlurmMessage error;
    SlurmMessage reason;
};

RefusalWords words_of(RefusalReason reason);

}  // namespace gresly
