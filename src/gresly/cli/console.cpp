#include "gresly/cli/console.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/wording.hpp"

#include <unistd.h>

#include "gresly/base/redaction.hpp"
#include <cstdio>

namespace gresly {

Style output_style() {
    return {.colour = ::isatty(STDOUT_FILENO) == 1 && environment_variable("NO_COLOR").empty() &&
                      environment_variable("TERM") != "dumb"};
}

Result<int> print_result(std::string_view text, int status) {
    if (const auto written = write_all(STDOUT_FILENO, text); !written) {
        return fail("cannot write the output: {}", written.error().message);
    }
    return status;
}

void remark(std::string_view message) {
    std::fputs(fmt::format("gresly: {}\n", printable(without_secrets(message))).c_str(), stderr);
}

}  // namespace gresly
