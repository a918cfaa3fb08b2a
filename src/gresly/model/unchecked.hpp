#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <string>

namespace gresly {

/// The part of the answer that something unchecked could change.
enum class Affects : std::uint8_t {
    /// Whether the daemons start, and which nodes serve which jobs.
    cluster,
    /// How a node registers, and so what jobs get.
    registration,
    /// The request, before the command checks it.
    options,
    /// The request, after the command has checked it.
    request,
    /// Whether and when a job that fits is let in. It can only hold a job back.
    admission,
    /// When a job starts, which only `plan --now` asks.
    start_time,
    /// Which nodes, cores and GPUs a job gets, and whether it fits.
    placement,
    /// What a job's processes see.
    launch,
    /// Input that was not read. It can only add a fault.
    input,
};

/// Something that could change the answer, and was not modelled or not read.
struct Unchecked {
    std::string what;
    Affects affects = Affects::input;
    Span at;
    /// For a file that has no source.
    std::string path;
    /// It is a configuration, a script or a log that could not be read.
    bool is_needed_file = false;
};

}  // namespace gresly
