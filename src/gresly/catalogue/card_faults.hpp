#pragma once

#include "gresly/model/hardware.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gresly {

/// What a fault calls for, the gravest first.
enum class Remedy : std::uint8_t {
    replace,
    reboot,
    reset,
    start_fabric_manager,
    reset_when_idle,
    watch,
    correct_program
};

struct CardFaultMeaning {
    CardFaultKind kind;
    /// In hardware.json.
    std::string_view name;
    /// Follows the card's name.
    std::string_view text;
    Remedy remedy;
};

std::span<const CardFaultMeaning> card_fault_meanings();
const CardFaultMeaning& meaning_of(CardFaultKind kind);

/// "has uncorrectable ECC errors (7 since the driver was loaded)".
std::string describe(const CardFault& fault);

struct XidMeaning {
    std::string_view text;
    Remedy remedy;
};

/// The remedy is the immediate action of NVIDIA's Xid catalogue. Nothing for a number that gresly does not know.
std::optional<XidMeaning> meaning_of_xid(int number);

std::string_view describe(Remedy remedy, Vendor vendor);

}  // namespace gresly
