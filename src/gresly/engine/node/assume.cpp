#include "gresly/base/text.hpp"
#include "gresly/engine/node/steps.hpp"

#include <algorithm>
#include <unordered_set>

namespace gresly::node_boot {
namespace {

/// The devices that a healthy gres.conf could still name, each handed out once.
class SpareGpus {
public:
    SpareGpus(const Boot& boot, const DeviceFileMap& files, const std::vector<Record>& records)
        : is_bounded_(boot.setup.machine->gpus.is_known()),
          vendor_(boot.working_detector == Detector::off ? Vendor::nvidia : vendor_of(boot.working_detector)) {
        for (const Record& record : records) {
            used_.insert(record.device.files.begin(), record.device.files.end());
        }
        const std::vector<Gpu>& gpus = boot.setup.machine->gpus.or_empty();
        for (std::size_t index = 0; index < std::min(gpus.size(), most_devices); ++index) {
            if (!used_.contains(files.file_of(index)) && !gpus[index].lost) {
                add(gpus[index], {.files = {files.file_of(index)}, .gpu = static_cast<int>(index)});
            }
        }
    }

    /// Of that type, if the machine has one.
    std::optional<NodeDevice> take(std::string_view type) {
        if (!is_bounded_) {
            return invent();
        }
        if (spare_.empty()) {
            return std::nullopt;
        }
        auto found =
            std::ranges::find_if(spare_, [&](const auto& each) { return contains_ignoring_case(each.type, type); });
        found = found == spare_.end() ? spare_.begin() : found;
        NodeDevice device = std::move(*found);
        spare_.erase(found);
        return device;
    }

private:
    void add(const Gpu& gpu, NodeDevice device) {
        device.type = detected_type(gpu.name);
        if (!gpu.mig || gpu.mig->empty()) {
            spare_.push_back(device);
        }
        for (std::size_t index = 0; gpu.mig && index < gpu.mig->size() && spare_.size() < most_devices; ++index) {
            spare_.push_back(device);
            spare_.back().type += "_" + (*gpu.mig)[index].profile;
            spare_.back().is_mig = true;
            spare_.back().mig_instance = static_cast<int>(index);
        }
    }

    std::optional<NodeDevice> invent() {
        while (used_.size() < most_devices) {
            const std::string file = device_file_of(Gpu{.vendor = vendor_, .minor = usual_minor(vendor_, next_++)});
            if (used_.insert(file).second) {
                return NodeDevice{.files = {file}};
            }
        }
        return std::nullopt;
    }

    bool is_bounded_;
    Vendor vendor_;
    std::unordered_set<std::string> used_;
    std::vector<NodeDevice> spare_;
    int next_ = 0;
};

/// Moves as much of a bare count to `result` as there are spare GPUs for.
void give_files(const Boot& boot, SpareGpus& spare, Record& record, std::vector<Record>& result) {
    for (; record.count > 0; --record.count) {
        std::optional<NodeDevice> device = spare.take(record.device.type);
        if (!device) {
            return;
        }
        device->type = record.device.type;
        device->cores = record.device.cores;
        device->line = record.device.line;
        device->entry = record.device.entry;
        device->variables = record.device.variables;
        device->is_assumed = true;
        result.push_back({.device = *std::move(device), .joined = true, .chose_variables = record.chose_variables});
        if (!record.chose_variables) {
            result.back().device.variables = variables_of(boot.working_detector, boot.release);
        }
    }
}

}  // namespace

void assume_unseen_gpus(Boot& boot, const DeviceFileMap& files, std::vector<Record>& records) {
    const bool detects = boot.working_detector != Detector::off;
    const bool by_detection = detects && !boot.setup.machine->gpus.is_known();
    const bool by_unseen_lines = !boot.setup.config.gres->is_complete() && !boot.setup.autodetect();
    const auto lacks_files = [](const Record& record) { return !record.has_files() && !record.count_only; };
    if (!(by_detection || by_unseen_lines) || std::ranges::none_of(records, lacks_files)) {
        return;
    }
    SpareGpus spare(boot, files, records);
    std::vector<Record> result;
    for (Record& record : records) {
        const std::uint64_t wanted = record.count;
        if (lacks_files(record)) {
            give_files(boot, spare, record, result);
        }
        if (!by_detection && record.count < wanted && record.device.entry) {
            boot.result.assumed.gres_conf = true;
            boot.note(node_reason::GpusAssumed{*record.device.entry, wanted - record.count});
        }
        result.push_back(std::move(record));
    }
    records = std::move(result);
}

}  // namespace gresly::node_boot
