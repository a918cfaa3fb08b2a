#include "gresly/collect/secrets.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace gresly {
namespace {

/// Replaces the first group of each match. The lines keep their numbers.
std::string without_matches(std::string_view text, const Pattern& pattern) {
    std::string result;
    for (std::string_view secret; !(secret = pattern.group_in(text)).empty(); text = text_after(text, secret)) {
        result.append(text_before(text, secret)).append("REMOVED");
        for (std::size_t lines = count_newlines(secret); lines > 0; --lines) {
            result += "\\\n";
        }
    }
    return result.append(text);
}

}  // namespace

bool names_a_secret(std::string_view path) {
    static const Pattern secret(R"((?:^|[/:])slurmdbd\.conf[^/]*$|\.(?:key|pem|jwks)$|jwks[^/]*$)");
    return secret.occurs_in(path);
}

std::string without_secrets(std::string_view text) {
    constexpr std::string_view continuation = R"(\\[ \t\r]*\n)";
    // A setting's value may hold blanks and commas; a parameter inside one ends at the next comma.
    static const Pattern setting(fmt::format(R"((?im)(?:^|[\s#])\w*(?:pass|passwd|password|secret|token)[ \t]*=[ \t]*)"
                                             R"(("(?:{0}|[^"\n])*"|(?:{0}|\\.|[^\s])+))",
                                             continuation));
    // A quote at its end closes the setting's value.
    static const Pattern parameter(fmt::format(R"((?i)(?:pass|passwd|password|secret|token|api_?key)=)"
                                               R"(("(?:{0}|[^"\n])*"|(?:{0}|[^\s,&;])*(?:{0}|[^\s,&;"])))",
                                               continuation));
    static const Pattern in_url(R"(://[^\s/:@]*:([^\s/]+)@)");
    static const Pattern web_token(R"(\b(eyJ[\w-]+\.[\w-]+\.[\w-]+))");
    std::string result(text);
    for (const Pattern* const secret : {&setting, &parameter, &in_url, &web_token}) {
        result = without_matches(result, *secret);
    }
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
        if (std::string text = without_secrets(sources.content(document.source));
            text != sources.content(document.source)) {
            Source cleaned = sources[document.source];
            cleaned.text = std::move(text);
            document.source = sources.add(std::move(cleaned));
        }
    }
}

}  // namespace gresly
