#include "gresly/read/programs/settings.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <map>

namespace gresly {
namespace {

/// The values of the `key: value` lines, at any depth, without quotes and comments.
std::map<std::string_view, std::string_view> scalars_in(std::string_view text) {
    std::map<std::string_view, std::string_view> result;
    for (const std::string_view line : split_lines(text)) {
        if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
            std::string_view value = trim(line.substr(0, std::max(line.find('#'), colon + 1)).substr(colon + 1));
            if (value.size() >= 2 && (value.front() == '"' || value.front() == '\'')) {
                value = value.substr(1, value.size() - 2);
            }
            result[trim(line.substr(0, colon))] = value;
        }
    }
    return result;
}

}  // namespace

std::optional<AccelerateSettings> read_accelerate_settings(SourceView source) {
    if (!contains(source.text, "distributed_type")) {
        return std::nullopt;
    }
    std::map<std::string_view, std::string_view> scalars = scalars_in(source.text);
    if (!scalars.contains("distributed_type") || scalars["distributed_type"].ends_with(',')) {
        return std::nullopt;
    }
    const auto number = [&](std::string_view key, const Fact<int>& fallback) {
        const std::optional<int> value = parse_integer(scalars[key]);
        return value ? Fact<int>::known(*value, source.span_of(scalars[key])) : fallback;
    };
    const auto word = [&](std::string_view key, const Fact<std::string>& fallback) {
        const std::string_view value = scalars[key];
        return value.empty() || value == "null" ? fallback
                                                : Fact<std::string>::known(std::string(value), source.span_of(value));
    };
    return AccelerateSettings{.processes = number("num_processes", {}),
                              .machines = number("num_machines", Fact<int>::assumed(1)),
                              .machine_rank = number("machine_rank", Fact<int>::assumed(0)),
                              .backend = word("rdzv_backend", Fact<std::string>::assumed("static")),
                              .address = word("main_process_ip", {}),
                              .distribution = std::string(scalars["distributed_type"]),
                              .remote_launcher = std::string(scalars["deepspeed_multinode_launcher"]),
                              .gpu_ids = word("gpu_ids", {})};
}

std::optional<ContainerRecipe> read_container_recipe(SourceView source) {
    std::optional<ContainerRecipe> result;
    for (const std::string_view line : split_lines(source.text)) {
        const std::vector<std::string_view> words = split_words(line);
        if (words.size() < 2 || words[0].starts_with('#')) {
            continue;
        }
        if (words[0] == "FROM" || words[0] == "From:") {
            const std::string_view image = words[words[1].starts_with("--") && words.size() > 2 ? 2 : 1];
            result = ContainerRecipe{.base = {std::string(image), source.span_of(image)}};
        } else if (result) {
            result->sets_visible_devices |= contains(line, "NVIDIA_VISIBLE_DEVICES");
            result->sets_capabilities |= contains(line, "NVIDIA_DRIVER_CAPABILITIES");
        }
    }
    return result;
}

}  // namespace gresly
