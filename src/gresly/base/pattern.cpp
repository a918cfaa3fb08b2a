#include "gresly/base/pattern.hpp"

#include <algorithm>
#include <cassert>

namespace gresly {

const RE2& Pattern::compiled() const {
    if (!compiled_) {
        compiled_.emplace(expression_, RE2::Latin1);
        assert(compiled_->ok());
    }
    return *compiled_;
}

bool Pattern::occurs_in(std::string_view text) const {
    return compiled().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::optional<Groups> Pattern::find(std::string_view text) const {
    std::array<re2::StringPiece, std::tuple_size_v<Groups>> pieces;
    const int count = std::min(compiled().NumberOfCapturingGroups() + 1, static_cast<int>(pieces.size()));
    if (!compiled().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, pieces.data(), count)) {
        return std::nullopt;
    }
    Groups groups;
    std::ranges::transform(pieces, groups.begin(),
                           [](re2::StringPiece piece) { return std::string_view(piece.data(), piece.size()); });
    return groups;
}

std::string_view Pattern::group_in(std::string_view text) const {
    const std::optional<Groups> groups = find(text);
    return groups ? (*groups)[1] : std::string_view();
}

}  // namespace gresly
