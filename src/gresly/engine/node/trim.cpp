#include "gresly/base/text.hpp"
#include "gresly/engine/node/declared.hpp"
#include "gresly/engine/node/steps.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace gresly::node_boot {
namespace {

using namespace node_reason;

void check_types_agree(Boot& boot, const Declared& declared) {
    const DeclaredType* const untyped = declared.find("");
    if (untyped == nullptr || untyped->count == 0 || !declared.is_typed()) {
        return;
    }
    const DeclaredType& typed = untyped == &declared.types.front() ? declared.types[1] : declared.types.front();
    boot.stop(TypeOnSomeEntries{untyped->entry, typed.entry});
}

bool suits(const DeclaredType& declared, const Record& record) {
    return declared.type.empty() || equal_ignoring_case(declared.type, record.device.type);
}

void cut_to(Boot& boot, const Resource& resource, std::uint64_t count, Record& record) {
    std::vector<std::string>& files = record.device.files;
    LineBeyondCount beyond{*record.device.line, {}};
    if (!resource.shared && files.size() > count) {
        beyond.files.assign(files.begin() + static_cast<std::ptrdiff_t>(count), files.end());
        files.resize(count);
    }
    record.count = count;
    boot.note(std::move(beyond));
}

/// Moves the lines that suit an entry to `kept` until it is full, and makes up any shortfall with a bare count.
void fill_entry(Boot& boot, const Resource& resource, const DeclaredType& declared, std::vector<Record>& lines,
                std::vector<Record>& kept) {
    std::uint64_t wanted = declared.count;
    std::vector<Record> others;
    for (Record& record : lines) {
        if (wanted == 0 || !suits(declared, record)) {
            others.push_back(std::move(record));
            continue;
        }
        if (record.count > wanted) {
            cut_to(boot, resource, wanted, record);
        }
        wanted -= record.count;
        record.device.entry = declared.entry;
        if (declared.type.empty()) {
            record.device.type.clear();
        }
        kept.push_back(std::move(record));
    }
    lines = std::move(others);
    if (wanted == 0) {
        return;
    }
    if (wanted < declared.count && resource.name != "gpu" && !resource.shared) {
        boot.note(CountFilledIn{declared.entry, *kept.back().device.line, declared.count - wanted});
    }
    kept.push_back({.device = {.type = declared.type, .entry = declared.entry}, .count = wanted});
}

void note_left_over(Boot& boot, const Declared& declared, const Record& record) {
    if (std::ranges::any_of(declared.types, [&](const DeclaredType& each) { return suits(each, record); })) {
        boot.note(LineBeyondCount{*record.device.line, record.device.files});
    } else {
        boot.note(LineNotDeclared{*record.device.line, !declared.types.empty()});
    }
}

void drop_misnamed(Boot& boot, std::vector<Record>& records) {
    for (const Record& record : records) {
        if (record.misnamed) {
            boot.note(LineNotInGresTypes{*record.device.line});
        }
    }
    std::erase_if(records, std::mem_fn(&Record::misnamed));
}

void trim_resource(Boot& boot, Resource& resource) {
    const Declared declared = declared_by(boot.setup.definition, resource.name);
    check_types_agree(boot, declared);
    std::vector<Record> lines = std::exchange(resource.records, {});
    for (const DeclaredType& type : declared.types) {
        fill_entry(boot, resource, type, lines, resource.records);
    }
    if (resource.name != "gpu" || boot.working_detector == Detector::off) {
        drop_misnamed(boot, resource.records);
    }
    drop_misnamed(boot, lines);
    for (const Record& record : lines) {
        note_left_over(boot, declared, record);
    }
}

}  // namespace

void trim_to_declared(Boot& boot) {
    if (boot.result.assumed.declaration) {
        return;
    }
    for (Resource& resource : boot.resources) {
        trim_resource(boot, resource);
    }
}

}  // namespace gresly::node_boot
