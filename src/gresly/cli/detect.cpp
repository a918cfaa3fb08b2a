#include "gresly/host/detect.hpp"

#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/report/detect.hpp"

namespace gresly {

Result<int> run_detect(const DetectArguments& arguments) {
    const Detection detection =
        detect_machine({.root = arguments.root, .timeout = std::chrono::seconds(arguments.timeout_seconds)});
    if (arguments.format == Format::json) {
        return print_result(detection_as_json(detection), exit_clean);
    }
    if (arguments.format == Format::conf) {
        return print_result(detection_as_conf(detection, arguments.release), exit_clean);
    }
    return print_result(detection_as_text(detection), exit_clean);
}

}  // namespace gresly
