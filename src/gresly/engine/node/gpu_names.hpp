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

/// Orders devices by their files' names, with /dev/nvidia9 before /dev/nvidia10.
bool file_precedes(const NodeDevice& left, const NodeDevice& right);

/// The type that each detected GPU takes: the longest that is part of its name and still short of GPUs, or else none
/// (""). GPUs with longer names choose first. One whose name the evidence does not show in full takes any type that it
/// may have.
std::vector<std::string> assign_types(std::span<const NodeDevice> detected, const Machine& machine,
                                      std::vector<WantedType> wanted);

}  // namespace gresly::node_boot
