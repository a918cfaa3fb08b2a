#include "gresly/engine/node/steps.hpp"
#include "gresly/model/node_behaviours.hpp"

#include <algorithm>
#include <unordered_map>

namespace gresly::node_boot {
namespace {

using namespace node_reason;

/// slurmd takes one bare count, or lines that all name files.
void check_records(Boot& boot, const Resource& resource) {
    const std::vector<Record>& records = resource.records;
    const auto bare = std::ranges::find_if_not(records, &Record::has_files);
    if (records.size() < 2 || bare == records.end() || !records.back().device.entry) {
        return;
    }
    SharedCountDiffers cause{.entry = *records.back().device.entry, .line = std::nullopt, .listed = 0};
    for (const Record& record : records) {
        if (record.device.line) {
            cause.line = record.device.line;
            cause.listed = add_counts(cause.listed, record.count);
        }
    }
    boot.stop(cause);
}

/// The later GPUs get the remainder.
void spread_evenly(const Record& record, std::vector<Record>& shares) {
    std::uint64_t left = record.count;
    for (std::size_t index = 0; index < shares.size(); ++index) {
        shares[index].count = left / (shares.size() - index);
        shares[index].device.line = record.device.line;
        shares[index].device.entry = record.device.entry;
        left -= shares[index].count;
    }
}

void spread_by_file(Boot& boot, const std::vector<Record>& records, std::vector<Record>& shares) {
    std::unordered_map<std::string, Record*> by_file;
    for (Record& share : shares) {
        // The last file tells a MIG instance from the others of its GPU.
        by_file.emplace(share.device.files.back(), &share);
    }
    std::vector<Record> devices;
    for (const Record& record : records) {
        append_devices(record, devices);
    }
    for (const Record& device : devices) {
        const auto found = by_file.find(device.device.files.back());
        if (found != by_file.end()) {
            found->second->count = device.count;
            found->second->device.line = device.device.line;
            found->second->device.entry = device.device.entry;
            by_file.erase(found);
        } else {
            boot.note(SharedFileUnknown{*device.device.line, device.device.files.front()});
        }
    }
}

void share_resource(Boot& boot, const std::vector<Record>& gpus, Resource& resource) {
    const bool gpus_are_unseen = boot.result.assumed.declaration && boot.working_detector != Detector::off;
    if (gpus.empty()) {
        if (!gpus_are_unseen) {
            boot.stop(SharedWithoutGpu{resource.name});
        }
        return;
    }
    std::vector<Record> shares = gpus;
    for (Record& share : shares) {
        share.count = 0;
        share.device.line.reset();
        share.device.entry.reset();
        share.device.links.clear();
    }
    const auto is_unlisted = [](const Record& record) { return !record.device.line; };
    const auto is_assumed = [](const Record& gpu) { return gpu.device.is_assumed; };
    const bool lines_are_unseen =
        !boot.setup.config.gres->is_complete() && std::ranges::any_of(resource.records, is_unlisted);
    if (!lines_are_unseen) {
        check_records(boot, resource);
    }
    if (std::ranges::all_of(resource.records, &Record::has_files) && std::ranges::none_of(gpus, is_assumed)) {
        spread_by_file(boot, resource.records, shares);
    } else {
        boot.shares_are_assumed = resource.records.size() > 1 || lines_are_unseen;
        spread_evenly({.device = resource.records.front().device, .count = resource.total()}, shares);
    }
    resource.records = std::move(shares);
}

std::vector<Record> one_record_each(Boot& boot, std::vector<Record> gpus) {
    const auto has_several_files = [](const Record& record) { return record.joined && record.device.files.size() > 1; };
    const bool splits =
        !boot.release.has(behaviour::sharing_keeps_multiple_files) && std::ranges::any_of(gpus, has_several_files);
    if (splits) {
        boot.note(FilesCountedApart{});
    }
    std::vector<Record> devices;
    for (Record& record : gpus) {
        if (splits) {
            record.joined = false;
            record.count = record.device.files.size();
        }
        if (devices.size() < most_devices) {
            append_devices(record, devices);
        }
    }
    return devices;
}

}  // namespace

void share_gpus(Boot& boot) {
    Resource* const gpus = boot.resource("gpu");
    if (gpus == nullptr || std::ranges::none_of(boot.resources, &Resource::shared)) {
        return;
    }
    gpus->records = one_record_each(boot, std::move(gpus->records));
    for (Resource& resource : boot.resources) {
        if (resource.shared && !resource.records.empty()) {
            share_resource(boot, gpus->records, resource);
        }
    }
}

}  // namespace gresly::node_boot
