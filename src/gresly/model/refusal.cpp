#include "gresly/model/refusal.hpp"

#include <array>

namespace gresly {

Verdict Refusal::verdict() const {
    if (reason == RefusalReason::computed_value || reason == RefusalReason::heterogeneous_job ||
        reason == RefusalReason::cluster_incomplete) {
        return Verdict::unknown;
    }
    return pends ? Verdict::never_starts : Verdict::rejected;
}

std::string_view name_of(Verdict verdict) {
    static constexpr std::array<std::string_view, 5> names{"starts", "waits", "rejected", "never-starts", "unknown"};
    return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace gresly
