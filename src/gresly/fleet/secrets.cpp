#include "gresly/fleet/secrets.hpp"

#include "gresly/base/pattern.hpp"

#include <re2/re2.h>

#include <filesystem>

namespace gresly {

bool names_a_secret(std::string_view path) {
    static const Pattern secret(R"((?:^|[/:])slurmdbd\.conf[^/]*$|\.(?:key|pem|jwks)$|jwks[^/]*$)");
    return secret.occurs_in(path);
}

std::string without_secrets(std::string_view text) {
    // A setting's value may hold blanks and commas; a parameter inside one ends at the next comma.
    static const LazyRE2 setting = {
        R"((?im)((?:^|[\s#])\w*(?:pass|passwd|password|secret|token)[ \t]*=[ \t]*)(?:"[^"\n]*"|(?:\\.|[^\s])+))",
        RE2::Latin1};
    // A quote at its end closes the setting's value.
    static const LazyRE2 parameter = {
        R"((?i)((?:pass|passwd|password|secret|token|api_?key)=)(?:"[^"\n]*"|[^\s,&;]*[^\s,&;"]))", RE2::Latin1};
    static const LazyRE2 in_url = {R"((://[^\s/:@]*:)[^\s/]+@)", RE2::Latin1};
    static const LazyRE2 web_token = {R"(\beyJ[\w-]+\.[\w-]+\.[\w-]+)", RE2::Latin1};
    std::string result(text);
    RE2::GlobalReplace(&result, *setting, R"(\1REMOVED)");
    RE2::GlobalReplace(&result, *parameter, R"(\1REMOVED)");
    RE2::GlobalReplace(&result, *in_url, R"(\1REMOVED@)");
    RE2::GlobalReplace(&result, *web_token, "REMOVED");
    return result;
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
        if (std::string text = without_secrets(sources.text(document.source)); text != sources.text(document.source)) {
            Source cleaned = sources[document.source];
            cleaned.text = std::move(text);
            document.source = sources.add(std::move(cleaned));
        }
    }
}

}  // namespace gresly
