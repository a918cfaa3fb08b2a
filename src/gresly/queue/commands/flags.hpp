#pragma once

#include "gresly/queue/commands/call.hpp"
#include "gresly/queue/show/table.hpp"

#include <map>
#include <span>

namespace gresly {

struct Flag {
    enum class Value : std::uint8_t { none, required, optional };

    const char* name;
    char letter = '\0';
    Value value = Value::none;
    /// What follows "SQUEUE_" or the like in the name of a variable that stands for it.
    const char* variable = nullptr;
    /// Options that overrule the variable, with blanks between.
    std::string_view overruled_by;
    const char* other_name = nullptr;
};

/// The command line of a command that looks at the queue or controls it. sbatch and srun have read/options.
class Flags {
public:
    /// Takes abbreviations, as Slurm does, and also --clusters, --help, --usage, --verbose and --version.
    static Result<Flags> read(const QueueCall& call, std::span<const Flag> known);

    /// By its long name.
    [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
    /// The last value given, or empty.
    [[nodiscard]] std::string value(std::string_view name) const;
    /// The items of all its comma-separated values.
    [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
    /// True if the option was not given, or lists the item.
    [[nodiscard]] bool admits(std::string_view name, std::string_view item) const;
    [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
    /// From --Format or --format, or else `usual`, which is in --format's notation.
    [[nodiscard]] TableFormat table_format(std::string_view usual) const;

private:
    /// Warns of those of the command's variables that stand for no option here.
    void take_variables(const QueueCall& call, std::span<const Flag> known);

    std::multimap<std::string, std::string, std::less<>> values_;
    std::vector<std::string> operands_;
};

/// Reads the command line, answers --help and --version, checks --clusters, and otherwise runs `body`.
Result<int> with_flags(const QueueCall& call, std::span<const Flag> known,
                       Result<int> (*body)(const QueueCall&, const Flags&));

/// "CLUSTER: NAME" and the time, as squeue and sinfo print them above a listing.
std::string listing_preamble(const Flags& flags);

}  // namespace gresly
