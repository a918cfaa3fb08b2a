#include "gresly/queue/process/signals.hpp"

#include "gresly/base/text.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace gresly {

std::optional<int> signal_named(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, int>, 18> names{{
        {"HUP", SIGHUP},
        {"INT", SIGINT},
        {"QUIT", SIGQUIT},
        {"ABRT", SIGABRT},
        {"KILL", SIGKILL},
        {"ALRM", SIGALRM},
        {"TERM", SIGTERM},
        {"USR1", SIGUSR1},
        {"USR2", SIGUSR2},
        {"URG", SIGURG},
        {"CONT", SIGCONT},
        {"STOP", SIGSTOP},
        {"TSTP", SIGTSTP},
        {"TTIN", SIGTTIN},
        {"TTOU", SIGTTOU},
        {"XCPU", SIGXCPU},
        {"PIPE", SIGPIPE},
        {"WINCH", SIGWINCH},
    }};
    if (const auto number = parse_integer(name)) {
        return *number > 0 && *number < NSIG ? number : std::nullopt;
    }
    const std::string upper = to_upper(name);
    for (const auto& [known, number] : names) {
        if (without_prefix(upper, "SIG") == known) {
            return number;
        }
    }
    return std::nullopt;
}

SignalCatcher::SignalCatcher(std::initializer_list<int> numbers) {
    sigset_t caught{};
    sigemptyset(&caught);
    for (const int number : numbers) {
        // Children leave no status while SIGCHLD is ignored. Other signals stay ignored, as nohup wants.
        struct sigaction current{};
        ::sigaction(number, nullptr, &current);
        if (number == SIGCHLD) {
            std::signal(number, SIG_DFL);
        }
        if (number == SIGCHLD || current.sa_handler != SIG_IGN) {
            sigaddset(&caught, number);
        }
    }
    ::sigprocmask(SIG_BLOCK, &caught, &before_);
    descriptor_ = Descriptor(::signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC));
}

SignalCatcher::~SignalCatcher() {
    ::sigprocmask(SIG_SETMASK, &before_, nullptr);
}

std::vector<CaughtSignal> SignalCatcher::take() const {
    std::vector<CaughtSignal> caught;
    for (signalfd_siginfo info{}; ::read(descriptor_.get(), &info, sizeof info) == sizeof info;) {
        caught.push_back({static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL});
    }
    return caught;
}

void await_any(std::span<const int> descriptors, std::chrono::milliseconds most) {
    std::vector<pollfd> polled;
    polled.reserve(descriptors.size());
    for (const int descriptor : descriptors) {
        polled.push_back({descriptor, POLLIN, 0});
    }
    ::poll(polled.data(), polled.size(), static_cast<int>(most.count()));
}

}  // namespace gresly
