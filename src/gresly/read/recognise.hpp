#pragma once

#include "gresly/model/inputs.hpp"

#include <string_view>

namespace gresly {

/// The kind of a text that is one file or one command's output. The name, which may be empty, is only a hint.
DocumentKind kind_of_text(std::string_view text, std::string_view name);

/// Whether a configuration or a script is made from the file, which Slurm never reads as it is.
bool is_template(std::string_view text, std::string_view name);

/// Source code that is neither shell nor Python. What it holds is not a command, a setting or a message.
bool is_other_language(std::string_view text, std::string_view name);

/// Whether the name is one that people give to a format, and not to notes or a mail.
bool names_a_format(std::string_view name);

}  // namespace gresly
