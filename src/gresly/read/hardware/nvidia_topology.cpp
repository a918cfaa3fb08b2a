#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <numeric>

namespace gresly {
namespace {

using TopologyCells = std::vector<std::string_view>;

/// The words after the matrix are CPU Affinity, NUMA Affinity and GPU NUMA ID, as far as the driver has them.
/// Inside a job the first can be empty, which only their number shows.
bool read_affinity(Gpu& gpu, std::span<const std::string_view> rest, std::size_t columns) {
    const bool has_cpus =
        !rest.empty() && (rest.size() >= columns || rest.front().find_first_of("-,") != std::string_view::npos);
    if (has_cpus) {
        gpu.cpus = parse_indexes(rest.front());
        rest = rest.subspan(1);
    }
    if (!rest.empty()) {
        gpu.numa_node = parse_integer(rest.front());
    }
    return has_cpus || columns == 0;
}

bool is_link_cell(std::string_view word) {
    static const LazyRE2 link = {R"(X|SYS|SOC|NODE|PHB|PXB|PIX|C2C|NV\d{1,3})"};
    return RE2::FullMatch(word, *link);
}

void keep_direct_links(std::vector<int>& links, std::size_t gpus) {
    // The further columns are network cards.
    links.resize(gpus);
    // More links than a card has lead through NVSwitches, and Slurm counts only those that end at a GPU.
    constexpr int most_direct_links = 18;
    if (std::accumulate(links.begin(), links.end(), 0) > most_direct_links) {
        std::ranges::fill(links, 0);
    }
}

}  // namespace

std::optional<Listing> read_nvidia_topology(const ListingText& text) {
    std::map<int, Gpu> gpus;
    std::size_t affinity_columns = 0;
    bool is_clipped = false;
    for (const std::string_view line : text.lines) {
        const TopologyCells words = contains(line, "GPU") ? split_words(line) : TopologyCells();
        const auto index =
            words.size() > 1 && words[0].starts_with("GPU") ? parse_integer(words[0].substr(3)) : std::nullopt;
        if (contains(line, "CPU Affinity")) {
            affinity_columns = 1 + (contains(line, "NUMA Affinity") ? 1 : 0) + (contains(line, "GPU NUMA ID") ? 1 : 0);
        } else if (index >= 0 && gpus.size() <= most_listed_gpus && is_link_cell(words[1])) {
            const auto end_of_matrix = std::find_if_not(words.begin() + 1, words.end(), is_link_cell);
            Gpu gpu{.nvlinks = std::vector<int>(), .at = text.span_of(trim(line))};
            for (const std::string_view cell : std::span(words.begin() + 1, end_of_matrix)) {
                gpu.nvlinks->push_back(parse_integer(without_prefix(cell, "NV")).value_or(0));
            }
            is_clipped |= !read_affinity(gpu, std::span(end_of_matrix, words.end()), affinity_columns);
            gpus[*index] = std::move(gpu);
        }
    }
    if (gpus.size() > most_listed_gpus) {
        return std::nullopt;
    }
    for (auto& [index, gpu] : gpus) {
        keep_direct_links(*gpu.nvlinks, gpus.size());
        gpu.cpus = is_clipped ? std::nullopt : gpu.cpus;
    }
    std::optional<Listing> listing = listing_of(gpus);
    if (listing && is_clipped) {
        listing->coverage = Coverage::job;
    }
    return listing;
}

}  // namespace gresly
