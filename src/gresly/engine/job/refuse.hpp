#pragma once

#include "gresly/model/refusal.hpp"

#include <tl/expected.hpp>

#include <initializer_list>
#include <vector>

namespace gresly {

template <typename T = void> using Checked = tl::expected<T, Refusal>;

/// Those of the options that the request has, in this order.
inline std::vector<GivenOption> given_among(const Request& request, std::initializer_list<Option> options) {
    std::vector<GivenOption> found;
    for (const Option option : options) {
        if (const GivenOption* given = request.find(option)) {
            found.push_back(*given);
        }
    }
    return found;
}

[[nodiscard]] inline tl::unexpected<Refusal> refuse(Refusal refusal) {
    return tl::unexpected<Refusal>(std::move(refusal));
}

[[nodiscard]] inline tl::unexpected<Refusal> refuse(RefusalReason reason, std::vector<GivenOption> at_fault,
                                                    std::int64_t wanted = 0, std::int64_t limit = 0) {
    return refuse({.reason = reason, .settings = std::move(at_fault), .wanted = wanted, .limit = limit});
}

}  // namespace gresly
