#pragma once

#include "gresly/base/source.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A simple command with its quotes removed. Expansions such as `$N` stay as they were typed.
struct CommandLine {
    /// The NAME=VALUE words before the command's name.
    std::vector<Located<std::string>> assignments;
    /// Without redirections. A span covers the word's quotes.
    std::vector<Located<std::string>> words;
    /// Some word holds an expansion, so the program got other text than this.
    bool has_expansion = false;
};

/// The simple commands in `text`, which is a view into the source, in order: `cd x && sbatch job.sh | tee log`
/// has three. Broken syntax gives what could be read.
std::vector<CommandLine> split_commands(SourceView source, std::string_view text);

}  // namespace gresly
