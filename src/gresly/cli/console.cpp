#include "gresly/cli/console.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/wording.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace gresly {

Style output_style() {
    const auto variable = [](const char* name) {
        const char* const value = std::getenv(name);
        return std::string_view(value == nullptr ? "" : value);
    };
    return {.colour = ::isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

Result<int> print_result(std::string_view text, int status) {
    if (const auto written = write_all(STDOUT_FILENO, text); !written) {
        return fail("cannot write the output: {}", written.error().message);
    }
    return status;
}

void remark(std::string_view message) {
    std::fputs(fmt::format("gresly: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace gresly
