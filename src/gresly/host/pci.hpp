#pragma once

#include "gresly/model/hardware.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// The GPUs that sysfs shows, in PCI order, whether a driver serves them or not. Cards that are passed through
/// to a virtual machine and Intel's integrated graphics are left out.
std::vector<Gpu> gpus_on_pci_bus(const std::string& root);

/// The operating system's ids of the CPUs near a card.
std::optional<Indexes> cpus_near_card(const std::string& root, const std::string& pci_address);

}  // namespace gresly
