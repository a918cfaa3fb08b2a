#include "gresly/evidence/unread_files.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/recognise.hpp"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace gresly {

namespace {

struct SiteFile {
    std::string_view name;
    Affects affects;
    std::string_view what;
};

constexpr auto site_files = std::to_array<SiteFile>({
    {"job_submit.lua", Affects::request, "job_submit.lua may change or refuse the job"},
    {"cli_filter.lua", Affects::options, "cli_filter.lua may change or refuse the job"},

    {"oci.conf", Affects::launch, "oci.conf may put the tasks into a container"},
});

/// The first SPANK plugin that is loaded, other than those that gresly models or that leave jobs and GPUs alone.
Span unknown_spank_plugin(SourceView conf) {
    static const Pattern plugin(R"(^\s*(?:required|optional)\s+(\S+))");
    static const Pattern known("pyxis|x11|auks|tmpdir|renice");
    for (const std::string_view line : split_lines(conf.text)) {
        if (const std::string_view name = plugin.group_in(line); !name.empty() && !known.occurs_in(name)) {
            return conf.span_of(name);
        }
    }
    return {};
}

/// A file's name says that it is a configuration, a script or a log. A host or a command has no such name.
bool may_be_evidence(std::string_view path) {
    const std::string_view name = base_name(path);
    return names_a_format(name) || name.ends_with(".txt") || !contains(name, ".");
}

}  // namespace

std::vector<Unchecked> unread_files(const Inputs& inputs) {
    std::vector<Unchecked> unread;
    for (const Skipped& skipped : inputs.skipped) {
        // Programs and data lie beside the evidence, and are none.
        const bool is_data = skipped.is_binary && !names_a_format(skipped.path);
        if (!is_data && may_be_evidence(skipped.path)) {
            unread.push_back(
                {.what = "it was not read: " + skipped.reason, .path = skipped.path, .is_needed_file = true});
        }
    }
    for (const Document& document : inputs.documents) {
        const std::string_view name = base_name(document.name);
        const SourceView view = inputs.view(document);
        const Span whole = Span::whole_file(document.source);
        if (document.kind == DocumentKind::template_file &&
            (contains(name, ".conf") || contains(view.text, "#SBATCH"))) {
            unread.push_back({.what = "it is a template; check the file that is made from it", .at = whole});
        } else if (const auto* file = std::ranges::find(site_files, name, &SiteFile::name);
                   file != site_files.end() && document.extent != Extent::absent) {
            unread.push_back({std::string(file->what), file->affects, whole});
        } else if (const Span plugin = contains(document.name, "plugstack.conf") ? unknown_spank_plugin(view) : Span();
                   plugin.has_source()) {
            unread.push_back({fmt::format("the SPANK plugin {} may change the job or its tasks",
                                          base_name(inputs.sources->text(plugin))),
                              Affects::options, plugin});
        }
    }
    return unread;
}

}  // namespace gresly
