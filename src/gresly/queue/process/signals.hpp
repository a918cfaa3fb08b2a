#pragma once

#include "gresly/base/file.hpp"

#include <chrono>
#include <csignal>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// "USR1", "sigusr1" or "10".
std::optional<int> signal_named(std::string_view name);

struct CaughtSignal {
    int number = 0;
    /// By the terminal, to its whole foreground group.
    bool is_typed = false;
};

/// While it lasts, these signals can be polled for and do nothing else.
class SignalCatcher {
public:
    explicit SignalCatcher(std::initializer_list<int> numbers);
    SignalCatcher(const SignalCatcher&) = delete;
    SignalCatcher& operator=(const SignalCatcher&) = delete;
    ~SignalCatcher();

    [[nodiscard]] int descriptor() const { return descriptor_.get(); }
    [[nodiscard]] std::vector<CaughtSignal> take() const;

private:
    sigset_t before_{};
    Descriptor descriptor_;
};

/// Returns when one of the descriptors has input or has lost its other end, or after the time. Negative ones are
/// ignored.
void await_any(std::span<const int> descriptors, std::chrono::milliseconds most);

}  // namespace gresly
