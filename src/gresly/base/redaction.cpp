#include "gresly/base/redaction.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/word_search.hpp"
#include <algorithm>
#include <deque>
#include <fmt/core.h>
#include <set>
#include <vector>

namespace gresly {
namespace {

struct SecretForm {
    SecretForm(std::vector<std::string_view> signs, const std::string& expression)
        : words(std::move(signs)), pattern(expression) {}

    /// Each match has one of these, in any case. Few lines do, so the pattern is seldom compiled.
    std::vector<std::string_view> words;
    /// Its first group is the secret.
    Pattern pattern;
};

const std::deque<SecretForm>& secret_forms() {
    static const auto forms = [] {
        const std::vector<std::string_view> names{"pass", "secret", "token",     "_pwd",      "_key",
                                                  "-key", "apikey", "accesskey", "credential"};
        const std::string word =
            "passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private|auth|license)[_-]?key";
        const std::string name =
            fmt::format(R"((?:(?i:pass|{}|\w_pwd)|_KEY|(?:SECRET|PASSWORD|TOKEN|CREDENTIAL)S?_\w+|CREDENTIALS))", word);
        const std::string continuation = R"(\\[ \t\r]*\n)";
        const std::string quoted = fmt::format(R"("(?:{}|[^"\n])*"|'[^'\n]*')", continuation);
        std::deque<SecretForm> list;
        const auto add = [&](std::vector<std::string_view> words, const std::string& pattern) {
            list.emplace_back(std::move(words), pattern);
        };
        // A setting's value may hold commas; a parameter inside one ends at the next comma, or at the closing quote.
        add(names, fmt::format(R"((?m)(?:^|[\s#])\w*{}[ \t]*=[ \t]*({}|(?:{}|\\.|\S)+))", name, quoted, continuation));
        add(names, fmt::format(R"({0}=({1}|(?:{2}|[^\s,&;])*(?:{2}|[^\s,&;"])))", name, quoted, continuation));
        // YAML, JSON and a comment.
        add(names, fmt::format(R"((?i)(?:{})(?:["']?[ \t]*:|(?: for \S+)? is:)[ \t]*({}|[^\s,]+))", word, quoted));
        // An option's next word, also as slurmctld logs a command line.
        add(names, fmt::format(R"((?i)(?:^|[\s,"])--(?:[\w-]*[_-])?(?:{}|pass|key)(?:[ \t]+|,)({}|[^\s,"-][^\s,"]*))",
                               word, quoted));
        add({"://"}, R"(://[^\s/:@]*:(\S+)@(?:[^s]|s[^h]|sh[^a]|sha\D))");
        add({"http"}, R"(https?://([^\s/:@]+)@)");
        add({"hooks.slack"}, R"(hooks\.slack\.com/services/([\w/]+))");
        add({"bearer", "authorization"}, R"((?i)(?:Bearer|Authorization: *(?:Basic|Token)) +([\w.~+/=-]{6,}))");
        add({"wandb"}, R"(wandb +login +(?:--\S+ +)*(\w[\w-]{15,}))");
        add({"curl", "wget"}, R"((?:curl|wget) [^\n]*?(?:-u|--user)[ =]*["']?[^\s:]+:([^\s"']+))");
        add({"mysql", "mariadb"}, R"((?:mysql|mariadb)\w* (?:[^\n]*? )?-p(\S+))");
        add({"sshpass", "login"}, R"((?:sshpass|(?:docker|podman|registry) login) (?:[^\n]*? )?-p +(\S+))");
        add({"eyJ", "hf_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "AKIA", "xox", "nvapi-"},
            R"(\b(eyJ[\w-]+\.[\w-]+\.[\w-]+|(?:hf|gh[pos])_[A-Za-z\d]{30,}|(?:github_pat_|glpat-|sk-|xox[abp]-|nvapi-)[\w-]{20,}|AKIA[A-Z\d]{16}))");
        add({"PRIVATE KEY-----"}, R"(BEGIN [A-Z ]*PRIVATE KEY-----\r?\n([^-]*[^\s-]))");
        return list;
    }();
    return forms;
}

/// The words of all forms, so that a large text is gone through once.
const WordSearch& signs_of_secrets() {
    static const WordSearch search = [] {
        std::set<std::string_view> words;
        for (const SecretForm& form : secret_forms()) {
            words.insert(form.words.begin(), form.words.end());
        }
        return WordSearch({words.begin(), words.end()});
    }();
    return search;
}

/// A variable or a command stands for the secret, and a script's meaning may depend on it.
bool is_reference(std::string_view value) {
    static const Pattern reference(R"(^"?(?:\$[({]|`|\$[A-Z_][A-Z_\d]*"?$|\$\d"?$|os\.(?:environ|getenv)))");
    return value == "(null)" || reference.occurs_in(value);
}

/// From the start of the line that holds `at` through the lines that continue it.
std::string_view statement_around(std::string_view text, std::size_t at) {
    const std::size_t begin = text.rfind('\n', at) + 1;
    std::size_t end = text.find('\n', at);
    if (contains(text.substr(begin, end - begin), "-----BEGIN")) {
        return text.substr(begin, text.find("-----END", at) - begin);
    }
    while (end != std::string_view::npos && trim(text.substr(begin, end - begin)).ends_with('\\')) {
        end = text.find('\n', end + 1);
    }
    return text.substr(begin, end - begin);
}

/// In order, and none overlaps another.
std::vector<std::string_view> find_secrets(std::string_view text) {
    std::vector<std::string_view> found;
    const WordSearch& signs = signs_of_secrets();
    for (std::size_t at = signs.find(text); at != std::string_view::npos; at = signs.find(text, at)) {
        const std::string_view statement = statement_around(text, at);
        at = text.size() - text_after(text, statement).size();
        const std::string lowered = to_lower(statement);
        const auto occurs = [&](std::string_view word) { return contains(lowered, to_lower(word)); };
        for (const SecretForm& form : secret_forms()) {
            std::string_view rest = statement;
            for (std::string_view secret = std::ranges::any_of(form.words, occurs) ? form.pattern.group_in(rest) : "";
                 !secret.empty(); secret = form.pattern.group_in(rest)) {
                if (!is_reference(secret)) {
                    found.push_back(secret);
                }
                rest = text_after(rest, secret);
            }
        }
    }
    std::ranges::sort(found, {}, [](std::string_view each) { return each.data(); });
    std::vector<std::string_view> merged;
    for (const std::string_view secret : found) {
        if (merged.empty() || merged.back().end() <= secret.begin()) {
            merged.push_back(secret);
        } else if (merged.back().end() < secret.end()) {
            merged.back() = text_through(merged.back(), secret);
        }
    }
    return merged;
}

}  // namespace

bool has_secret(std::string_view text) {
    return !find_secrets(text).empty();
}

std::string without_secrets(std::string_view text) {
    std::string result;
    std::string_view rest = text;
    for (const std::string_view secret : find_secrets(text)) {
        result.append(text_before(rest, secret)).append(removed_mark);
        for (std::size_t lines = count_newlines(secret); lines > 0; --lines) {
            result += "\\\n";
        }
        rest = text_after(rest, secret);
    }
    return result.append(rest);
}

void hide_secrets(SourceSet& sources) {
    sources.overwrite([](std::span<char> text) {
        const std::string_view whole(text.data(), text.size());
        for (const std::string_view secret : find_secrets(whole)) {
            // These decide how the rest of the line is read.
            const auto is_hidden = [](char c) { return !contains("\"'\\\r\n;()#", {&c, 1}); };
            std::ranges::replace_if(text.subspan(text_before(whole, secret).size(), secret.size()), is_hidden, '*');
        }
    });
}

}  // namespace gresly
