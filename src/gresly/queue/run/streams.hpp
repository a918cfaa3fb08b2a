#pragma once

#include "gresly/base/file.hpp"
#include "gresly/model/release.hpp"
#include "gresly/queue/store/records.hpp"

#include <map>
#include <string>
#include <vector>

namespace gresly {

/// Where a batch job's standard streams go, as whole paths.
struct StreamPaths {
    std::string input;
    std::string output;
    std::string error;
};

StreamPaths stream_paths_of(const JobRecord& job);

/// Opens files for processes, each only once, and holds them.
class StreamFiles {
public:
    StreamFiles(bool append, Release release);

    Result<int> for_reading(const std::string& path);
    Result<int> for_writing(const std::string& path);

private:
    bool append_;
    bool makes_folders_;
    std::vector<Descriptor> inputs_;
    std::map<std::string, Descriptor> outputs_;
};

/// Copies tasks' output line by line, each after its task's label.
class LabelRelay {
public:
    /// The descriptor for the task to write to.
    Result<int> add(std::string label, int target);
    /// Call it once the tasks have started.
    void close_writing_ends() { writing_ends_.clear(); }
    [[nodiscard]] std::vector<int> descriptors() const;
    /// Copies some of what has been written, or at the end all of it, with unfinished lines.
    void pump(bool is_last);

private:
    struct Channel {
        Descriptor pipe;
        std::string label;
        int target = -1;
        std::string unfinished;
    };

    static bool pump_once(Channel& channel);

    std::vector<Channel> channels_;
    std::vector<Descriptor> writing_ends_;
};

/// Gives each of several tasks a copy of standard input.
class InputBroadcast {
public:
    /// The descriptor for a task to read.
    Result<int> add();
    /// Call it once the tasks have started. The copying goes on until the input ends, or this process does.
    void start();

private:
    std::vector<Descriptor> reading_ends_;
    std::vector<Descriptor> writing_ends_;
};

}  // namespace gresly
