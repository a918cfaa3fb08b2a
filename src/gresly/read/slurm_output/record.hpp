#pragma once

#include "gresly/model/slurm_state.hpp"

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace gresly {

/// One thing that Slurm printed. Every format is brought to scontrol's keys, so that values are read in one place.
struct ReportedRecord {
    enum class Kind : std::uint8_t {
        /// A node, or a row of sinfo: NodeName is then a host list, and NodeCount, Avail and PartitionName may be set.
        node,
        partition,
        job,
        settings,
        reservation,
    };

    Kind kind = Kind::node;
    Span at;
    ReportedValues values;

    void add(std::string_view key, std::string_view text, Span where) {
        values.entries.push_back({std::string(key), {std::string(text), where}});
    }
};

/// Takes each record as it is read, so that a large listing is never held twice.
using RecordSink = std::function<void(ReportedRecord)>;

}  // namespace gresly
