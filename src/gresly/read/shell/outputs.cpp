#include "gresly/read/shell/outputs.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/shell/patterns.hpp"

#include <algorithm>
#include <array>

namespace gresly::shell {
namespace {

ShellText seq_output(std::span<const ShellWord> arguments, Span at) {
    const auto is_number = [](const ShellWord& word) { return word.value.number().has_value(); };
    if (arguments.empty() || arguments.size() > 3 || !std::ranges::all_of(arguments, is_number)) {
        return ShellText::unknown(at);
    }
    const int first = arguments.size() > 1 ? arguments[0].value.number().or_zero() : 1;
    const int step = arguments.size() > 2 ? arguments[1].value.number().or_zero() : 1;
    const auto numbers =
        number_sequence(first, step, arguments.back().value.number().or_zero(), ShellBudget::words, at);
    if (numbers.size() == ShellBudget::words) {
        return ShellText::unknown(at);
    }
    ShellText result;
    for (const ShellText& number : numbers) {
        result.append(ShellText::made(result.empty() ? "" : "\n", at));
        result.append(number);
    }
    const auto is_assumed = [](const ShellWord& word) { return word.value.is_assumed(); };
    return std::ranges::any_of(arguments, is_assumed) ? result.as_assumed() : result;
}

/// `expr A OP B`, for whole numbers.
ShellText expr_output(std::span<const ShellWord> arguments, Span at) {
    if (arguments.size() != 3 || !arguments[0].value.number().has_value() || !arguments[2].value.number().has_value()) {
        return ShellText::unknown(at);
    }
    const std::int64_t left = arguments[0].value.number().or_zero();
    const std::int64_t right = arguments[2].value.number().or_zero();
    const std::array results{left + right, left - right, left * right, right == 0 ? 0 : left / right};
    const std::string_view sign = arguments[1].value.view();
    const std::size_t found =
        sign.size() == 1 ? std::string_view(right == 0 ? "+-*" : "+-*/").find(sign) : std::string_view::npos;
    const ShellText result = found == std::string_view::npos ? ShellText::unknown(at)
                                                             : ShellText::made(std::to_string(results.at(found)), at);
    return arguments[0].value.is_assumed() || arguments[2].value.is_assumed() ? result.as_assumed() : result;
}

/// The output of `scontrol show hostnames [LIST]`, and unknown for any other use of scontrol.
ShellText scontrol_output(std::span<const ShellWord> arguments, const ShellScope& scope, Span at) {
    const ShellVariable* own = scope.find("SLURM_JOB_NODELIST");
    if (arguments.size() < 2 || arguments.size() > 3 || arguments[0].value.view() != "show" ||
        !arguments[1].value.view().starts_with("hostname") || (arguments.size() == 2 && own == nullptr)) {
        return ShellText::unknown(at);
    }
    const ShellText list = arguments.size() == 3 ? arguments[2].value : own->first();
    const auto names = list.is_known() ? expand_hostlist(list.view()) : fail("the list is unknown");
    return names && names->size() < ShellBudget::words ? ShellText::made(join(*names, "\n"), at)
                                                       : ShellText::unknown(at);
}

/// `head -n 1`, `tail -1`, `wc -l` and `tr , '\n'`. `options` are the words after the name, joined.
ShellText filtered_output(std::string_view name, std::string_view options, std::string_view input, Span at) {
    const std::vector<std::string_view> lines = split(input, '\n');
    if ((name == "head" || name == "tail") && (options == "-n1" || options == "-1") && !lines.empty()) {
        return ShellText::made(name == "head" ? lines.front() : lines.back(), at);
    }
    if (name == "wc" && (options == "-l" || options == "-w")) {
        return ShellText::made(std::to_string(options == "-l" ? lines.size() : split_words(input).size()), at);
    }
    if (const std::string sets = replace_all(options, "\\n", "\n");
        name == "tr" && sets.size() == 2 && sets[0] != '-' && sets[0] != '\n') {
        return ShellText::made(replace_all(input, sets.substr(0, 1), sets.substr(1)), at);
    }
    return ShellText::unknown(at);
}

/// One line whose words are unknown, unlike unknown text, which may be any number of lines.
constexpr std::string_view unknown_line("\0\0\0?", 4);

/// A line for each GPU, of which only the number of lines can be told.
bool lists_gpus(std::span<const ShellWord> words, std::string_view options) {
    return words[0].value.view() == "nvidia-smi" &&
           (options == "-L" || options == "--list-gpus" ||
            (options.starts_with("--query-gpu=") && options.ends_with("noheader")));
}

}  // namespace

bool has_known_output(std::string_view command) {
    constexpr auto names = std::to_array<std::string_view>(
        {"seq", "expr", "scontrol", "hostname", "echo", "head", "tail", "wc", "tr", "nvidia-smi"});
    return std::ranges::count(names, command) > 0;
}

ShellText output_of(std::span<const ShellWord> words, const ShellText& input, const ShellScope& scope,
                    const ShellHost& host, Span at) {
    const std::string_view name = words[0].value.view();
    const std::span<const ShellWord> arguments = words.subspan(1);
    std::string options;
    for (const ShellWord& word : arguments) {
        options += word.value.view();
    }
    if (name == "expr") {
        return expr_output(arguments, at);
    }
    if (name == "seq" || name == "scontrol") {
        return name == "seq" ? seq_output(arguments, at) : scontrol_output(arguments, scope, at);
    }
    if (const ShellVariable* const node = scope.find("SLURMD_NODENAME");
        name == "hostname" && node != nullptr && (options.empty() || options == "-s")) {
        return ShellText::made(node->first().view(), at).as_assumed();
    }
    if (name == "echo" && arguments.size() == 1 && arguments[0].value.is_known() && !options.starts_with('-')) {
        return arguments[0].value;
    }
    if (const Fact<int> gpus = lists_gpus(words, options) ? host.reachable_gpus() : Fact<int>(); gpus.or_zero() > 0) {
        const ShellText lines = ShellText::made(
            join(std::vector<std::string>(static_cast<std::size_t>(gpus.or_zero()), std::string(unknown_line)), "\n"),
            at);
        return gpus.is_assumed() ? lines.as_assumed() : lines;
    }
    const bool counts_gpus = name == "wc" && options == "-l" && input.view().starts_with(unknown_line);
    const ShellText output =
        input.is_known() || counts_gpus ? filtered_output(name, options, input.view(), at) : ShellText::unknown(at);
    return input.is_assumed() ? output.as_assumed() : output;
}

}  // namespace gresly::shell
