#include "gresly/engine/job/binding_words.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <charconv>

namespace gresly {
namespace {

constexpr int mask_bits = 64;

std::optional<Indexes> read_binding_set(std::string_view text, bool is_mask) {
    const std::string_view digits = without_prefix(without_prefix(text, "0x"), "0X");
    std::uint64_t number = 0;
    const char* const last = std::to_address(digits.end());
    const auto [end, error] =
        std::from_chars(std::to_address(digits.begin()), last, number, is_mask || digits != text ? 16 : 10);
    if (error != std::errc() || end != last) {
        return std::nullopt;
    }
    if (!is_mask) {
        return Indexes{static_cast<int>(std::min<std::uint64_t>(number, limits::index))};
    }
    Indexes set;
    for (int bit = 0; bit < mask_bits; ++bit) {
        if (((number >> static_cast<unsigned>(bit)) & 1U) != 0) {
            set.push_back(bit);
        }
    }
    return set;
}

/// "0*2,1" stands for "0,0,1".
std::optional<GpuBinding> read_binding_list(std::string_view list, bool is_mask) {
    GpuBinding binding{.kind = list.empty() ? GpuBinding::Kind::none : GpuBinding::Kind::listed};
    for (const std::string_view item : split(list, ',')) {
        const std::size_t star = item.find('*');
        const auto set = read_binding_set(item.substr(0, star), is_mask);
        const auto repeats = star == std::string_view::npos ? std::optional(1) : parse_integer(item.substr(star + 1));
        if (!set || !repeats || *repeats < 1) {
            return std::nullopt;
        }
        // No node has more tasks than this.
        const std::size_t room = limits::index - binding.sets.size();
        binding.sets.insert(binding.sets.end(), std::min(room, static_cast<std::size_t>(*repeats)), *set);
    }
    return binding;
}

std::optional<GpuBinding> read_counted_binding(GpuBinding::Kind kind, std::string_view number) {
    const auto count = parse_integer(number);
    if (!count || *count < 0) {
        return std::nullopt;
    }
    return GpuBinding{.kind = kind, .count = std::max(*count, 1)};
}

}  // namespace

std::optional<GpuBinding> read_gpu_binding(std::string_view text, Release release) {
    using Kind = GpuBinding::Kind;
    text = without_prefix(text, "verbose,");
    const std::string word = to_lower(text.substr(0, text.find(':')));
    const std::string_view rest = without_prefix(text.substr(word.size()), ":");
    const bool is_lax = release.has(word == "none" ? behaviour::odd_binding_unsets_variables
                                                   : behaviour::unknown_binding_is_let_through);
    const bool has_newer_words = release.has(behaviour::binding_none_and_per_task);
    if (word == "closest") {
        return GpuBinding{.kind = Kind::closest};
    }
    if (word == "map_gpu" || word == "mask_gpu") {
        return read_binding_list(rest, word == "mask_gpu");
    }
    if (word == "single") {
        return read_counted_binding(Kind::single, rest);
    }
    if (word == "per_task" && has_newer_words) {
        return read_counted_binding(Kind::per_task, rest);
    }
    if (is_lax) {
        return GpuBinding{.kind = Kind::unusable};
    }
    return word == "none" && has_newer_words ? std::optional(GpuBinding{.kind = Kind::none}) : std::nullopt;
}

std::string_view gpu_part_of_tres_binding(std::string_view text) {
    for (const std::string_view item : split(text, '+')) {
        for (const std::string_view name : {"gres/gpu:", "gres/shard:", "gpu:"}) {
            if (item.starts_with(name)) {
                return item.substr(name.size());
            }
        }
    }
    return {};
}

}  // namespace gresly
