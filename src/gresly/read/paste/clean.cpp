#include "gresly/read/paste/clean.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include "gresly/read/paste/terminal_wrap.hpp"
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

namespace gresly {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr auto long_dashes = std::to_array<std::string_view>({"\u2013", "\u2014", "\u2212", "\u2011"});
constexpr auto typography = std::to_array<Spelling>({
    {"\u2018", "'"},
    {"\u2019", "'"},
    {"\u201C", "\""},
    {"\u201D", "\""},
    {"\u201E", "\""},
    {"\u00A0", " "},
    {"\u202F", " "},
    {"\u200B", ""},
});
constexpr auto markup = std::to_array<Spelling>({
    {byte_order_mark, ""},
    {"\u2026", "..."},
    {"&gt;", ">"},
    {"&lt;", "<"},
    {"&amp;", "&"},
    {"&quot;", "\""},
    {"&#39;", "'"},
    {"&nbsp;", " "},

    {"\\#SBATCH", "#SBATCH"},
});

struct Replacement {
    std::size_t length;
    std::string text;
};

/// No script or configuration escapes an underscore, or the brackets of a host list.
bool has_markdown_escapes(std::string_view text) {
    static const Pattern escape(R"(\\_|\w\\\[\d[\d,\\-]*\]|(?m:^\\#[ !S]))");
    return contains(text, "\\") && escape.occurs_in(text);
}

/// Then the dash was in the user's file, and is not the mail's.
bool slurm_quotes_a_long_dash(std::string_view text) {
    if (!contains(text, "\u2013") && !contains(text, "\u2014")) {
        return false;
    }
    static const Pattern complaint(
        R"((?i)(?:sbatch|srun|salloc|slurm\w*|fatal|error): [^\n]*(?:open file|directive|argument|unrecognized|)"
        R"(execve|pars\w+ error|invalid (?:numeric|\w+ value))[^\n]*[ =`"'\[\d]\xE2\x80[\x93\x94]\w)");
    return complaint.occurs_in(text);
}

bool has_emphasis(std::string_view line) {
    if (!contains(line, "**")) {
        return false;
    }
    static const Pattern emphasis(R"((?:^|[\s`])\*\*[^\s*][^*]*\*\*(?:$|[\s`:.,])|^\*\*\[|[^\s*]\*\*$)");
    return emphasis.occurs_in(line);
}

/// Markdown takes the "#" of a script's first line for a heading's.
bool is_shebang_without_hash(std::string_view line) {
    if (!trim(line).starts_with('!')) {
        return false;
    }
    static const Pattern shebang(R"(^\s*! ?(?:/\w+)*/bin/(?:env +)?[a-z]{0,2}sh(?: +-[\w-]+)*\s*$)");
    return shebang.occurs_in(line);
}

class Cleaner {
public:
    Cleaner(const SourceSet& sources, SourceId paste)
        : paste_(sources, paste), result_(sources, paste), keeps_dashes_(slurm_quotes_a_long_dash(paste_.text)),
          is_markdown_source_(has_markdown_escapes(paste_.text)),
          sbatch_misses_shebang_(contains(paste_.text, "look like a batch script")) {}

    /// A line that `is_broken` goes on in the next.
    void add_line(std::string_view line, bool is_broken) {
        const Span end = paste_.span_of(line).after();
        is_emphasised_ = has_emphasis(line);
        has_lost_hash_ = !sbatch_misses_shebang_ && is_shebang_without_hash(line);
        std::size_t copied = 0;
        for (std::size_t at = 0; at < line.size(); ++at) {
            if (const std::optional<Replacement> found = replacement_at(line.substr(at))) {
                result_.copy(paste_.span_of(line.substr(copied, at - copied)));
                result_.replace(paste_.span_of(line.substr(at, found->length)), found->text);
                copied = at + found->length;
                at = copied - 1;
            }
        }
        result_.copy(paste_.span_of(line.substr(copied)));
        result_.replace(end, is_broken ? "" : "\n");
    }

    Source finish() && { return std::move(result_).finish(); }

private:
    std::optional<Replacement> replacement_at(std::string_view rest) const {
        const char first = rest.front();
        if (first == '\x1B' || first == '^' || first == '<') {
            static const Pattern noise(
                R"(^(?:\x1B\[[\d;?]*[A-Za-z]|\^\[\[[\d;]*m|\x1B\][^\x07]{0,200}\x07|)"
                R"(<(?:https?://|mailto:)[^\s<>]{1,500}>|</?(?:pre|code|tt|p|ul|li|details)>|<br ?/?>|<-{2,} .*))");
            const auto groups = noise.find(rest);
            return groups ? std::optional(Replacement{(*groups)[0].size(), ""}) : std::nullopt;
        }
        if (rest.starts_with(" --->")) {
            return Replacement{rest.size(), ""};
        }
        if (rest.starts_with("**") && is_emphasised_) {
            return Replacement{2, ""};
        }
        if (first == '!' && has_lost_hash_) {
            return Replacement{1, "#!"};
        }
        if (first == '\\' && is_markdown_source_ && rest.size() > 1 && contains("[]*_<>|~#.-", rest.substr(1, 1))) {
            return Replacement{2, std::string(rest.substr(1, 1))};
        }
        return first == '&' || first == '\\' || static_cast<unsigned char>(first) >= 0x80 ? respelling(rest)
                                                                                          : std::nullopt;
    }

    std::optional<Replacement> respelling(std::string_view rest) const {
        for (const std::string_view dash : long_dashes) {
            if (rest.starts_with(dash) && !keeps_dashes_) {
                return Replacement{dash.size(), starts_long_option(rest, dash.size()) ? "--" : "-"};
            }
        }
        for (const std::span<const Spelling> table : {std::span<const Spelling>(typography), {markup}}) {
            for (const auto& [written, meant] : table) {
                if (rest.starts_with(written)) {
                    return Replacement{written.size(), std::string(meant)};
                }
            }
        }
        return std::nullopt;
    }

    /// Editors turn both "--gres" and " -N" into one long dash.
    bool starts_long_option(std::string_view rest, std::size_t dash_size) const {
        const std::string_view before = paste_.text.substr(0, paste_.span_of(rest).begin);
        const std::string_view word = rest.substr(dash_size);
        const bool follows_word =
            !before.empty() && (is_letter(before.back()) || is_digit(before.back()) || before.back() == '-');
        return !follows_word && word.size() >= 2 && is_letter(word[0]) && is_letter(word[1]);
    }

    SourceView paste_;
    Derivation result_;
    bool keeps_dashes_;
    bool is_markdown_source_;
    bool sbatch_misses_shebang_;
    bool is_emphasised_ = false;
    bool has_lost_hash_ = false;
};

/// Takes "> > " off a line and counts the marks.
int take_quoting(std::string_view& line) {
    int depth = 0;
    while (line.starts_with('>') || line.starts_with(" >") || line.starts_with("&gt;")) {
        line.remove_prefix(line.find_first_of(">;") + 1);
        ++depth;
    }
    line.remove_prefix(depth > 0 && line.starts_with(' ') ? 1 : 0);
    return depth;
}

constexpr std::size_t longest_attribution = 200;

bool has_date(std::string_view line) {
    static const Pattern date(R"(\b20\d\d\b|\b\d\d?[/.]\d\d?[/.]\d\d\b|Original)");
    return date.occurs_in(line);
}

/// "On Monday at 10:02, A. Poster wrote:" in any language, or the line that Outlook puts above an earlier mail.
bool introduces_earlier_mail(std::string_view line) {
    static const Pattern attribution(
        R"(^(?:[A-Za-z]{2,4},? .*\d.*\b\d\d?[:.]\d\d\b.*\S ?:|-{3,} ?(?i:Original Message) ?-{3,})\s*$)");
    return (line.ends_with(':') || line.starts_with("---")) && line.size() < longest_attribution &&
           attribution.occurs_in(line) && !contains(line, "$") && has_date(line);
}

/// Takes off Python's prompt, or the time and name before a line of a chat. A mail that is quoted three times looks
/// like the first, so only a line of code counts, and the lines that continue it.
bool take_speaker(std::string_view& line, bool follows_one) {
    if (!follows_one && !line.starts_with('[') && !line.starts_with("In [") && !line.starts_with(">>> ")) {
        return false;
    }
    static const Pattern speaker(
        R"(^(?:(In \[\d+\]: |\[\d\d?:\d\d(?: ?[AaPp][Mm])?\] <?[\w. -]{1,30}[>:] )|(>>> )(?:from \S+ import |import |[\w.]+ = |[\w.]+\()))");
    static const Pattern continuation(R"(^( *\.\.\.:? ) *\S)");
    const Groups groups =
        (follows_one && contains(line.substr(0, 10), "...") ? continuation : speaker).find(line).value_or(Groups{});
    line.remove_prefix(groups[1].size() + groups[2].size());
    return !groups[0].empty();
}

/// People often start or end their text on the line of its fence.
std::vector<std::string_view> apart_from_fences(std::string_view line) {
    if (!contains(line, "```")) {
        return {line};
    }
    static const Pattern glued(R"(^(?:(```+)([^`]*[^\w`\s+.-][^`]*?)(```+)?|()([^`]+)(```+))\s*$)");
    static const Pattern commented_fence(R"(^```+\w+ #)");
    const auto groups = commented_fence.occurs_in(line) ? std::nullopt : glued.find(line);
    if (!groups) {
        return {line};
    }
    std::vector<std::string_view> pieces(std::next(groups->begin()), groups->end());
    std::erase_if(pieces, [](std::string_view piece) { return trim(piece).empty(); });
    return pieces;
}

}  // namespace

CleanPaste clean_paste(SourceSet& sources, SourceId paste) {
    Cleaner cleaner(sources, paste);
    std::vector<int> depths;
    bool starts_line = true;
    bool continues_command = false;
    bool has_speaker = false;
    bool had_prompts = false;
    int depth = 0;
    // An archive or a mailer may leave the marks off the mail that a reply quotes.
    int unmarked = 0;
    bool follows_attribution = false;
    const std::vector<std::string_view> lines = split_lines(sources.content(paste));
    const TerminalWrap wrap(lines);
    for (std::size_t index = 0; index < lines.size(); ++index) {
        std::string_view line = lines[index];
        if (!trim(line).empty()) {
            unmarked += follows_attribution && !trim(line).starts_with('>') && !line.starts_with("&gt;") ? 1 : 0;
            follows_attribution = introduces_earlier_mail(line);
        }
        has_speaker = starts_line && take_speaker(line, has_speaker);
        had_prompts = had_prompts || has_speaker;
        // After a backslash, "> " is the shell's second prompt.
        const int marks = starts_line ? unmarked + take_quoting(line) : depth;
        depth = continues_command ? depth : marks;
        continues_command = line.ends_with('\\');
        for (const std::string_view piece : apart_from_fences(line)) {
            depths.insert(depths.end(), starts_line ? 1 : 0, depth);
            starts_line = !wrap.goes_on(index);
            cleaner.add_line(piece, !starts_line);
        }
    }
    return {sources.add(std::move(cleaner).finish()), std::move(depths), had_prompts};
}

std::string_view find_typography(std::string_view text) {
    if (text.find_first_of("\xC2\xE2") == std::string_view::npos) {
        return {};
    }
    static const Pattern character(R"((\xC2\xA0|\xE2\x80[\x8B\x91\x93\x94\x98\x99\x9C-\x9E\xAF]|\xE2\x88\x92))");
    return character.group_in(text);
}

}  // namespace gresly
