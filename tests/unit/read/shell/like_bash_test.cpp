#include "gresly/base/file.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "recording_host.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <random>

namespace gresly {
namespace {

/// Writes scripts inside the subset, in which every value is known. Their one program is printf.
class ScriptWriter {
public:
    explicit ScriptWriter(unsigned seed) : random_(seed) {}

    std::string script() {
        std::string result = "a='x  y'; b=; n=3; unset u; list=(p 'q r' ''); set -- one 'two 2'\n";
        for (std::size_t count = 1 + below(5); count > 0; --count) {
            result += statement(2) + "\n";
        }
        return result + show();
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    std::string any_of(std::initializer_list<std::string_view> choices) {
        return std::string(std::data(choices)[below(choices.size())]);
    }

    std::string sum(int depth) {
        if (depth == 0) {
            return any_of({"1", "7", "12", "n", "$n", "${#list[@]}", "-2"});
        }
        const std::string left = sum(depth - 1);
        const std::string sign = any_of({"+", "-", "*", "<", ">=", "==", "!=", "&&", "||"});
        const std::string right = sum(static_cast<int>(below(2)) * (depth - 1));
        return fmt::format(fmt::runtime(any_of({"{} {} {}", "({} {} {}) % 5", "({} {} {}) / 2", "({} {} {} ? 4 : n)"})),
                           left, sign, right);
    }

    std::string expansion() {
        if (below(5) == 0) {
            return "$((" + sum(2) + "))";
        }
        return any_of(
            {"$a",       "${a}",      "${b}",          "${u}",           "${n}",        "$1",        "${2}",
             "$#",       "${#a}",     "${list[1]}",    "${list[n - 3]}", "${#list[@]}", "${u:-d e}", "${b:-\"d e\"}",
             "${b-d}",   "${a:+$n}",  "${u+z}",        "${a#*x}",        "${a##* }",    "${a%y*}",   "${a%% *}",
             "${a/x/z}", "${a// /,}", "${u:-${b:-$n}}"});
    }

    std::string part() {
        switch (below(7)) {
        case 0: return any_of({"-n", "x=1", "a#b", "/p/q.py", "4", ",", ":", "%j"});
        case 1: return any_of({"''", "'s  t'", "'$a'", R"('"\')", R"(\ )", R"(\$a)", R"(\")", "$'t\\tu'", "k\\\n"});
        case 2: return any_of({"\"\"", "\"d  e\"", R"("\$a \" \\ \n")", "\"it's\"", "\"f\\\ng\""});
        case 3: return "\"" + any_of({"", "-", " "}) + expansion() + "\"";
        case 4: return expansion();
        default: return any_of({"w", "./"}) + expansion();
        }
    }

    std::string word() {
        std::string result = part();
        return below(2) == 0 ? result : result.append("''").append(part());
    }

    std::string words() {
        std::string result;
        for (std::size_t count = 1 + below(4); count > 0; --count) {
            result += any_of({" ", "  ", " \\\n  "});
            result += below(5) > 0 ? word()
                                   : any_of({"\"${list[@]}\"", "${list[@]}", "\"<${list[*]}>\"", "\"$@\"", "\"<$@>\"",
                                             "$*", "g{1..3}", "{a,b}c"});
        }
        return result;
    }

    std::string show() { return "printf '%s\\037' " + words() + " end"; }

    std::string condition() {
        return any_of({"[ \"$a\" = 'x  y' ]", "[ -z \"$b\" ]", "[ $n -gt 2 ]", "[[ $a == x* || -n $u ]]", "(( n % 2 ))",
                       "! test -n \"$a\"", "false"});
    }

    std::string statement(int depth) {
        if (depth == 0 || below(2) == 0) {
            switch (below(7)) {
            case 0: return any_of({"a=", "b=", "a+=", "export b="}) + word();
            case 1: return "n=$(( (" + sum(2) + ") % 9 ))";
            case 2: return any_of({"list=(p q r ", "list+=("}) + words() + ")";
            case 3:
                return any_of(
                    {"((n++))", "let n+=2", ": ${b:=set}", "IFS=, read -ra list <<< 'c,d,,e f'", "eval \"b='$n 1'\""});
            default: return show();
            }
        }
        const std::string body = statement(depth - 1);
        const std::string other = statement(depth - 1);
        switch (below(7)) {
        case 0: return fmt::format("if {}; then {}; else {}; fi", condition(), body, other);
        case 1: return fmt::format("for b in{}; do {}\ndone", words(), body);
        case 2: return fmt::format("for ((i{0} = 0; i{0} < 2; i{0}++)); do {1}; done", depth, body);
        case 3: return fmt::format("case $n in 1|3) {};; *) {};; esac", body, other);
        case 4: return fmt::format("( {}; {} )", body, other);
        case 5: return fmt::format("f{0}() {{ local b=in; {1}; }}; f{0} 'i j' k", depth, body);
        default: return fmt::format("{} && {{ {}; }}", condition(), body);
        }
    }

    std::mt19937 random_;
};

std::string printed_by_bash(const std::string& script) {
    FILE* const pipe = popen(("bash -c " + shell_quoted(script)).c_str(), "r");
    if (pipe == nullptr) {
        return "";
    }
    std::string output = read_up_to(fileno(pipe), limits::file_bytes).value_or("");
    pclose(pipe);
    return output;
}

std::string printed_by_reader(const std::string& script) {
    std::string result;
    for (const Recording::Command& command : Recording(script).commands) {
        for (const ShellWord& word : std::span(command.words).subspan(2)) {
            result += word.value.view();
            result += '\037';
        }
    }
    return result;
}

TEST(LikeBash, WordsAreTheSameInsideTheSubset) {
    constexpr unsigned seeds = 500;
    constexpr unsigned seeds_a_call = 50;
    for (unsigned first = 0; first < seeds; first += seeds_a_call) {
        std::vector<std::string> scripts;
        std::string all;
        for (unsigned seed = first; seed < first + seeds_a_call; ++seed) {
            scripts.push_back(ScriptWriter(seed).script());
            all += "(" + scripts.back() + "\n); printf '\\036'\n";
        }
        const std::string output = printed_by_bash(all);
        const std::vector<std::string_view> printed = split(output, '\036');
        ASSERT_EQ(printed.size(), scripts.size() + 1);
        for (std::size_t index = 0; index < scripts.size(); ++index) {
            ASSERT_EQ(printed_by_reader(scripts[index]), printed[index]) << "seed " << first + index << ":\n"
                                                                         << scripts[index];
        }
    }
}

}  // namespace
}  // namespace gresly
