#include "gresly/read/logs/gres_dump.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/log_line.hpp"

namespace gresly {
namespace {

constexpr std::string_view dump_heading = ": state for ";

}  // namespace

bool GresDump::has_line(std::string_view message) {
    return contains(message, dump_heading) || contains(message, "gres_cnt found:");
}

std::optional<GresDump::GpuCounts> GresDump::read(std::string_view message) {
    if (contains(message, dump_heading)) {
        node_ = node_named_in(message);
        is_of_gpus_ = contains(message, "gres/gpu:");
        return std::nullopt;
    }
    static const Pattern counts(R"(gres_cnt found:(\d+) configured:(\d+))");
    const Groups groups = counts.find(message).value_or(Groups{});
    const std::optional<int> found = parse_integer(groups[1]);
    const std::optional<int> configured = parse_integer(groups[2]);
    if (!is_of_gpus_ || !found || !configured) {
        return std::nullopt;
    }
    return GpuCounts{node_, *found, *configured};
}

}  // namespace gresly
