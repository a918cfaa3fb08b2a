#include "gresly/host/watchdog.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"
#include "gresly/host/system_files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

namespace gresly {
namespace {

/// A child that hangs for ever must hold no lock, and no pipe whose reader waits for its end.
void let_go_of_files(int keep) {
    std::vector<int> open_files{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    for (const std::string& name : names_in("/proc/self/fd")) {
        open_files.push_back(parse_integer(name).value_or(keep));
    }
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int file : open_files) {
        if (nothing >= 0 && file != keep && file != nothing) {
            dup2(nothing, file);
        }
    }
}

enum class Arrival : std::uint8_t { whole, cut_short, late };

Arrival receive(int from, std::span<std::byte> bytes, std::chrono::milliseconds timeout) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline = Clock::now() + timeout;
    while (!bytes.empty()) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        pollfd waiting{.fd = from, .events = POLLIN, .revents = 0};
        const int ready = poll(&waiting, 1, static_cast<int>(std::max<std::int64_t>(left, 0)));
        if (ready == 0) {
            return Arrival::late;
        }
        const ssize_t count = ready < 0 ? -1 : read(from, bytes.data(), bytes.size());
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return Arrival::cut_short;
        }
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    return Arrival::whole;
}

}  // namespace

Result<> work_in_child(std::span<std::byte> bytes, const std::function<void()>& work,
                       std::chrono::milliseconds timeout) {
    Result<PipeEnds> ends = make_pipe();
    if (!ends) {
        return fail("could not be asked: {}", ends.error().message);
    }
    auto& [reading, writing] = *ends;
    const pid_t child = fork();
    if (child < 0) {
        return fail("could not be asked: {}", system_error_text());
    }
    if (child == 0) {
        let_go_of_files(writing.get());
        work();
        _exit(write_all(writing.get(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}) ? 0 : 1);
    }
    writing.close();
    const Arrival arrival = receive(reading.get(), bytes, timeout);
    kill(child, SIGKILL);
    // A process that is stuck in the kernel does not die, and a wait for it would hang too.
    waitpid(child, nullptr, arrival == Arrival::late ? WNOHANG : 0);
    if (arrival == Arrival::late) {
        return fail("did not answer within {:g} s", std::chrono::duration<double>(timeout).count());
    }
    return arrival == Arrival::whole ? Result<>() : fail("crashed");
}

}  // namespace gresly
