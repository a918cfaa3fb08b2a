#include "gresly/collect/secrets.hpp"

#include "gresly/base/pattern.hpp"

#include <fmt/core.h>

#include "gresly/base/redaction.hpp"
#include <filesystem>

namespace gresly {

bool names_a_secret(std::string_view path) {
    static const Pattern secret(R"((?:^|[/:])slurmdbd\.conf[^/]*$|\.(?:key|pem|jwks)$|jwks[^/]*$)");
    return secret.occurs_in(path);
}

void remove_secrets(Inputs& inputs) {
    SourceSet& sources = *inputs.sources;
    std::erase_if(inputs.documents, [&](const Document& document) {
        const std::string& path = sources[document.source].path;
        std::error_code error;
        const bool is_secret = names_a_secret(path) || names_a_secret(std::filesystem::canonical(path, error).native());
        if (is_secret) {
            inputs.skipped.push_back({path, "it may hold secrets"});
        }
        return is_secret;
    });
    for (Document& document : inputs.documents) {
        if (std::string text = without_secrets(sources.content(document.source));
            text != sources.content(document.source)) {
            Source cleaned = sources[document.source];
            cleaned.text = std::move(text);
            document.source = sources.add(std::move(cleaned));
        }
    }
}

}  // namespace gresly
