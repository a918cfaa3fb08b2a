#pragma once

#include "gresly/model/hardware.hpp"
#include "gresly/model/registration.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gresly::node_boot {

/// How many GPUs of a type a node is to have.
struct WantedType {
    /// Empty: any.
    std::string type;
    std::uint64_t count = 0;
};

/// The type that each detected GPU takes: the longest of those wanted that is part of its name, or else none (""). A
/// GPU whose name the evidence does not show in full takes a type that it may have and that is short of GPUs.
std::vector<std::string> assign_types(std::span<const NodeDevice> detected, const Machine& machine,
                                      std::vector<WantedType> wanted);

}  // namespace gresly::node_boot
