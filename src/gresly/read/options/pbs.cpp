#include "gresly/read/options/pbs.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/options/request.hpp"

#include <array>
#include <utility>

namespace gresly {
namespace {

using PbsName = std::pair<std::string_view, std::string_view>;

constexpr auto pbs_letters = std::to_array<PbsName>({
    {"-A", "account"},
    {"-N", "job-name"},
    {"-e", "error"},
    {"-o", "output"},
    {"-q", "partition"},
    {"-t", "array"},
});

constexpr auto pbs_resources = std::to_array<PbsName>({
    {"mem", "mem"},
    {"mpiprocs", "ntasks-per-node"},
    {"ncpus", "mincpus"},
    {"nodes", "nodes"},
    {"ppn", "ntasks-per-node"},
    {"select", "nodes"},
    {"walltime", "time"},
});

void set_from_pbs(std::string_view name, std::string value, Span at, Request& request) {
    GivenOption given = make_option(name, std::move(value), at);
    given.origin = Origin::directive;
    request.set(std::move(given));
}

void read_pbs_resource(std::string_view resource, Span at, Request& request) {
    const std::string_view key = resource.substr(0, resource.find('='));
    const std::string value(without_prefix(resource.substr(key.size()), "="));
    if (key == "gpus") {
        set_from_pbs("gres", "gpu:" + value, at, request);
    }
    for (const auto& [pbs, slurm] : pbs_resources) {
        // "nodes=" may name hosts instead, which is not followed.
        if (key == pbs && !value.empty() && is_digit(value.front())) {
            set_from_pbs(slurm, value, at, request);
        }
    }
}

void read_pbs_resources(const Argument& list, Request& request) {
    for (const std::string_view item : split(list.text, ',')) {
        for (const std::string_view resource : item.starts_with("walltime") ? std::vector{item} : split(item, ':')) {
            read_pbs_resource(resource, list.at, request);
        }
    }
}

}  // namespace

void read_pbs_words(std::span<const Argument> words, Request& request) {
    for (std::size_t index = 0; index + 1 < words.size(); ++index) {
        const Argument& value = words[index + 1];
        if (words[index].text == "-l") {
            read_pbs_resources(value, request);
        }
        for (const auto& [letter, slurm] : pbs_letters) {
            if (words[index].text == letter) {
                set_from_pbs(slurm, value.text, value.at, request);
            }
        }
    }
}

}  // namespace gresly
