#pragma once

#include "gresly/read/paste/lines.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// A run of lines that are one file, one command's output or one paragraph.
struct Block {
    /// Unknown if no line tells.
    Form form = Form::unknown;
    std::span<const PasteLine> lines;
    /// The typed line that printed it, with the lines that continue it.
    std::span<const PasteLine> typed;
    /// The file name that stands over it.
    std::string_view heading;
    int quote_depth = 0;
    bool fenced = false;
};

std::vector<Block> split_into_blocks(std::span<const PasteLine> lines);

/// Whether a mailer that breaks lines at `width` could have moved `next`'s first word off the end of `line`.
bool could_be_wrapped(std::string_view line, std::string_view next, std::size_t width = 0);

}  // namespace gresly
