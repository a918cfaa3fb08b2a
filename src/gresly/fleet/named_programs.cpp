#include "gresly/fleet/named_programs.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <re2/re2.h>

#include <filesystem>
#include <set>

namespace gresly {
namespace {

void add_programs_in(Inputs& inputs, std::string_view text, const std::filesystem::path& folder,
                     std::set<std::string>& tried) {
    constexpr std::size_t most_files = 32;
    static const LazyRE2 file_name = {R"(([\w./+-]+\.(?:py|sh|bash))\b)", RE2::Latin1};
    re2::StringPiece rest(text.data(), text.size());
    for (std::string name; tried.size() < most_files && RE2::FindAndConsume(&rest, *file_name, &name);) {
        const std::string path = folder / name;
        auto content = tried.insert(path).second ? read_file(path) : fail("it was read before");
        if (!content) {
            continue;
        }
        const bool is_python = path.ends_with(".py");
        const SourceId source = inputs.sources->add(path, std::move(*content));
        inputs.documents.push_back({.source = source,
                                    .kind = is_python ? DocumentKind::program : DocumentKind::script,
                                    .name = std::string(without_prefix(name, "./"))});
        if (!is_python) {
            add_programs_in(inputs, inputs.sources->text(source), folder, tried);
        }
    }
}

}  // namespace

void add_named_programs(Inputs& inputs, SourceId job, const std::string& folder) {
    const Source& source = (*inputs.sources)[job];
    std::set<std::string> tried{source.path};
    add_programs_in(inputs, source.text, folder, tried);
}

}  // namespace gresly
