#pragma once

#include "gresly/model/inputs.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gresly {

enum class PromptStyle : std::uint8_t {
    /// "[root@gpu01 ~]# " or "$ ".
    plain,
    /// "# ", which in a file starts a comment.
    hash,
    /// A well-known command with no prompt, which in a script is one of its lines.
    none,
};

struct Prompt {
    PromptStyle style = PromptStyle::plain;
    /// Without its domain. Empty if the prompt names none.
    std::string_view host;
    std::string_view command;
};

std::optional<Prompt> read_prompt(std::string_view line);

/// What a command line says of the text that follows it.
struct Printed {
    /// Unrecognised if only the text can tell.
    DocumentKind kind = DocumentKind::unrecognised;
    /// The file that it shows, if that is all that it does.
    std::string file;
    bool shows_several_files = false;
    Extent extent = Extent::whole;
    /// The host on which ssh runs it.
    std::string host;
};

Printed printed_by(std::string_view command);

}  // namespace gresly
