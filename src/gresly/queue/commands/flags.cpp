#include "gresly/queue/commands/flags.hpp"

#include "gresly/base/text.hpp"
#include "gresly/queue/show/values.hpp"

#include "gresly/queue/process/identity.hpp"
#include <getopt.h>

namespace gresly {
namespace {

constexpr auto common_flags = std::to_array<Flag>(
    {{"clusters", 'M', Flag::Value::required}, {"help"}, {"usage"}, {"verbose", 'v'}, {"version", 'V'}});

/// getopt_long gives this plus the index of a long option.
constexpr int first_long_code = 256;

struct GetoptTables {
    std::string letters = ":";
    std::vector<option> names;
};

GetoptTables getopt_tables(const std::vector<Flag>& flags) {
    GetoptTables tables;
    for (int code = first_long_code; const Flag& flag : flags) {
        // The number of colons and the has_arg constants both follow `Flag::Value`.
        const auto arity = static_cast<std::size_t>(flag.value);
        tables.letters += flag.letter == '\0' ? "" : flag.letter + std::string(arity, ':');
        for (const char* const name : {flag.name, flag.other_name}) {
            if (name != nullptr) {
                tables.names.push_back({name, static_cast<int>(arity), nullptr, code});
            }
        }
        ++code;
    }
    tables.names.push_back({});
    return tables;
}

}  // namespace

Result<Flags> Flags::read(const QueueCall& call, std::span<const Flag> known) {
    std::vector<Flag> flags(known.begin(), known.end());
    flags.insert(flags.end(), common_flags.begin(), common_flags.end());
    const GetoptTables tables = getopt_tables(flags);
    std::vector<std::string> copies = call.words;
    std::vector<char*> words(copies.size());
    std::ranges::transform(copies, words.begin(), [](std::string& word) { return word.data(); });

    Flags given;
    optind = 0;
    const int count = static_cast<int>(words.size());
    for (int code = 0;
         (code = ::getopt_long(count, words.data(), tables.letters.c_str(), tables.names.data(), nullptr)) != -1;) {
        if (code == '?' || code == ':') {
            const bool is_letter = optopt != 0 && optopt < first_long_code;
            const std::string word =
                is_letter ? std::string{'-', static_cast<char>(optopt)} : words[static_cast<std::size_t>(optind - 1)];
            return code == ':'
                       ? fail("option '{}' requires an argument", word)
                       : fail("the local queue does not know the option '{}'; try '{} --help'", word, copies.front());
        }
        const Flag& flag = code >= first_long_code ? flags[static_cast<std::size_t>(code - first_long_code)]
                                                   : *std::ranges::find(flags, static_cast<char>(code), &Flag::letter);
        given.values_.emplace(flag.name, optarg != nullptr ? optarg : "");
    }
    given.operands_.assign(words.begin() + optind, words.end());
    given.take_variables(call, flags);
    return given;
}

void Flags::take_variables(const QueueCall& call, std::span<const Flag> known) {
    const Flags typed = *this;
    const std::string prefix = to_upper(call.words.front()) + '_';
    for (const auto& [name, given] : own_environment()) {
        if (name == "SLURM_CLUSTERS" && !has("clusters")) {
            values_.emplace("clusters", given.text);
        }
        if (!name.starts_with(prefix)) {
            continue;
        }
        const std::string ending = name.substr(prefix.size());
        const auto flag = std::ranges::find_if(
            known, [&](const Flag& each) { return each.variable != nullptr && ending == each.variable; });
        if (flag == known.end()) {
            call.say("warning: the local queue ignores " + name);
            continue;
        }
        const bool is_off = flag->value == Flag::Value::none &&
                            (equal_ignoring_case(given.text, "false") || equal_ignoring_case(given.text, "f"));
        if (!is_off && !typed.has(flag->name) &&
            std::ranges::none_of(split_words(flag->overruled_by),
                                 [&](std::string_view other) { return typed.has(other); })) {
            values_.emplace(flag->name, given.text);
        }
    }
}

std::string Flags::value(std::string_view name) const {
    const auto [first, last] = values_.equal_range(name);
    return first == last ? std::string() : std::prev(last)->second;
}

std::vector<std::string> Flags::list(std::string_view name) const {
    std::vector<std::string> items;
    for (auto [entry, last] = values_.equal_range(name); entry != last; ++entry) {
        for (const std::string_view item : split_outside_brackets(entry->second, ',')) {
            items.emplace_back(item);
        }
    }
    return items;
}

bool Flags::admits(std::string_view name, std::string_view item) const {
    return !has(name) || std::ranges::count(list(name), item) > 0;
}

TableFormat Flags::table_format(std::string_view usual) const {
    if (has("Format")) {
        return parse_named_format(value("Format"));
    }
    return has("format") ? parse_letter_format(value("format")) : parse_letter_format(usual);
}

Result<int> with_flags(const QueueCall& call, std::span<const Flag> known,
                       Result<int> (*body)(const QueueCall&, const Flags&)) {
    const auto flags = Flags::read(call, known);
    if (!flags) {
        return pass_on(flags);
    }
    if (flags->has("help") || flags->has("usage")) {
        return call.print_usage();
    }
    if (flags->has("version")) {
        return call.print_version();
    }
    const Result<> checked = flags->has("clusters") ? call.check_cluster(flags->value("clusters")) : Result<>();
    return checked ? body(call, *flags) : pass_on(checked);
}

std::string listing_preamble(const Flags& flags) {
    if (flags.has("noheader")) {
        return {};
    }
    return (flags.has("long") ? format_listing_time(current_time()) + '\n' : "") +
           (flags.has("clusters") ? "CLUSTER: " + flags.value("clusters") + '\n' : "");
}

}  // namespace gresly
