#include "gresly/engine/job/gres_list.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/model/job_behaviours.hpp"
#include "gresly/model/slurm_values.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// Bounds the work on an endless list.
constexpr std::size_t most_gres_entries = 256;

struct GresEntry {
    std::string_view name;
    std::string_view type;
    std::int64_t count = 1;
};

/// The error is who refuses it.
using EntryOrFault = tl::expected<GresEntry, RefusedBy>;

/// "name[:type][:count]".
EntryOrFault read_colon_entry(std::string_view text, Release release) {
    const bool is_strict = release.has(behaviour::gres_spelt_with_colon);
    const auto fields = split(is_strict ? without_prefix(text, "gres:") : text, ':');
    if (fields.empty()) {
        return tl::unexpected(RefusedBy::controller);
    }
    if (fields.size() == 1) {
        return GresEntry{fields[0]};
    }
    const std::string_view last = fields.back();
    const auto count = parse_gres_count(without_prefix(without_prefix(last, " "), "+"));
    if (fields.size() > 3 || fields[1].empty() || (fields.size() == 3 && !count)) {
        return tl::unexpected(RefusedBy::command);
    }
    if (count) {
        return GresEntry{fields[0], fields.size() == 3 ? fields[1] : "", *count};
    }
    if (is_strict && is_digit(last.front())) {
        return tl::unexpected(RefusedBy::controller);
    }
    return GresEntry{fields[0], last};
}

/// "[gres/]name[:type][(:|=)count]".
EntryOrFault read_tres_entry(std::string_view text) {
    text = without_prefix(text, "gres/");
    if (parse_gres_count(text)) {
        return tl::unexpected(RefusedBy::controller);
    }
    const std::size_t first = text.find_first_of(":=");
    if (first == std::string_view::npos) {
        return GresEntry{text};
    }
    const std::size_t last = text.find_last_of(":=");
    const auto count = parse_gres_count(text.substr(last + 1));
    if (!count && (first != last || last + 1 == text.size())) {
        return tl::unexpected(RefusedBy::command);
    }
    // An empty type is one that no node has, not the lack of one.
    if (!count || last == first + 1) {
        return GresEntry{text.substr(0, first), text.substr(first + 1)};
    }
    return GresEntry{text.substr(0, first), first == last ? "" : text.substr(first + 1, last - first - 1), *count};
}

struct GresOption {
    Option option;
    std::int64_t GresRequest::* count;
};

/// Of two for one count, the later wins.
constexpr std::array gres_options{
    GresOption{Option::gpus, &GresRequest::per_job},
    GresOption{Option::gpus_per_node, &GresRequest::per_node},
    GresOption{Option::gres, &GresRequest::per_node},
    GresOption{Option::gpus_per_socket, &GresRequest::per_socket},
    GresOption{Option::tres_per_task, &GresRequest::per_task},
    GresOption{Option::gpus_per_task, &GresRequest::per_task},
};

class GresReader {
public:
    GresReader(const GresSupport& support, Release release) : support_(support), release_(release) {}

    Checked<> read(const GivenOption& given, std::int64_t GresRequest::* count) {
        const bool is_gres = given.option == Option::gres;
        if (is_gres && equal_ignoring_case(given.value.text, "none") && release_.has(behaviour::gres_none_on_jobs)) {
            return {};
        }
        auto items = split(given.value.text, ',');
        if (items.empty() && is_gres) {
            items.emplace_back();
        }
        for (const std::string_view item : items) {
            if (auto added = read_item(given, item, count); !added) {
                return added;
            }
        }
        return {};
    }

    std::vector<GresRequest> finish() && {
        std::erase_if(gres_, [](const GresRequest& gres) {
            return gres.per_job == 0 && gres.per_node == 0 && gres.per_socket == 0 && gres.per_task == 0;
        });
        return std::move(gres_);
    }

private:
    Checked<> read_item(const GivenOption& given, std::string_view item, std::int64_t GresRequest::* count) {
        const auto malformed = [&](RefusedBy by) {
            return refuse(
                {.reason = RefusalReason::malformed_gres, .by = by, .settings = {given}, .subject = std::string(item)});
        };
        if (item.empty() && !release_.has(behaviour::gres_spelt_with_colon)) {
            return {};
        }
        std::string text(item);
        if (given.option == Option::tres_per_task) {
            if (item.starts_with("cpu") || item.starts_with("license")) {
                return {};
            }
            if ((!item.starts_with("gres/") || !release_.has(behaviour::gres_spelt_as_tres)) &&
                !item.starts_with("gres:")) {
                return malformed(RefusedBy::controller);
            }
            text = item.substr(std::string_view("gres/").size());
        } else if (given.option != Option::gres) {
            text = "gpu:" + text;
        }
        const auto entry =
            release_.has(behaviour::gres_spelt_as_tres) ? read_tres_entry(text) : read_colon_entry(text, release_);
        if (!entry || gres_.size() >= most_gres_entries) {
            return malformed(entry ? RefusedBy::command : entry.error());
        }
        if (!is_configured(entry->name)) {
            return refuse({.reason = RefusalReason::unknown_gres_name,
                           .settings = {given},
                           .subject = std::string(entry->name),
                           .limit_at = support_.types.at()});
        }
        gres_request_for(*entry, given).*count = std::min(entry->count, unlimited);
        return {};
    }

    [[nodiscard]] bool is_configured(std::string_view name) const {
        return support_.types.is_unknown() || std::ranges::count(support_.types.or_empty(), name) > 0;
    }

    GresRequest& gres_request_for(const GresEntry& entry, const GivenOption& given) {
        const auto found = std::ranges::find_if(
            gres_, [&](const GresRequest& gres) { return gres.name == entry.name && gres.type == entry.type; });
        if (found != gres_.end()) {
            return *found;
        }
        return gres_.emplace_back(GresRequest{
            .name = std::string(entry.name), .type = std::string(entry.type), .option = given.option, .at = given.at});
    }

    const GresSupport& support_;
    Release release_;
    std::vector<GresRequest> gres_;
};

}  // namespace

Checked<std::vector<GresRequest>> read_gres(const Request& request, const GresSupport& support, Release release) {
    GresReader reader(support, release);
    for (const auto& [option, count] : gres_options) {
        if (const GivenOption* given = request.find(option)) {
            if (auto read = reader.read(*given, count); !read) {
                return refuse(std::move(read.error()));
            }
        }
    }
    return std::move(reader).finish();
}

bool lists_entry(const GivenOption* given, std::string_view name) {
    return given != nullptr && std::ranges::any_of(split(given->value.text, ','), [&](std::string_view item) {
               const std::string_view entry = without_gres_prefix(item);
               return entry.substr(0, entry.find_first_of(":=")) == name;
           });
}

Checked<> check_typing(const std::vector<GresRequest>& gres, const Request& request) {
    for (const GresRequest& untyped : gres) {
        const auto typed = std::ranges::find_if(
            gres, [&](const GresRequest& other) { return other.name == untyped.name && !other.type.empty(); });
        if (untyped.type.empty() && typed != gres.end()) {
            return refuse({.reason = RefusalReason::typed_and_untyped,
                           .settings = given_among(request, {untyped.option, typed->option}),
                           .subject = typed->type});
        }
    }
    return {};
}

}  // namespace gresly
