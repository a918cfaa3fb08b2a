#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

/// Outside comments. A directive is none.
Span find_written(const Context& context, std::initializer_list<DocumentKind> kinds, std::string_view expression) {
    return find_in_documents(context.inputs, kinds,
                             Pattern(fmt::format(R"((?im)^(?:#SBATCH)?(?:[^#\n]*?[ \t"'])??({}))", expression)));
}

/// An expression for the options that a message names, also by the variables that srun inherits them from.
/// Empty if it names none.
std::string options_named_in(std::string_view message) {
    static const Pattern name(R"((?:--|SLURM_)([\w-]+))");
    std::vector<std::string> names;
    for (const std::string_view word : split_words(message)) {
        const std::string option = replace_all(to_lower(name.group_in(word)), "_", "-");
        if (!option.empty()) {
            names.push_back(option == "mem-per-node" ? "mem" : option);
        }
    }
    return names.empty() ? "" : fmt::format(R"(--(?:{})[= ]\S+)", join(names, "|"));
}

}  // namespace

Span setting_named_by(const Context& context, const Symptom& symptom) {
    using enum DocumentKind;
    const std::string subject = RE2::QuoteMeta(symptom.subject);
    const std::string_view message = context.sources.text(symptom.at);
    switch (symptom.kind) {
    case SymptomKind::detection_unavailable: return find_written(context, {gres_conf}, R"(AutoDetect=[nro][^f\s]\w*)");
    case SymptomKind::device_file_missing:
        return subject.empty() ? Span() : find_written(context, {gres_conf}, "File=" + subject + R"(\b)");
    case SymptomKind::option_removed:
        return subject.empty() ? Span()
                               : find_written(context, {slurm_conf, cgroup_conf, gres_conf},
                                              fmt::format(R"({0}=\S*|\w+={0})", subject));
    case SymptomKind::shared_gres_invalid:
        return find_written(context, {gres_conf}, contains_ignoring_case(message, "mps") ? "Name=mps" : "Name=shard");
    case SymptomKind::typed_and_untyped:
        return find_written(context, {script, command, front_end}, R"(--(?:gres|gpus[\w-]*)[= ][^\s"']+)");
    case SymptomKind::options_conflict:
    case SymptomKind::inconsistent_request:
    case SymptomKind::task_count_mismatch: {
        const std::string options = options_named_in(message);
        return options.empty() ? Span() : find_written(context, {script, command, front_end}, options);
    }
    default: return {};
    }
}

}  // namespace gresly
