#include "gresly/queue/request/dependency.hpp"

#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// In the order of `Condition::Kind`.
constexpr std::array<std::string_view, 6> condition_names{"after",      "afterany",  "afterok",
                                                          "afternotok", "aftercorr", "singleton"};

std::optional<Condition> parse_condition(Condition::Kind kind, std::string_view text) {
    const std::size_t plus = text.find('+');
    const auto job = parse_job_name(text.substr(0, plus));
    const auto minutes = plus == std::string_view::npos ? 0 : parse_integer(text.substr(plus + 1));
    if (!job || minutes.value_or(-1) < 0 || (*minutes > 0 && kind != Condition::Kind::after)) {
        return std::nullopt;
    }
    return Condition{kind, *job, *minutes};
}

/// "afterok:7:8", "singleton", or a bare id, which is the old way to say afterany.
bool add_conditions(std::string_view clause, std::vector<Condition>& conditions) {
    std::vector<std::string_view> words = split(clause, ':');
    if (words.size() == 1 && parse_job_name(clause)) {
        words.insert(words.begin(), "afterany");
    }
    const auto* const name = std::ranges::find(condition_names, words.empty() ? "" : to_lower(words.front()));
    if (name == condition_names.end()) {
        return false;
    }
    const auto kind = static_cast<Condition::Kind>(name - condition_names.begin());
    if (kind == Condition::Kind::singleton) {
        conditions.push_back({kind});
        return words.size() == 1;
    }
    for (const std::string_view word : std::span(words).subspan(1)) {
        const auto condition = parse_condition(kind, word);
        if (!condition) {
            return false;
        }
        conditions.push_back(*condition);
    }
    return words.size() > 1;
}

}  // namespace

std::string Condition::spelling() const {
    std::string text(condition_names.at(static_cast<std::size_t>(kind)));
    if (kind != Kind::singleton) {
        text += fmt::format(":{}", job.id) + (job.index ? fmt::format("_{}", *job.index) : "");
    }
    return minutes > 0 ? fmt::format("{}+{}", text, minutes) : text;
}

std::optional<Dependency> parse_dependency(std::string_view text) {
    Dependency dependency{.any_suffices = contains(text, "?")};
    for (const std::string_view clause : split(text, dependency.any_suffices ? '?' : ',')) {
        if (!add_conditions(clause, dependency.conditions)) {
            return std::nullopt;
        }
    }
    return dependency;
}

}  // namespace gresly
