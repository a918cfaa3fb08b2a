#pragma once

#include "gresly/base/limits.hpp"

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

struct ProgramCall {
    /// The program, which is looked for on PATH, and its arguments. No shell sees them.
    std::vector<std::string> words;
    std::string input;
};

struct ProgramResult {
    enum class End : std::uint8_t { exited, not_started, timed_out, said_too_much };

    End end = End::exited;
    /// As a shell gives it: 128 and the number for a signal.
    int status = 0;
    std::string output;
    std::string errors;

    [[nodiscard]] bool succeeded() const { return end == End::exited && status == 0; }
};

struct RunSettings {
    /// For each program, from its own start.
    std::chrono::milliseconds timeout = std::chrono::seconds(20);
    std::size_t at_once = 64;
    std::size_t most_output = limits::file_bytes;
    /// If set, it gets each call's output as that arrives, and the result holds none.
    std::function<void(std::size_t call, std::string_view piece)> on_output;
    std::function<void(std::size_t call)> on_end;
};

/// Runs the programs side by side, with no terminal. One that is late is ended with all that it started, and so are
/// all if this process is interrupted.
std::vector<ProgramResult> run_programs(std::span<const ProgramCall> calls, const RunSettings& settings);
ProgramResult run_program(const ProgramCall& call, std::chrono::milliseconds timeout);

/// Why a program gave no answer, in its own last words if it had any.
std::string why_it_failed(const ProgramResult& result, std::chrono::milliseconds timeout);

/// Every program of that name on PATH, in order.
std::vector<std::string> programs_named(std::string_view name);

/// Empty if the system knows no name for it.
std::string own_user_name();

/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace gresly
