#pragma once

#include "gresly/model/node_setup.hpp"
#include "gresly/model/registration.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gresly::node_boot {

/// Which device files a node has, and which GPU each belongs to, as far as the evidence tells.
class DeviceFileMap {
public:
    explicit DeviceFileMap(const NodeSetup& setup);

    /// Only if the evidence shows it, or no driver makes such a name.
    [[nodiscard]] bool is_missing(const std::string& path) const;
    /// Assumed where the GPU's minor number is unknown.
    [[nodiscard]] const std::string& file_of(std::size_t gpu) const { return gpu_files_[gpu]; }
    /// Sets which GPU or MIG instance a device's files stand for.
    void identify(NodeDevice& device) const;

private:
    struct Owner {
        int gpu = 0;
        std::optional<int> mig_instance;
    };

    void assume_minors(const NodeSetup& setup);
    [[nodiscard]] bool lacks_gpu_file(const std::string& path) const;

    const Machine* machine_;
    std::vector<std::string> gpu_files_;
    std::unordered_map<std::string, Owner> owners_;
    /// With minor numbers unknown: the files that gres.conf lists past the number of GPUs.
    std::vector<std::string> surplus_;
    bool minors_are_known_ = true;
};

/// Of a vendor's first GPU, its second, and so on.
int usual_minor(Vendor vendor, int position);
/// Whether a path can be a device. Any other is taken for a regular file.
bool lies_in_dev(std::string_view path);
/// The number that ends a file's name.
std::optional<int> number_in_name(std::string_view path);

}  // namespace gresly::node_boot
