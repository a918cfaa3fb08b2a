#pragma once

#include "gresly/model/symptom.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// One wording of a symptom.
struct KnownMessage {
    SymptomKind kind;
    /// Words that every such message holds. For a node's Reason they lie within the 20 characters of `sinfo -R`.
    std::string_view phrase;
    /// A pattern that the message must also match. Its first group, if it has one, is the symptom's subject.
    std::string_view pattern;
    std::string_view why_harmless;
};

/// What a command from before 19.05 says of a later GPU option. The group is the option's name.
inline constexpr std::string_view later_gpu_option_pattern =
    "unrecognized option .--(gpus|gpus-per-(?:node|socket|task)|gpu-bind|gpu-freq|(?:cpus|mem)-per-gpu)[=']";

// Where two wordings match one line the earlier wins.
std::span<const KnownMessage> harmless_messages();
std::span<const KnownMessage> daemon_messages();
std::span<const KnownMessage> client_messages();
std::span<const KnownMessage> program_messages();

/// All four tables, in that order.
const std::vector<KnownMessage>& known_messages();

struct MessageMatch {
    const KnownMessage* message;
    /// The phrase, where it stands in the text.
    std::string_view words;
    std::string_view subject;

    /// With no span.
    [[nodiscard]] Symptom symptom() const;
};

/// The known message in one line or sentence. Case is ignored.
std::optional<MessageMatch> find_message(std::string_view text);

/// Whether a line reports an error and speaks of GPUs, whatever its wording.
bool is_gpu_error(std::string_view line);
/// Whether a line says that the controller refused a job, whatever the reason.
bool is_refusal_of_job(std::string_view line);
/// Every line for which either holds has one of these.
std::span<const std::string_view> error_words();

}  // namespace gresly
