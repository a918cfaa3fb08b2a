#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <map>
#include <set>

namespace gresly {

/// A command whose program does not exist, whatever the node has installed.
struct BrokenCommand {
    enum class Why : std::uint8_t {
        /// A backslash escapes a blank and not the line end, and that blank is the program's name.
        blank_program,
        /// It starts with an option, which was meant for the command before.
        option_as_program,
        /// A launcher that runs Python itself is given Python as its script.
        python_as_script,
        /// deepspeed is told to use several nodes, and has no hostfile that names them.
        nodes_without_hostfile,
    };

    Why why = Why::blank_program;
    /// It is in a branch or loop that may not be entered.
    bool conditional = false;
};

/// What shows of single commands while a job's scripts are followed, in any task.
struct ScriptRemarks {
    /// By the word that is taken for the program.
    std::map<Span, BrokenCommand> broken;
    /// The launchers' options that gresly does not model, each as its program and its name.
    std::map<Span, std::string> unchecked;
    /// The commands in loops whose rounds were not all followed.
    std::set<Span> uncounted;
};

}  // namespace gresly
