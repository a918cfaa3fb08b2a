#include "gresly/evidence/scenes.hpp"

#include "gresly/base/text.hpp"
#include "gresly/evidence/evidence.hpp"

#include <algorithm>
#include <map>

namespace gresly {
namespace {

std::string_view folder_of(std::string_view path) {
    return path.substr(0, path.rfind('/') + 1);
}

}  // namespace

void separate_clusters(Inputs& inputs) {
    std::map<std::string_view, int> clusters;
    int last_scene = 0;
    for (const Document& document : inputs.documents) {
        last_scene = std::max(last_scene, document.scene);
        if (document.kind == DocumentKind::slurm_conf && document.host.empty() && !document.pasted &&
            base_name(document.name) == "slurm.conf") {
            clusters[folder_of((*inputs.sources)[document.source].path)] = 0;
        }
    }
    if (clusters.size() < 2) {
        return;
    }
    for (auto& [folder, scene] : clusters) {
        scene = ++last_scene;
    }
    for (Document& document : inputs.documents) {
        std::string_view folder = folder_of((*inputs.sources)[document.source].path);
        while (!folder.empty() && !clusters.contains(folder)) {
            folder = folder_of(folder.substr(0, folder.size() - 1));
        }
        if (const auto cluster = clusters.find(folder); cluster != clusters.end() && document.scene == 0) {
            document.scene = cluster->second;
        }
    }
}

std::vector<Inputs> scenes_to_diagnose(const Inputs& inputs) {
    std::map<int, std::vector<Document>> documents;
    for (const Document& document : inputs.documents) {
        documents[document.scene].push_back(document);
    }
    std::vector<Inputs> scenes;
    scenes.reserve(documents.size());
    for (auto& [number, own] : documents) {
        scenes.push_back({.sources = inputs.sources,
                          .documents = std::move(own),
                          .skipped = inputs.skipped,
                          .user = inputs.user,
                          .job = inputs.job});
    }
    if (scenes.size() > 1 && std::ranges::any_of(scenes, shows_symptom)) {
        std::erase_if(scenes, [](const Inputs& scene) {
            return std::ranges::all_of(scene.documents, &Document::pasted) && !shows_symptom(scene);
        });
    }
    return scenes;
}

}  // namespace gresly
