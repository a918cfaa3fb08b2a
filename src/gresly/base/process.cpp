#include "gresly/base/process.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <list>
#include <pwd.h>
#include <system_error>

namespace gresly {
namespace {

using RunClock = std::chrono::steady_clock;

/// Between SIGTERM and SIGKILL, so that srun can give its allocation back.
constexpr auto time_to_end = std::chrono::seconds(1);
constexpr std::size_t most_error_bytes = limits::mebibyte;

/// Keeps the signals that would end this process waiting until its children, which a terminal does not reach, are gone.
class HeldSignals {
public:
    HeldSignals() {
        sigemptyset(&held_);
        for (const int number : ending_signals) {
            struct sigaction action{};
            if (::sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
                sigaddset(&held_, number);
            }
        }
        ::sigprocmask(SIG_BLOCK, &held_, &before_);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() { ::sigprocmask(SIG_SETMASK, &before_, nullptr); }

    [[nodiscard]] bool any_arrived() const {
        sigset_t waiting{};
        ::sigpending(&waiting);
        return std::ranges::any_of(ending_signals, [&](int number) {
            return sigismember(&waiting, number) == 1 && sigismember(&before_, number) == 0;
        });
    }

private:
    static constexpr std::array ending_signals{SIGHUP, SIGINT, SIGTERM};

    sigset_t held_{};
    sigset_t before_{};
};

struct RunningProgram {
    std::size_t call = 0;
    pid_t id = 0;
    /// Its standard output and error.
    std::array<Descriptor, 2> pipes;
    RunClock::time_point deadline;
    std::size_t bytes = 0;
    bool told_to_end = false;
};

/// A file and not a pipe, so that a program that never reads it holds nothing up.
Result<Descriptor> file_holding(std::string_view text) {
    Descriptor file(::memfd_create("input", MFD_CLOEXEC));
    if (!file || !write_all(file.get(), text) || ::lseek(file.get(), 0, SEEK_SET) != 0) {
        return fail("{}", system_error_text());
    }
    return file;
}

Result<pid_t> spawn_in_new_session(std::vector<std::string> words, const std::array<Descriptor, 3>& streams) {
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    for (std::size_t i = 0; i < streams.size(); ++i) {
        posix_spawn_file_actions_adddup2(&actions, streams.at(i).get(), static_cast<int>(i));
    }
    posix_spawnattr_t attributes{};
    posix_spawnattr_init(&attributes);
    sigset_t none{};
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    pid_t id = 0;
    const int error = ::posix_spawnp(&id, words.at(0).c_str(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? Result<pid_t>(id) : fail("{}", std::generic_category().message(error));
}

Result<RunningProgram> start_program(const ProgramCall& call) {
    Result<Descriptor> input = file_holding(call.input);
    if (!input) {
        return pass_on(input);
    }
    RunningProgram program;
    std::array<Descriptor, 3> streams{std::move(*input)};
    for (std::size_t i = 0; i < program.pipes.size(); ++i) {
        Result<PipeEnds> ends = make_pipe();
        if (!ends) {
            return pass_on(ends);
        }
        ::fcntl(ends->reading.get(), F_SETFL, O_NONBLOCK);
        program.pipes.at(i) = std::move(ends->reading);
        streams.at(i + 1) = std::move(ends->writing);
    }
    const Result<pid_t> id = spawn_in_new_session(call.words, streams);
    if (!id) {
        return pass_on(id);
    }
    program.id = *id;
    return program;
}

class ProgramRunner {
public:
    ProgramRunner(std::span<const ProgramCall> calls, const RunSettings& settings)
        : calls_(calls), settings_(settings), results_(calls.size()) {}

    std::vector<ProgramResult> run() && {
        // Whoever started this process may have ignored it, and then no status could be had.
        std::signal(SIGCHLD, SIG_DFL);
        const HeldSignals signals;
        for (std::size_t next = 0;;) {
            const bool interrupted = signals.any_arrived();
            while (!interrupted && next < calls_.size() && running_.size() < settings_.at_once) {
                start(next++);
            }
            if (running_.empty()) {
                return std::move(results_);
            }
            wait_for_news();
            running_.remove_if([&](RunningProgram& program) { return attend_to(program, interrupted); });
        }
    }

private:
    void start(std::size_t call) {
        if (Result<RunningProgram> program = start_program(calls_[call])) {
            program->call = call;
            program->deadline = RunClock::now() + settings_.timeout;
            running_.push_back(std::move(*program));
        } else {
            results_[call] = {.end = ProgramResult::End::not_started,
                              .errors =
                                  fmt::format("cannot run {}: {}", calls_[call].words[0], program.error().message)};
            announce_end(call);
        }
    }

    void announce_end(std::size_t call) const {
        if (settings_.on_end) {
            settings_.on_end(call);
        }
    }

    /// No descriptor tells of an exit, a deadline or a signal, so the wait is short.
    void wait_for_news() const {
        std::vector<pollfd> open_pipes;
        bool one_is_exiting = false;
        for (const RunningProgram& program : running_) {
            one_is_exiting = one_is_exiting || (!program.pipes[0] && !program.pipes[1]);
            for (const Descriptor& pipe : program.pipes) {
                if (pipe) {
                    open_pipes.push_back({.fd = pipe.get(), .events = POLLIN, .revents = 0});
                }
            }
        }
        ::poll(open_pipes.data(), open_pipes.size(), one_is_exiting ? 1 : 50);
    }

    void take(RunningProgram& program, bool is_output, std::string_view piece) {
        ProgramResult& result = results_[program.call];
        program.bytes += piece.size();
        if (program.bytes > settings_.most_output) {
            tell_to_end(program, ProgramResult::End::said_too_much);
        } else if (!is_output) {
            result.errors += piece.substr(0, most_error_bytes - result.errors.size());
        } else if (settings_.on_output) {
            settings_.on_output(program.call, piece);
        } else {
            result.output += piece;
        }
    }

    /// Takes at most what a full pipe holds, so that one that is never empty starves no other.
    void read_pipes(RunningProgram& program) {
        for (Descriptor& pipe : program.pipes) {
            const ssize_t count = pipe ? ::read(pipe.get(), buffer_.data(), buffer_.size()) : -1;
            if (count > 0) {
                take(program, &pipe == program.pipes.data(), {buffer_.data(), static_cast<std::size_t>(count)});
            } else if (count == 0) {
                pipe.close();
            }
        }
    }

    void tell_to_end(RunningProgram& program, ProgramResult::End why) {
        if (!std::exchange(program.told_to_end, true)) {
            results_[program.call].end = why;
            program.deadline = RunClock::now() + time_to_end;
            ::kill(-program.id, SIGTERM);
        }
    }

    /// Says whether it is over. Its pipes may stay open after that, as they do under ssh's ControlPersist.
    bool attend_to(RunningProgram& program, bool interrupted) {
        siginfo_t ending{};
        // Until it is reaped, its id cannot become another group's.
        ::waitid(P_PID, static_cast<id_t>(program.id), &ending, WEXITED | WNOHANG | WNOWAIT);
        read_pipes(program);
        const bool is_late = RunClock::now() >= program.deadline;
        if (ending.si_pid == 0 && (!is_late || !program.told_to_end)) {
            if (is_late || interrupted) {
                tell_to_end(program, ProgramResult::End::timed_out);
            }
            return false;
        }
        if (program.told_to_end) {
            ::kill(-program.id, SIGKILL);
        }
        // A process that is stuck in the kernel does not die, and a wait for it would hang too.
        ::waitpid(program.id, nullptr, WNOHANG);
        results_[program.call].status = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128);
        announce_end(program.call);
        return true;
    }

    std::span<const ProgramCall> calls_;
    const RunSettings& settings_;
    std::vector<ProgramResult> results_;
    std::list<RunningProgram> running_;
    std::vector<char> buffer_ = std::vector<char>(limits::mebibyte);
};

}  // namespace

std::vector<ProgramResult> run_programs(std::span<const ProgramCall> calls, const RunSettings& settings) {
    return ProgramRunner(calls, settings).run();
}

ProgramResult run_program(const ProgramCall& call, std::chrono::milliseconds timeout) {
    return std::move(run_programs({&call, 1}, {.timeout = timeout}).front());
}

std::string why_it_failed(const ProgramResult& result, std::chrono::milliseconds timeout) {
    if (result.end == ProgramResult::End::timed_out) {
        return fmt::format("no answer within {:g} s", std::chrono::duration<double>(timeout).count());
    }
    if (result.end == ProgramResult::End::said_too_much) {
        return "its output is too long";
    }
    const std::string_view errors = trim(result.errors);
    return errors.empty() ? fmt::format("it ended with status {} and no message", result.status)
                          : std::string(errors.substr(errors.rfind('\n') + 1));
}

std::vector<std::string> programs_named(std::string_view name) {
    std::vector<std::string> found;
    const std::string folders = environment_variable("PATH");
    for (const std::string_view folder : split(folders, ':')) {
        std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
        std::error_code error;
        if (std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0) {
            found.push_back(std::move(path));
        }
    }
    return found;
}

std::string environment_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::string own_user_name() {
    const passwd* const entry = ::getpwuid(::geteuid());
    return entry == nullptr ? "" : entry->pw_name;
}

}  // namespace gresly
