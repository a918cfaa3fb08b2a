#pragma once

#include "gresly/diagnose/finding.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace gresly {

/// A rule that stands alone, in a file of rules/checks/. Defining one is all that it takes to have it run:
///
///     const Check<Context> check{RuleId::driver_mismatch, find_driver_mismatch};
///
/// The subject is an `ExaminedCluster`, an `ExaminedJob` for each request, an `ExaminedScript` for each job that
/// starts, or a `Context` whose symptoms are those that have no cause yet.
template <typename Subject> class Check {
public:
    using Function = std::optional<Finding> (*)(const Subject&);

    Check(RuleId rule, Function function) : rule_(rule), function_(function) {
        // The linker's order must not decide that of the findings.
        all().insert(std::ranges::upper_bound(all(), rule, {}, &Check::rule_), *this);
    }

    static std::vector<Finding> run_all(const Subject& subject) {
        std::vector<Finding> found;
        for (const Check& check : all()) {
            if (std::optional<Finding> finding = check.function_(subject)) {
                finding->rule = check.rule_;
                found.push_back(*std::move(finding));
            }
        }
        return found;
    }

private:
    static std::vector<Check>& all() {
        static std::vector<Check> checks;
        return checks;
    }

    RuleId rule_;
    Function function_;
};

}  // namespace gresly
