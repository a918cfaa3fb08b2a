#include "gresly/queue/run/streams.hpp"

#include "gresly/model/launch_behaviours.hpp"
#include "gresly/queue/request/values.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <thread>
#include <tuple>

namespace gresly {
namespace {

constexpr std::size_t pipe_bytes = 65'536;

/// Opening a named pipe with nobody at its other end would leave the job beyond cancelling.
Result<Descriptor> open_without_waiting(const std::string& path, int flags) {
    Descriptor file(::open(path.c_str(), flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, 0666));
    if (!file) {
        return fail("cannot open {}: {}", path, system_error_text());
    }
    ::fcntl(file.get(), F_SETFL, flags & O_APPEND);
    return file;
}

void copy_input(std::vector<Descriptor> pipes) {
    sigset_t all{};
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::string chunk(pipe_bytes, '\0');
    for (ssize_t count = 0; !pipes.empty() && (count = ::read(STDIN_FILENO, chunk.data(), chunk.size())) > 0;) {
        const std::string_view bytes(chunk.data(), static_cast<std::size_t>(count));
        std::erase_if(pipes, [&](const Descriptor& pipe) { return !write_all(pipe.get(), bytes); });
    }
}

}  // namespace

StreamPaths stream_paths_of(const JobRecord& job) {
    const SubmissionRecord& submission = *job.submission;
    const NameFacts facts{job, job.grants.empty() ? "%N" : job.grants.front().node};
    const auto path_of = [&](std::string_view pattern) {
        const std::string name = pattern == "none" ? "/dev/null" : expand_file_name(pattern, facts);
        return (std::filesystem::path(submission.work_directory()) / name).string();
    };
    const std::string_view output =
        submission.option("output").value_or(job.array_index ? "slurm-%A_%a.out" : "slurm-%j.out");
    return {path_of(submission.option("input").value_or("none")), path_of(output),
            path_of(submission.option("error").value_or(output))};
}

StreamFiles::StreamFiles(bool append, Release release)
    : append_(append), makes_folders_(release.has(behaviour::makes_output_folders)) {}

Result<int> StreamFiles::for_reading(const std::string& path) {
    return open_without_waiting(path, O_RDONLY).map([&](Descriptor file) {
        return inputs_.emplace_back(std::move(file)).get();
    });
}

Result<int> StreamFiles::for_writing(const std::string& path) {
    if (const auto found = outputs_.find(path); found != outputs_.end()) {
        return found->second.get();
    }
    if (std::error_code ignored; makes_folders_) {
        std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
    }
    // Always appending keeps writers of one file from overwriting each other.
    return open_without_waiting(path, O_WRONLY | O_CREAT | O_APPEND | (append_ ? 0 : O_TRUNC))
        .map([&](Descriptor file) { return (outputs_[path] = std::move(file)).get(); });
}

Result<int> LabelRelay::add(std::string label, int target) {
    return make_pipe().map([&](PipeEnds ends) {
        ::fcntl(ends.reading.get(), F_SETFL, O_NONBLOCK);
        channels_.push_back({std::move(ends.reading), std::move(label), target});
        return writing_ends_.emplace_back(std::move(ends.writing)).get();
    });
}

std::vector<int> LabelRelay::descriptors() const {
    std::vector<int> numbers;
    numbers.reserve(channels_.size());
    for (const Channel& channel : channels_) {
        numbers.push_back(channel.pipe.get());
    }
    return numbers;
}

bool LabelRelay::pump_once(Channel& channel) {
    std::array<char, pipe_bytes> chunk;
    const ssize_t count = channel.pipe ? ::read(channel.pipe.get(), chunk.data(), chunk.size()) : 0;
    if (count == 0) {
        channel.pipe.close();
    }
    std::string lines;
    for (const char byte : std::string_view(chunk.data(), count > 0 ? static_cast<std::size_t>(count) : 0)) {
        channel.unfinished += byte;
        if (byte == '\n' || channel.unfinished.size() >= pipe_bytes) {
            lines += channel.label + std::exchange(channel.unfinished, {}) + (byte == '\n' ? "" : "\n");
        }
    }
    // The task then meets a broken pipe, as it would have with no label.
    if (!write_all(channel.target, lines)) {
        channel.pipe.close();
    }
    return count > 0;
}

void LabelRelay::pump(bool is_last) {
    for (Channel& channel : channels_) {
        while (pump_once(channel) && is_last) {
        }
        if (is_last && !channel.unfinished.empty()) {
            std::ignore = write_all(channel.target, channel.label + channel.unfinished + '\n');
        }
    }
}

Result<int> InputBroadcast::add() {
    return make_pipe().map([&](PipeEnds ends) {
        writing_ends_.push_back(std::move(ends.writing));
        return reading_ends_.emplace_back(std::move(ends.reading)).get();
    });
}

void InputBroadcast::start() {
    reading_ends_.clear();
    if (!writing_ends_.empty()) {
        std::thread(copy_input, std::move(writing_ends_)).detach();
    }
}

}  // namespace gresly
