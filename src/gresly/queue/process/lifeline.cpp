#include "gresly/queue/process/lifeline.hpp"

#include "gresly/queue/process/signals.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <tuple>

namespace gresly {

Result<Lifeline> Lifeline::create(const std::string& path) {
    ::unlink(path.c_str());
    Descriptor pipe;
    if (::mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0) {
        // Holding the writing end too keeps it from reading as ended after each note.
        pipe = Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    }
    if (!pipe) {
        return fail("cannot make the named pipe {}: {}", path, system_error_text());
    }
    return Lifeline(std::move(pipe));
}

std::vector<Note> Lifeline::take_notes() const {
    std::vector<Note> notes;
    for (Note note; ::read(pipe_.get(), &note, sizeof note) == sizeof note;) {
        notes.push_back(note);
    }
    return notes;
}

Descriptor watch_lifeline(const std::string& lifeline) {
    return Descriptor(::open(lifeline.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

bool is_held(const std::string& lifeline) {
    const Descriptor pipe = watch_lifeline(lifeline);
    return pipe || (errno != ENXIO && errno != ENOENT);
}

void await_release(const std::vector<std::string>& lifelines, int also) {
    using namespace std::chrono_literals;
    constexpr std::size_t most_watched = 128;
    std::vector<Descriptor> watches;
    std::vector<int> descriptors{also};
    for (const std::string& lifeline : std::span(lifelines).first(std::min(lifelines.size(), most_watched))) {
        descriptors.push_back(watches.emplace_back(watch_lifeline(lifeline)).get());
    }
    const bool is_one_gone = std::ranges::any_of(watches, [](const Descriptor& watch) { return !watch; });
    await_any(descriptors, is_one_gone ? 10ms : 1000ms);
}

void send_note(const std::string& lifeline, Note note) {
    if (const Descriptor pipe = watch_lifeline(lifeline)) {
        const auto before = std::signal(SIGPIPE, SIG_IGN);
        std::ignore = ::write(pipe.get(), &note, sizeof note);
        std::signal(SIGPIPE, before);
    }
}

}  // namespace gresly
