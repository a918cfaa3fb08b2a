#include "gresly/model/inputs.hpp"

#include <algorithm>

namespace gresly {

const Document* Inputs::document_of(Span span) const {
    const auto place = static_cast<std::size_t>(span.source);
    const auto is_indexed = [&] {
        return place < places.size() && places[place] < documents.size() &&
               documents[places[place]].source == span.source;
    };
    if (!is_indexed()) {
        const auto found = std::ranges::find(documents, span.source, &Document::source);
        return found == documents.end() ? nullptr : &*found;
    }
    return &documents[places[place]];
}

void Inputs::index_documents() {
    places.clear();
    for (std::size_t index = documents.size(); index-- > 0;) {
        const auto place = static_cast<std::size_t>(documents[index].source);
        places.resize(std::max(places.size(), place + 1));
        places[place] = static_cast<std::uint32_t>(index);
    }
}

std::string_view name_of(DocumentKind kind) {
    switch (kind) {
    case DocumentKind::unrecognised: break;
    case DocumentKind::slurm_conf: return "slurm.conf";
    case DocumentKind::gres_conf: return "gres.conf";
    case DocumentKind::cgroup_conf: return "cgroup.conf";
    case DocumentKind::topology: return "topology";
    case DocumentKind::hardware: return "hardware";
    case DocumentKind::slurm_output: return "slurm-output";
    case DocumentKind::daemon_log: return "daemon-log";
    case DocumentKind::output: return "output";
    case DocumentKind::script: return "script";
    case DocumentKind::command: return "command";
    case DocumentKind::front_end: return "front-end";
    case DocumentKind::program: return "program";
    case DocumentKind::container: return "container";
    case DocumentKind::system: return "system";
    case DocumentKind::prose: return "prose";
    case DocumentKind::template_file: return "template";
    }
    return "unrecognised";
}

}  // namespace gresly
