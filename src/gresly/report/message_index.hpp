#pragma once

#include <string>

namespace gresly {

/// A Markdown page of the messages that gresly knows, each with the rules that can explain it.
std::string message_index();

}  // namespace gresly
