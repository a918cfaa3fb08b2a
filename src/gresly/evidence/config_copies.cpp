#include "gresly/evidence/config_copies.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace gresly {
namespace {

std::string_view usual_name_of(DocumentKind kind) {
    return is_config_kind(kind) ? name_of(kind) : "";
}

std::string_view file_name_of(const Document& document) {
    constexpr std::string_view marker = ".absent";
    std::string_view name = document.name;
    if (document.extent == Extent::absent && name.ends_with(marker)) {
        name.remove_suffix(marker.size());
    }
    return name;
}

Presence presence_of(Extent extent) {
    if (extent == Extent::absent) {
        return Presence::absent;
    }
    return extent == Extent::whole ? Presence::whole : Presence::partial;
}

bool has_usual_name(const Document& document, DocumentKind kind) {
    return base_name(file_name_of(document)) == usual_name_of(kind);
}

/// How many components two paths have in common at their ends.
std::ptrdiff_t shared_tail(std::string_view left, std::string_view right) {
    const std::vector<std::string_view> lefts = split(left, '/');
    const std::vector<std::string_view> rights = split(right, '/');
    return std::mismatch(lefts.rbegin(), lefts.rend(), rights.rbegin(), rights.rend()).first - lefts.rbegin();
}

/// A marker of absence stands only for a path that ends in its whole name. A main file stands only for its own
/// name, since /opt/site/gres.conf is not the gres.conf that includes it.
bool may_stand_for(const Document& document, std::string_view path) {
    const std::string_view name = file_name_of(document);
    if (has_usual_name(document, document.kind) && !contains(name, "/")) {
        return without_prefix(path, "/etc/slurm/") == name;
    }
    const auto needed = document.extent == Extent::absent ? std::ranges::count(name, '/') + 1 : 1;
    return shared_tail(name, path) >= needed;
}

/// Higher is likelier to be the file that Slurm reads.
std::tuple<bool, bool, std::ptrdiff_t> standing_of(const Document& document, DocumentKind kind) {
    return {has_usual_name(document, kind), document.extent != Extent::excerpt,
            -std::ranges::count(document.name, '/')};
}

}  // namespace

ConfigCopies::ConfigCopies(const Inputs& inputs) {
    std::map<std::tuple<std::string_view, Extent, bool, std::string_view>, SourceId> first_with_text;
    std::set<std::string, std::less<>> included_names;
    std::vector<const Document*> documents;
    for (const Document& document : inputs.documents) {
        const bool may_be_included = document.kind == DocumentKind::unrecognised && !document.name.empty();
        if (may_be_included || is_config_kind(document.kind)) {
            documents.push_back(&document);
        }
    }
    // The copies at the top are the ones to point at.
    std::ranges::sort(documents, {}, [](const Document* each) { return std::pair(!each->host.empty(), each); });
    for (const Document* const document : documents) {
        const auto [first, is_new] = first_with_text.emplace(
            std::tuple(file_name_of(*document), document->extent, document->pasted, inputs.view(*document).text),
            document->source);
        const SourceView view(*inputs.sources, first->second);
        if (is_new) {
            for (const Located<std::string>& target : include_targets(view)) {
                included_names.emplace(base_name(target.value));
            }
        }
        by_host_[document->host].push_back({document, {view, presence_of(document->extent), document->pasted}});
    }
    for (auto& [host, copies] : by_host_) {
        for (Copy& copy : copies) {
            const Document& document = *copy.document;
            copy.is_included = included_names.contains(base_name(file_name_of(document))) &&
                               document.name != usual_name_of(document.kind);
        }
    }
}

std::vector<std::string> ConfigCopies::hosts() const {
    std::vector<std::string> names;
    for (const auto& [host, copies] : by_host_) {
        const auto is_config = [](const Copy& copy) {
            return copy.is_included || copy.document->kind != DocumentKind::unrecognised ||
                   copy.document->extent == Extent::absent;
        };
        if (!host.empty() && std::ranges::any_of(copies, is_config)) {
            names.push_back(host);
        }
    }
    return names;
}

std::vector<ConfigText> ConfigCopies::own_file(std::string_view host, DocumentKind kind) const {
    std::vector<const Copy*> candidates;
    for (const Copy& copy : copies_of(host)) {
        const Document& document = *copy.document;
        const bool is_of_kind =
            document.extent == Extent::absent ? has_usual_name(document, kind) : document.kind == kind;
        if (is_of_kind && (!copy.is_included || has_usual_name(document, kind))) {
            candidates.push_back(&copy);
        }
    }
    if (candidates.empty()) {
        return {};
    }
    // Of equals the last, since a transcript shows the file before and after a change.
    const Copy& best =
        **std::max_element(candidates.rbegin(), candidates.rend(), [&](const Copy* left, const Copy* right) {
            return standing_of(*left->document, kind) < standing_of(*right->document, kind);
        });
    const bool is_main_file = best.document->extent != Extent::excerpt && has_usual_name(*best.document, kind);
    if (is_main_file || kind != DocumentKind::slurm_conf) {
        return {best.text};
    }
    const auto names_controller = [](const Copy& copy) {
        return !read_slurm_conf({.parts = {copy.text}}).controller.empty();
    };
    std::vector<ConfigText> pieces;
    for (const Copy* const piece : candidates) {
        if (piece->document->extent == Extent::whole && names_controller(*piece)) {
            return {piece->text};
        }
        pieces.push_back(piece->text);
    }
    return pieces;
}

ConfigText ConfigCopies::find_include(std::string_view host, std::string_view path) const {
    for (const std::string_view holder : {host, std::string_view()}) {
        const Copy* best = nullptr;
        for (const Copy& copy : copies_of(holder)) {
            const std::string_view name = file_name_of(*copy.document);
            if (base_name(name) == base_name(path) && may_stand_for(*copy.document, path) &&
                (best == nullptr || shared_tail(name, path) > shared_tail(best->document->name, path))) {
                best = &copy;
            }
        }
        if (best != nullptr) {
            return best->text;
        }
    }
    return {.presence = Presence::unknown};
}

std::vector<SourceId> ConfigCopies::own_includes(std::string_view host) const {
    std::vector<SourceId> sources;
    for (const Copy& copy : copies_of(host)) {
        if (copy.is_included && copy.text.source.id != find_include("", copy.document->name).source.id) {
            sources.push_back(copy.text.source.id);
        }
    }
    return sources;
}

std::map<SourceId, std::map<std::string, SourceId, std::less<>>> ConfigCopies::twins() const {
    std::map<SourceId, std::map<std::string, SourceId, std::less<>>> result;
    for (const auto& [host, copies] : by_host_) {
        for (const Copy& copy : copies) {
            if (copy.text.source.id != copy.document->source) {
                result[copy.text.source.id][host] = copy.document->source;
            }
        }
    }
    return result;
}

const std::vector<ConfigCopies::Copy>& ConfigCopies::copies_of(std::string_view host) const {
    static const std::vector<Copy> none;
    const auto found = by_host_.find(host);
    return found == by_host_.end() ? none : found->second;
}

}  // namespace gresly
