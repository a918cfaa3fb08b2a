#include "gresly/base/json_tree.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

namespace gresly {
namespace {

Gpu& amd_gpu(std::map<int, Gpu>& gpus, int index, Span at) {
    return gpus.try_emplace(index, Gpu{.vendor = Vendor::amd, .at = at}).first->second;
}

/// The text and the JSON have the same keys.
void set_rocm_property(Gpu& gpu, std::string_view key, std::string_view value) {
    const std::string name = to_lower(key);
    const auto mebibytes = [value]() -> std::optional<std::int64_t> {
        const auto bytes = parse_integer<std::int64_t>(value);
        return bytes ? std::optional(*bytes / (std::int64_t{1} << 20U)) : std::nullopt;
    };
    if ((name == "card series" || name == "device name") && !value.starts_with("0x")) {
        set_field(gpu, GpuField::name, value);
    } else if (name == "pci bus") {
        set_field(gpu, GpuField::pci_address, value);
    } else if (name == "gpu use (%)") {
        set_field(gpu, GpuField::percent_busy, value);
    } else if (name == "(topology) numa node") {
        gpu.numa_node = leading_number(value);
    } else if (name == "vram total memory (b)") {
        gpu.memory_mb = mebibytes();
    } else if (name == "vram total used memory (b)") {
        gpu.used_memory_mb = mebibytes();
    }
}

/// A row of the concise tables, whose columns differ from release to release.
Gpu* read_rocm_row(std::map<int, Gpu>& gpus, const ListingText& text, std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    const std::optional<int> index = words.size() > 3 ? parse_integer(words.front()) : std::nullopt;
    if (!index || *index < 0) {
        return nullptr;
    }
    Gpu& gpu = amd_gpu(gpus, *index, text.span_of(trim(line)));
    for (const std::string_view word : words) {
        if (std::string address = normal_pci_address(word); !address.empty()) {
            gpu.pci_address = std::move(address);
        }
    }
    if (words.back().ends_with('%')) {
        set_field(gpu, GpuField::percent_busy, words.back());
    }
    return &gpu;
}

}  // namespace

std::optional<Listing> read_rocm_smi(const ListingText& text) {
    static const LazyRE2 property = {R"(\s*GPU\[(\d{1,4})\]\s*:(.*))", RE2::Latin1};
    constexpr std::size_t name_width = 20;
    std::map<int, Gpu> gpus;
    bool in_table = false;
    Gpu* above = nullptr;
    for (const std::string_view line : text.lines) {
        int index = 0;
        if (re2::StringPiece rest; RE2::FullMatch(line, *property, &index, &rest)) {
            const auto [key, value] = split_at_colon(rest);
            set_rocm_property(amd_gpu(gpus, index, text.span_of(trim(line))), key, value);
        } else if (trim(line).starts_with("==")) {
            const bool is_rule = trim(line).find_first_not_of('=') == std::string_view::npos;
            in_table = contains(line, "Concise") || (in_table && is_rule);
            above = nullptr;
        } else if (in_table) {
            Gpu* const row = read_rocm_row(gpus, text, line);
            if (row == nullptr && above != nullptr && above->name.empty() && line.starts_with(' ')) {
                above->name = trim(line);
                above->name_is_cut = above->name.size() >= name_width - 1;
            }
            above = row;
        }
    }
    return listing_of(gpus);
}

std::optional<Listing> read_rocm_json(SourceView source) {
    const Result<JsonNode> root = parse_json_tree(source);
    if (!root) {
        return std::nullopt;
    }
    std::map<int, Gpu> gpus;
    for (const JsonNode& card : root->children) {
        const std::optional<int> index =
            card.key.starts_with("card") ? leading_number(card.key.substr(4)) : std::nullopt;
        for (const JsonNode& member : index ? std::span(card.children) : std::span<const JsonNode>()) {
            set_rocm_property(amd_gpu(gpus, *index, card.at.before()), member.key, member.text);
        }
    }
    return listing_of(gpus);
}

}  // namespace gresly
