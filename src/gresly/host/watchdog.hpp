#pragma once

#include "gresly/base/result.hpp"

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>

namespace gresly {

/// Lets `work` change a copy of `bytes` in a child process, and takes the result over if it ends in time.
Result<> work_in_child(std::span<std::byte> bytes, const std::function<void()>& work,
                       std::chrono::milliseconds timeout);

/// Asks a driver in a process of its own. A call into a hung driver cannot be interrupted, only left behind.
template <typename Answer, typename Ask>
Result<std::unique_ptr<Answer>> ask_with_timeout(Ask ask, std::chrono::milliseconds timeout) {
    static_assert(std::is_trivially_copyable_v<Answer>);
    auto answer = std::make_unique<Answer>();
    const Result<> done =
        work_in_child(std::as_writable_bytes(std::span(answer.get(), 1)), [&] { ask(*answer); }, timeout);
    if (!done) {
        return pass_on(done);
    }
    return answer;
}

}  // namespace gresly
