#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// What a message or a state says has gone wrong. One kind can have many wordings and many causes.
enum class SymptomKind : std::uint8_t {
    // slurmd and slurmctld
    config_refused,
    option_removed,
    key_repeated,
    configs_differ,
    daemon_failed,
    registration_refused,
    gres_count_low,
    gres_count_changed,
    gres_extra_ignored,
    gres_without_file,
    gres_record_invalid,
    gres_cores_invalid,
    gres_links_invalid,
    detected_gpus_ignored,
    detection_mismatch,
    detection_unavailable,
    device_file_missing,
    shared_gres_invalid,
    node_too_small,
    node_without_gres,
    /// Jobs wait for, or are refused by, nodes that are down or drained.
    nodes_unavailable,
    // Submission
    invalid_gres,
    typed_and_untyped,
    inconsistent_request,
    options_conflict,
    invalid_option,
    script_refused,
    configuration_unavailable,
    select_plugin_unsupported,
    invalid_partition,
    /// The site refuses a job that asks for no GPU.
    gpu_required,
    over_partition_limit,
    over_accounting_limit,
    job_waits_for_resources,
    // Steps
    step_refused,
    step_waits,
    binding_failed,
    invalid_credential,
    // Programs
    invalid_ordinal,
    too_few_gpus,
    no_gpu_visible,
    no_driver,
    duplicate_gpu,
    device_busy,
    out_of_gpu_memory,
    peer_access_failed,
    address_in_use,
    rendezvous_stalled,
    task_count_mismatch,
    vendor_variables_conflict,
    gpus_idle,
    foreign_gpus_visible,
    wrong_gpu_model,
    // Driver and hardware
    driver_not_loaded,
    driver_mismatch,
    gpu_lost,
    /// An error about GPUs that gresly has no closer kind for.
    other_gpu_error,
    /// Looks alarming and does no harm.
    harmless,
};

struct Symptom {
    SymptomKind kind = SymptomKind::other_gpu_error;
    /// The telling words of its latest occurrence.
    Span at;
    /// The nodes that it is about. Empty: unknown.
    std::vector<std::string> nodes;
    /// The host on which it was seen. Empty: unknown.
    std::string host;
    /// The key, option or device file that it names, if any.
    std::string subject;
    int occurrences = 1;
    /// For a harmless message, why it is.
    std::string_view why_harmless;
};

/// What can be said of a symptom from its kind alone.
struct SymptomAdvice {
    std::string_view meaning;
    /// Rule names, the commonest cause first.
    std::vector<std::string_view> candidates;
    /// The one command whose output would decide.
    std::string needs;
};

}  // namespace gresly
