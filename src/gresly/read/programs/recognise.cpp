#include "gresly/read/programs/recognise.hpp"

#include <re2/re2.h>

namespace gresly {
namespace {

/// Only the start of a text is looked at, since it may be a large log.
bool opening_has(std::string_view text, const LazyRE2& pattern) {
    const std::string_view opening = text.substr(0, std::size_t{1} << 16U);
    return RE2::PartialMatch(re2::StringPiece(opening.data(), opening.size()), *pattern);
}

// A traceback quotes code too, and a batch script may hold any of these in a here-document.
const LazyRE2 traceback_line{R"((?m)^(?:\S+ ){0,2}\s*(?:Traceback \(most recent|File ".*", line \d+))"};
const LazyRE2 shell_header{R"(\A(?:\x{FEFF})?\s*#! ?\S*(?:/|env )(?:ba|da|k|z|t?c)?sh\b|(?m:^[ \t]*#SBATCH[ \t]+-))"};

}  // namespace

bool looks_like_program(std::string_view text) {
    static const LazyRE2 python{
        R"((?m)\A#!.*python|^(?:import [\w.]+(?: as \w+|(?:, ?[\w.]+)*)[ \t\r]*(?:$|#|;)|from [\w.]+ import [\w(*]))"};
    static const LazyRE2 excerpt{
        R"((?m)^[ \t]*(?:[\w.]+ = )?(?:torch\.cuda\.set_device|(?:pl\.|L\.)?Trainer|jax\.distributed\.initialize|)"
        R"((?:torch\.distributed|dist)\.init_process_group)\(|^[ \t]*os\.environ\[.\w+_VISIBLE_DEVICES.\] *=)"};
    static const LazyRE2 accelerate{R"((?m)^distributed_type: )"};
    if (opening_has(text, shell_header)) {
        return false;
    }
    return opening_has(text, python) || opening_has(text, accelerate) ||
           (opening_has(text, excerpt) && !opening_has(text, traceback_line));
}

bool looks_like_container(std::string_view text) {
    static const LazyRE2 recipe{
        R"(\A(?:[ \t\r]*(?:#.*|ARG .*)?\n)*(?:FROM (?:--\S+ )?\S+(?: (?i:as) \S+)?[ \t\r]*(?:\n|\z)|)"
        R"((?i:bootstrap): \w))"};
    return opening_has(text, recipe);
}

bool looks_like_script(std::string_view text) {
    static const LazyRE2 misspelt_header{R"((?mi)^[ \t]*#+ ?(?:SBATCH|SLURM)[ \t]+--?\w)"};
    static const LazyRE2 launches{R"((?m)^[ \t]*(?:srun|torchrun|mpirun|accelerate launch|exec) +[-$"\w./])"};
    static const LazyRE2 prepares{R"((?m)^[ \t]*(?:export \w+=|module (?:load|purge)|source \S|conda activate))"};
    return opening_has(text, shell_header) || opening_has(text, misspelt_header) ||
           (opening_has(text, launches) && opening_has(text, prepares));
}

}  // namespace gresly
