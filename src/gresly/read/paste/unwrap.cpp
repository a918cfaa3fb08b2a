#include "gresly/read/paste/unwrap.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <functional>
#include <string>

namespace gresly {
namespace {

/// The widest that the mailer can have wrapped at, less the slack that repeated quoting leaves.
std::size_t wrap_width(std::span<const PasteLine> lines) {
    constexpr std::size_t slack = 8;
    std::size_t widest = slack;
    for (const PasteLine& line : lines) {
        widest = contains(trim(line.text), " ") ? std::max(widest, line.text.size()) : widest;
    }
    return widest - slack;
}

std::size_t common_indentation(std::span<const PasteLine> lines) {
    std::size_t least = std::string_view::npos;
    for (const PasteLine& line : lines) {
        least = std::min(least, line.text.find_first_not_of(" \t"));
    }
    return least;
}

/// A quotation or an option at the margin is the rest of the line above.
bool starts_no_line(std::string_view text) {
    static const Pattern start(R"(^(?:'|--)\w)");
    return start.occurs_in(text);
}

/// Whether `line` is the rest of the line that began with `start`, given that it did not fit there.
bool is_overflow(Form block, const PasteLine& start, const PasteLine& line, bool hard_wrapped) {
    const std::string_view text = trim(line.text);
    const bool is_formless = line.form == Form::unknown || line.form == Form::prose;
    switch (block) {
    case Form::config: return start.form == Form::comment ? is_formless : continues_record(start.text, text);
    case Form::log: return line.form != Form::log && start.form == Form::log;
    case Form::output:
        return (is_formless || starts_no_line(line.text)) &&
               (hard_wrapped || (start.form == Form::output && is_letter(start.text.back()) && text[0] >= 'a'));
    case Form::slurm_output:
        return hard_wrapped && line.form != Form::config &&
               (contains(start.text, "=") ? !contains(text, "=") : split_words(text).size() <= 2);
    case Form::hardware: return hard_wrapped && text.starts_with("GPU-");
    case Form::shell:
        return !trim(start.text).ends_with('\\') &&
               (text.starts_with("--") ||
                (hard_wrapped && (is_formless || (contains(start.text, "srun ") && !line.prompt && text[0] == '.'))));
    default: return false;
    }
}

bool lies_in(std::string_view text, std::string_view part) {
    return std::less_equal()(text.data(), part.data()) && std::less_equal()(part.data(), std::to_address(text.end()));
}

}  // namespace

bool continues_record(std::string_view start, std::string_view line) {
    static const Pattern record(R"((?i)^\s*(?:NodeName|PartitionName|Name|NodeSet|DownNodes)=)");
    static const Pattern inner_key(
        R"((?i)^\s*(?:Gres|CPUs|Procs|Boards|Sockets\w*|Cores\w*|Threads\w*|RealMemory|TmpDisk|State|Weight|Features?|)"
        R"(Node(?:Addr|Hostname|s)|Port|Mem\w+|C\w+Spec\w+|Default\w*|Max(?:Time|Nodes|CPUs\w+)|Min\w+|Allow\w+|Deny\w+|)"
        R"(OverSubscribe|Shared|Priority(?:Tier|JobFactor)?|QOS|TRESBillingWeights|Type|File|MultipleFiles|Count|Links|Flags)=)");
    static const Pattern gres_name(R"((?i)^\s*Name=)");
    return (record.occurs_in(start) && inner_key.occurs_in(line)) ||
           (gres_name.occurs_in(line) && starts_with_ignoring_case(trim(start), "NodeName=") &&
            !contains_ignoring_case(start, " Name="));
}

bool is_hard_wrapped(std::span<const PasteLine> lines) {
    constexpr std::size_t widest = 82;
    const auto is_broken = [](const PasteLine& line, const PasteLine& next) {
        const bool is_sentence = line.form == Form::prose && (next.form == Form::prose || next.form == Form::unknown);
        return (is_sentence || line.quote_depth > 0) && !line.text.empty() && line.text.size() <= widest &&
               !line.text.ends_with('\\') && could_be_wrapped(line.text, next.text) &&
               ((is_letter(line.text.back()) && next.text[0] >= 'a') || starts_no_line(next.text));
    };
    return std::ranges::adjacent_find(lines, is_broken) != lines.end();
}

std::vector<WholeLine> unwrap(const Block& block, bool hard_wrapped) {
    const std::size_t width = wrap_width(block.lines);
    const std::size_t indentation = common_indentation(block.lines);
    std::vector<WholeLine> whole;
    const PasteLine* start = nullptr;
    std::string_view previous;
    for (const PasteLine& line : block.lines) {
        const std::string_view text = line.text.substr(std::min(indentation, line.text.size()));
        const bool is_joined =
            start != nullptr && line.form != Form::blank &&
            (block.form == Form::prose || (!block.fenced && could_be_wrapped(previous, line.text, width) &&
                                           is_overflow(block.form, *start, line, hard_wrapped)));
        if (is_joined) {
            whole.back().push_back(trim(text));
        } else if (line.form != Form::omission) {
            // A forum may indent the first line of a script differently from the rest.
            whole.push_back(
                {trim(text).starts_with("#SBATCH") && !block.fenced && block.typed.empty() ? trim(text) : text});
            start = line.form == Form::blank ? nullptr : &line;
        }
        previous = line.text;
    }
    return whole;
}

SourceId derive_lines(SourceSet& sources, SourceId parent, std::span<const WholeLine> lines) {
    const SourceView view(sources, parent);
    Derivation derivation(sources, parent);
    for (const WholeLine& line : lines) {
        for (const std::string_view& piece : line) {
            if (!lies_in(view.text, piece)) {
                derivation.replace(view.span_of(*std::next(&piece)).before(), std::string(piece) + " ");
                continue;
            }
            const Span at = view.span_of(piece);
            derivation.copy(at);
            derivation.replace(at.after(), &piece == &line.back() ? "\n" : " ");
        }
    }
    return sources.add(std::move(derivation).finish());
}

}  // namespace gresly
