#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/paste/unwrap.hpp"

#include <span>
#include <string>
#include <vector>

namespace gresly {

/// Of a longer sentence only the end introduces what follows.
inline constexpr std::size_t longest_lead_in = 400;

/// A document of a paste while it is being worked out. Its source is made last, from `lines`.
struct Part {
    Document document;
    std::vector<WholeLine> lines;
    int quote_depth = 0;
    /// The sentence that introduces it, or that it was taken from.
    std::string lead_in;
    /// The command before it printed it.
    bool is_printed = false;
    bool is_from_sentence = false;

    [[nodiscard]] bool is(DocumentKind kind) const { return document.kind == kind; }
    [[nodiscard]] bool is_config() const { return is_config_kind(document.kind); }
    [[nodiscard]] std::string text() const;
};

std::string text_of(const WholeLine& line);

/// Gives each block its kind, name, host and extent, and parts a block of several configuration files.
std::vector<Part> parts_of(std::span<const Block> blocks, bool hard_wrapped);

}  // namespace gresly
