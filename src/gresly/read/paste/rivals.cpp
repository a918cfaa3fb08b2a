#include "gresly/read/paste/rivals.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/paste/failing_job.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>

namespace gresly {
namespace {

/// Each line of a file by what it defines: a key, a node, a partition or a device.
using Definitions = std::map<std::string, std::string>;

Definitions definitions_of(const Part& part) {
    static const Pattern subject(R"(^(nodename=\S+(?: name=\w+)?|partitionname=\S+|name=\w+|[^=]*))");
    Definitions definitions;
    for (const WholeLine& line : part.lines) {
        std::string text;
        const std::string written = to_lower(text_of(line));
        for (const std::string_view word : split_words(written)) {
            text += (text.empty() ? "" : " ") + std::string(word);
        }
        if (!text.empty() && !text.starts_with('#')) {
            definitions[std::string(subject.group_in(text))] += text;
        }
    }
    return definitions;
}

enum class Relation : std::uint8_t { repeats, extends, contradicts };

Relation relation_of(const Definitions& later, const Definitions& earlier) {
    Relation relation = Relation::repeats;
    for (const auto& [subject, line] : later) {
        const auto known = earlier.find(subject);
        if (known == earlier.end()) {
            relation = Relation::extends;
        } else if (known->second != line) {
            return Relation::contradicts;
        }
    }
    return relation;
}

bool names_other_cluster(const Definitions& later, const Definitions& earlier) {
    return std::ranges::any_of(std::array{"clustername", "slurmctldhost", "controlmachine"}, [&](const char* key) {
        return later.contains(key) && earlier.contains(key) && later.at(key) != earlier.at(key);
    });
}

bool is_offered(const Part& part) {
    static const Pattern offer(
        R"((?i)^try\b|\b(?:you (?:need|should|could|might|want|have to)|for comparison|for reference|)"
        R"(for us|ours|mine|here we|(?:an)?other (?:cluster|site|system)|for example|should (?:be|look))\b)");
    return offer.occurs_in(part.lead_in) || claim_of(part.lead_in) == Claim::works;
}

/// "on the login node" and "on the portal" name two hosts, though not by their names.
std::string place_of(const Part& part) {
    static const Pattern place(R"((?i)\b(?:on|from) (?:the|our|my) ((?:open )?[\w-]+))");
    return replace_all(to_lower(place.group_in(part.lead_in)), " ", "-");
}

class Separator {
public:
    explicit Separator(std::vector<Part>& parts) : parts_(parts) {}

    /// The question is the most deeply quoted message that shows anything.
    void separate_replies() {
        std::map<int, std::vector<Part*>, std::greater<>> messages;
        for (Part& part : parts_) {
            messages[part.quote_depth].push_back(&part);
        }
        std::map<DocumentKind, Definitions> asked;
        for (const auto& [depth, message] : messages) {
            const auto is_foreign = [&](const Part* part) {
                return !asked.empty() && is_of_other_cluster(*part, asked);
            };
            const int scene = std::ranges::any_of(message, is_foreign) ? ++last_scene_ : 0;
            for (Part* part : message) {
                part->document.scene = scene;
                if (scene == 0 && !part->is(DocumentKind::prose)) {
                    asked[part->document.kind].merge(part->is_config() || is_job(*part) ? definitions_of(*part)
                                                                                        : Definitions());
                }
            }
        }
    }

    void separate_configs() {
        std::map<std::tuple<int, DocumentKind, std::string>, std::pair<Part*, Definitions>> firsts;
        for (Part& part : parts_) {
            const Document& document = part.document;
            const bool is_included = !document.name.empty() && base_name(document.name) != name_of(document.kind);
            if (!part.is_config() || is_included || document.extent == Extent::absent) {
                continue;
            }
            Definitions own = definitions_of(part);
            const auto [entry, is_first] =
                firsts.try_emplace({document.scene, document.kind, document.host}, &part, own);
            if (!is_first) {
                weigh(entry->second.first, entry->second.second, part, std::move(own));
            }
        }
        std::erase_if(parts_, [](const Part& part) { return part.lines.empty(); });
    }

    /// Of several scripts, those that are said to work are not the question.
    void separate_scripts() {
        const auto is_script = [](const Part& part) {
            return (is_job(part) && part.is(DocumentKind::script)) || part.is(DocumentKind::front_end);
        };
        const auto is_asked_about = [&](const Part& part) { return is_script(part) && !is_offered(part); };
        if (std::ranges::none_of(parts_, is_asked_about)) {
            return;
        }
        for (Part& part : parts_) {
            part.document.scene = is_script(part) && is_offered(part) ? ++last_scene_ : part.document.scene;
        }
    }

private:
    static bool is_of_other_cluster(const Part& part, const std::map<DocumentKind, Definitions>& asked) {
        if (part.is(DocumentKind::prose)) {
            return false;
        }
        const auto same_kind = asked.find(part.document.kind);
        if (!part.is_config() || same_kind == asked.end()) {
            return is_offered(part);
        }
        return relation_of(definitions_of(part), same_kind->second) != Relation::repeats &&
               (is_offered(part) || contains(part.text(), "Name=") ||
                relation_of(definitions_of(part), same_kind->second) == Relation::contradicts);
    }

    void weigh(Part*& first, Definitions& known, Part& later, Definitions own) {
        const Relation relation = relation_of(own, known);
        const bool are_both_whole = first->document.extent == Extent::whole && later.document.extent == Extent::whole;
        if (first->is_printed && later.is_printed && later.document.extent == Extent::whole && !is_offered(later) &&
            !names_other_cluster(own, known)) {
            // A transcript shows a file before and after a change; whoever reads the documents takes the last.
            return;
        }
        if (!place_of(*first).empty() && !place_of(later).empty() && place_of(*first) != place_of(later)) {
            first->document.host = place_of(*first);
            later.document.host = place_of(later);
        } else if (relation == Relation::repeats && !is_offered(*first)) {
            later.lines.clear();
        } else if (is_offered(*first) && !is_offered(later)) {
            first->document.scene = ++last_scene_;
            first = &later;
            known = std::move(own);
        } else if (relation == Relation::contradicts || are_both_whole || is_offered(later)) {
            later.document.scene = ++last_scene_;
        } else {
            join(*first, later, known);
            known.merge(own);
        }
    }

    static void join(Part& first, Part& later, const Definitions& known) {
        if (later.document.extent == Extent::whole) {
            first.lines = std::move(later.lines);
            first.document = later.document;
        } else if (first.document.extent != Extent::whole) {
            for (WholeLine& line : later.lines) {
                if (relation_of(definitions_of({.lines = {line}}), known) != Relation::repeats) {
                    first.lines.push_back(std::move(line));
                }
            }
        }
        later.lines.clear();
    }

    std::vector<Part>& parts_;
    int last_scene_ = 0;
};

}  // namespace

void separate_rivals(std::vector<Part>& parts) {
    Separator separator(parts);
    separator.separate_replies();
    separator.separate_configs();
    separator.separate_scripts();
}

}  // namespace gresly
