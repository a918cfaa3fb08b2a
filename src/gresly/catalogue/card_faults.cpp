#include "gresly/catalogue/card_faults.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace gresly {
namespace {

constexpr auto fault_meanings = std::to_array<CardFaultMeaning>({
    {CardFaultKind::remap_failed, "remap-failed", "could not remap a bad row of its memory", Remedy::replace},
    {CardFaultKind::sram_worn_out, "sram-threshold", "is past NVIDIA's threshold for SRAM errors", Remedy::replace},
    {CardFaultKind::needs_reset, "needs-reset", "needs a reset, as its driver says", Remedy::reset},
    {CardFaultKind::uncorrectable_ecc, "uncorrectable-ecc", "has uncorrectable ECC errors", Remedy::reset},
    {CardFaultKind::fabric_not_ready, "fabric-not-ready", "has not joined the NVSwitch fabric",
     Remedy::start_fabric_manager},
    {CardFaultKind::remap_pending, "remap-pending", "has bad memory that is taken out of use only at its next reset",
     Remedy::reset_when_idle},
    {CardFaultKind::query_fails, "query-fails", "answers some queries with an error", Remedy::reset_when_idle},
    {CardFaultKind::inforom_corrupt, "inforom-corrupt",
     "has a corrupt infoROM, where it keeps its record of bad memory", Remedy::watch},
});

struct XidRow {
    /// Separated by spaces.
    std::string_view numbers;
    XidMeaning meaning;
};

constexpr auto xid_rows = std::to_array<XidRow>({
    {"11 25 32 69 80", {"the program sent the GPU a bad command or data", Remedy::correct_program}},
    {"13", {"a kernel of the program faulted, as with an index out of range", Remedy::correct_program}},
    {"31", {"the program touched an address that it had not mapped", Remedy::correct_program}},
    {"43", {"the driver ended a program after a fault of its own", Remedy::correct_program}},
    {"45", {"the driver cleaned up after a program that was killed, or after another error", Remedy::correct_program}},
    {"8", {"the GPU stopped working on a program, which must be restarted", Remedy::watch}},
    {"39 40 41 70 71 72 75 76 77 85", {"a copy engine failed for one program, which must be restarted", Remedy::watch}},
    {"60 68 82 83 84 86 88 89 96 97 98 99 100 101 102 103 104 105",
     {"a video or image engine failed for one program, which must be restarted", Remedy::watch}},
    {"14 37 38 44 66 67 106 107 108 137 141 157", {"an event for which NVIDIA asks no action at once", Remedy::watch}},
    {"63", {"a row or page of memory is marked to be taken out of use at the next reset", Remedy::watch}},
    {"92", {"many single-bit ECC errors were corrected", Remedy::watch}},
    {"94", {"an uncorrectable memory error ended one program, and no other was harmed", Remedy::watch}},
    {"46", {"the GPU stopped answering", Remedy::reset}},
    {"48 171 172", {"an uncorrectable, double-bit ECC error", Remedy::reset}},
    {"62", {"a micro-controller of the GPU halted", Remedy::reset}},
    {"64", {"bad memory could not be taken out of use", Remedy::reset}},
    {"74", {"an NVLink error, of this card or of the one at the other end", Remedy::reset}},
    {"95", {"an uncorrectable memory error that was not held to one program", Remedy::reset}},
    {"109", {"a switch between programs timed out", Remedy::reset}},
    {"110", {"a security fault", Remedy::reset}},
    {"119 120", {"the GPU's own processor (GSP) failed or does not answer", Remedy::reset}},
    {"136", {"an NVLink could not be trained", Remedy::reset}},
    {"140", {"an ECC error from which the driver could not recover", Remedy::reset}},
    {"143", {"the GPU failed to start", Remedy::reset}},
    {"154", {"the driver asks for a reset or a reboot after another error", Remedy::reset}},
    {"156 158", {"a fault after which NVIDIA asks for a reset", Remedy::reset}},
    {"54", {"a power cable is not connected to the card", Remedy::reboot}},
    {"79", {"the GPU has fallen off the bus", Remedy::reboot}},
});

}  // namespace

std::span<const CardFaultMeaning> card_fault_meanings() {
    return fault_meanings;
}

const CardFaultMeaning& meaning_of(CardFaultKind kind) {
    return *std::ranges::find(fault_meanings, kind, &CardFaultMeaning::kind);
}

std::string describe(const CardFault& fault) {
    const std::string_view text = meaning_of(fault.kind).text;
    return fault.kind == CardFaultKind::uncorrectable_ecc
               ? fmt::format("{} ({} since the driver was loaded)", text, fault.count)
               : std::string(text);
}

std::optional<XidMeaning> meaning_of_xid(int number) {
    const std::string word = std::to_string(number);
    const auto* const row = std::ranges::find_if(
        xid_rows, [&](const XidRow& each) { return std::ranges::count(split_words(each.numbers), word) > 0; });
    return row == xid_rows.end() ? std::nullopt : std::optional(row->meaning);
}

std::string_view describe(Remedy remedy, Vendor vendor) {
    switch (remedy) {
    case Remedy::replace: return "drain the node, and have the vendor test and replace the card";
    case Remedy::reboot:
        return "drain the node and power-cycle it; check the card's seat and cables, and replace it if the fault "
               "returns";
    case Remedy::reset:
        return vendor == Vendor::amd
                   ? "drain the node, then reset the card (amd-smi reset --gpureset) or reboot; replace it if the "
                     "fault returns"
                   : "drain the node, then reset the card (nvidia-smi -r) or reboot; replace it if the fault returns";
    case Remedy::start_fabric_manager:
        return "run 'systemctl enable --now nvidia-fabricmanager' on the node, with the version of the driver; its log "
               "says why if it exits";
    case Remedy::reset_when_idle: return "reset the card or reboot when the node is next idle";
    case Remedy::watch:
        return "leave the node in service; if this returns with different programs, test the card with 'dcgmi diag -r "
               "3'";
    case Remedy::correct_program: break;
    }
    return "run the program under compute-sanitizer; suspect the card only if sound programs fail on it too";
}

}  // namespace gresly
