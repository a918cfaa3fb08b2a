#include "gresly/read/logs/catalogue.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/word_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

namespace gresly {
namespace {

WordSearch search_for_phrases() {
    std::vector<std::string_view> phrases;
    std::ranges::transform(known_messages(), std::back_inserter(phrases), &KnownMessage::phrase);
    return WordSearch(std::move(phrases));
}

/// Made on first use: a run meets few of them.
const Pattern& pattern_of(const KnownMessage& message) {
    static std::map<const KnownMessage*, Pattern> compiled;
    const auto found = compiled.find(&message);
    return found != compiled.end()
               ? found->second
               : compiled.try_emplace(&message, fmt::format("(?i){}", message.pattern)).first->second;
}

std::string_view phrase_in(std::string_view text, std::string_view phrase) {
    return text.substr(to_lower(text).find(to_lower(phrase)), phrase.size());
}

}  // namespace

Symptom MessageMatch::symptom() const {
    return {.kind = message->kind, .subject = std::string(subject), .why_harmless = message->why_harmless};
}

const std::vector<KnownMessage>& known_messages() {
    static const std::vector<KnownMessage> all = [] {
        std::vector<KnownMessage> joined;
        for (const auto table : {harmless_messages(), daemon_messages(), client_messages(), program_messages()}) {
            joined.insert(joined.end(), table.begin(), table.end());
        }
        return joined;
    }();
    return all;
}

std::optional<MessageMatch> find_message(std::string_view text) {
    static const WordSearch phrases = search_for_phrases();
    for (const std::size_t hit : phrases.words_in(text)) {
        const KnownMessage& message = known_messages()[hit];
        const std::optional<Groups> groups = message.pattern.empty() ? Groups{} : pattern_of(message).find(text);
        if (groups) {
            return MessageMatch{&message, phrase_in(text, message.phrase), (*groups)[1]};
        }
    }
    return std::nullopt;
}

std::span<const std::string_view> error_words() {
    static constexpr auto words = std::to_array<std::string_view>(
        {"error:", "Error:", "ERROR", "error]", "fatal:", "Fatal", "FATAL", "Exception:", "NCCL WARN", " failure",
         "CUDA error", "cudaError", "hipError", "HIP error", "NVRM: "});
    return words;
}

bool is_gpu_error(std::string_view line) {
    static const Pattern about_gpus(
        R"((?i)(?:^|[^\w/.-])(?:gpus?|gres|mig|mps|shards?|hip|rocm|rsmi|xid|nvrm)(?:$|[^\w-])|)"
        R"((?:^|[^/])\b(?:cuda|nccl|rccl|nvml|nvidia|cudnn|cublas|hipError|HSA_STATUS))");
    // Source code in a traceback, a successful start, lines that only list a record, and what follows a failed start
    // of NVML.
    static const Pattern no_error(
        R"(^\s*(?:raise|except|File|return)\b|NCCL INFO|NVRM: loading|GRES\[|debug\d?: |: Uninitialized$)");
    return std::ranges::any_of(error_words(), [&](std::string_view word) { return contains(line, word); }) &&
           about_gpus.occurs_in(line) && !no_error.occurs_in(line);
}

bool is_refusal_of_job(std::string_view line) {
    if (!contains(line, ": error: ")) {
        return false;
    }
    static const Pattern refusal(
        R"((?:sbatch|srun|salloc): error: )"
        R"((?:Batch job submission failed|Unable to allocate resources|Job submit/allocate failed): )");
    return refusal.occurs_in(line);
}

}  // namespace gresly
