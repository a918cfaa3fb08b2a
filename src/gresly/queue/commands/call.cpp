#include "gresly/queue/commands/call.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/wording.hpp"

#include <unistd.h>

#include <tuple>

namespace gresly {

void QueueCall::say(std::string_view message) const {
    print_error_text(fmt::format("{}: {}\n", words.front(), printable(message)));
}

Result<int> QueueCall::print_usage() const {
    return print_output(usage);
}

Result<int> QueueCall::print_version() const {
    // Clients read Slurm's version off this line.
    return queue.site().and_then([](const Site* site) {
        return print_output(fmt::format("slurm {}.0 (gresly's local queue)\n", site->release.name()));
    });
}

Result<> QueueCall::check_cluster(std::string_view name) const {
    return queue.site().and_then([&](const Site* site) -> Result<> {
        if (name != site->name && name != "all") {
            return fail("'{}' is an invalid entry for --clusters: this queue's cluster is '{}'", name, site->name);
        }
        return {};
    });
}

Result<int> print_output(std::string_view text, int status) {
    if (const Result<> written = write_all(STDOUT_FILENO, text); !written) {
        return fail("cannot write the output: {}", written.error().message);
    }
    return status;
}

void print_error_text(std::string_view text) {
    std::ignore = write_all(STDERR_FILENO, text);
}

}  // namespace gresly
