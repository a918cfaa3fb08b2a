#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gresly {

/// A number that a program works out, kept until a process's variables and arguments are known.
struct Formula {
    enum class Kind : std::uint8_t {
        unknown,
        number,
        /// "cuda" with no number: the device that the program has selected, or else 0.
        current_device,
        /// It names the CPU, a type, or where some tensor already is.
        no_choice,
        /// The value of the variable `name`, or else of the operand, if there is one.
        variable,
        /// The same for the options that `name` lists.
        argument,
        /// Something that is called a local rank, wherever that comes from.
        local_rank,
        global_rank,
        gpu_count,
        /// The two operands, joined by the operator in `name`.
        arithmetic,
        /// Any of the operands, by branches that are not followed.
        one_of,
    };
    Kind kind = Kind::unknown;
    int number = 0;
    std::string name;
    std::vector<Formula> operands;
    Span at;
};

}  // namespace gresly
