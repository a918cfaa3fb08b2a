#pragma once

#include "gresly/model/inputs.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

struct ProbedFile {
    /// Its path below the host's folder.
    std::string name;
    /// Its path on the host, or the command that printed it.
    std::string origin;
    std::string text;
    Extent extent = Extent::whole;
};

/// What `probe_script` printed on one host, read line by line. A file that was cut off is not kept.
class ProbeReply {
public:
    void read_line(std::string_view line);

    /// The script ran there.
    [[nodiscard]] bool has_begun() const { return has_begun_; }
    [[nodiscard]] bool is_complete() const { return is_complete_; }
    /// The command that it was last running, if any.
    [[nodiscard]] const std::string& last_command() const { return last_command_; }

    std::vector<ProbedFile> files;
    std::vector<Skipped> unread;

private:
    void read_mark(std::string_view mark, std::string_view subject, std::string_view detail);

    bool has_begun_ = false;
    bool is_complete_ = false;
    std::size_t bytes_ = 0;
    std::string last_command_;
    std::optional<ProbedFile> open_;
};

}  // namespace gresly
