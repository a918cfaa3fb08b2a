#include "gresly/model/job_behaviours.hpp"

#include <array>
#include <utility>

namespace gresly {

SeriesSet series_with_option(std::string_view name) {
    // Where the exact series is not known, the earliest after the last recorded one that lacks the option.
    static constexpr auto first_series = std::to_array<std::pair<std::string_view, Series>>({
        {"ntasks-per-gpu", Series::v20_11},
        {"overlap", Series::v20_11},
        {"whole", Series::v20_11},
        {"exact", Series::v20_11},
        {"container", Series::v21_08},
        {"prefer", Series::v22_05},
        {"container-id", Series::v23_02},
        {"extra", Series::v23_02},
        {"tres-per-task", Series::v23_02},
        {"tres-bind", Series::v23_11},
        {"segment", Series::v24_05},
        {"stepmgr", Series::v24_05},
        {"oom-kill-step", Series::v24_11},
        {"consolidate-segments", Series::v25_05},
        {"container-type", Series::v25_05},
        {"mem-update", Series::v25_05},
        {"resources", Series::v25_05},
        {"spread-segments", Series::v25_05},
    });
    for (const auto& [option, series] : first_series) {
        if (option == name) {
            return since(series);
        }
    }
    return every_series;
}

}  // namespace gresly
