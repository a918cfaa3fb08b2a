#pragma once

#include "gresly/read/paste/clean.hpp"
#include "gresly/read/paste/prompt.hpp"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gresly {

/// What a line looks like by itself, and so what a run of lines is.
enum class Form : std::uint8_t {
    // These say nothing of the text around them.
    unknown,
    blank,
    comment,
    /// "..." or "<snip>".
    omission,
    // These stand between texts.
    fence,
    /// A row of dashes.
    ruler,
    /// A file's name alone: "==> gres.conf <==".
    heading,
    prose,
    // These are the texts.
    config,
    slurm_output,
    hardware,
    log,
    output,
    shell,
    python,
    yaml,
    container,
    system,
};

struct PasteLine {
    /// With its indentation, and without a bullet, or the backticks or stars around it.
    std::string_view text;
    Form form = Form::unknown;
    int quote_depth = 0;
    /// Set if the line may be a typed command; `form` is then what it is otherwise.
    std::optional<Prompt> prompt;
};

Form form_of(std::string_view line);

std::vector<PasteLine> read_paste_lines(const SourceSet& sources, const CleanPaste& paste);

}  // namespace gresly
