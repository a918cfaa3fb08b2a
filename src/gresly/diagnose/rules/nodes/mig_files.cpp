// The files of one MIG instance, listed as if each were a GPU.
#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"
#include "gresly/model/hardware.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gresly {
namespace {

/// The first GPU instance that File names together with one of its compute instances.
std::optional<MigFileOwner> instance_split_by(const GresLine& line) {
    constexpr std::string_view stem = "/dev/nvidia-caps/nvidia-cap";
    std::set<int> minors;
    for (const std::string& path : line.file ? devices_on(line) : std::span<const std::string>()) {
        minors.insert(path.starts_with(stem) ? parse_integer(without_prefix(path, stem)).value_or(0) : 0);
    }
    for (const int minor : minors) {
        const std::optional<MigFileOwner> owner = owner_of_mig_file(minor);
        if (owner && owner->instance_minor != minor && minors.contains(owner->instance_minor)) {
            return owner;
        }
    }
    return std::nullopt;
}

/// What to write for the line's File. Empty unless it holds just one instance.
std::string as_multiple_files(const GresLine& line, MigFileOwner instance) {
    const std::string parent = fmt::format("/dev/nvidia{}", instance.gpu_minor);
    std::vector<std::string> files(devices_on(line).begin(), devices_on(line).end());
    std::erase(files, parent);
    const bool is_one = files.size() == 2 && (!line.count || line.count->value == 1);
    return is_one ? fmt::format("MultipleFiles={},{}", parent, join(files, ",")) : "";
}

}  // namespace

NodeFinding find_split_mig_instances(const NodeCase& node) {
    Fix fix{"give each instance a line with MultipleFiles=, naming its GPU's file and its own two"};
    const GresLine* first = nullptr;
    bool rewrites_all = true;
    for (const GresLine* const line : node.lines_of("gpu")) {
        const std::optional<MigFileOwner> instance = instance_split_by(*line);
        if (!instance || !line->file) {
            continue;
        }
        const std::string setting = as_multiple_files(*line, *instance);
        if (first == nullptr && !setting.empty()) {
            fix.summary += ": " + setting;
        }
        first = first == nullptr ? line : first;
        rewrites_all = rewrites_all && !setting.empty();
        const Span old = node.remove_setting(*line, line->file->at).at;
        fix.edits.push_back({old, old.begin == line->at.begin ? setting + " " : " " + setting});
    }
    if (first == nullptr || !first->file || (node.setup.definition != nullptr && node.declared_gpus() == 0)) {
        return std::nullopt;
    }
    if (!rewrites_all) {
        fix.edits.clear();
    }
    Finding finding = node.failure(
        RuleId::mig_files_counted_apart, "File makes a GPU of each file of a MIG instance",
        {{first->file->at, fmt::format("counted as {} GPUs", devices_on(*first).size())}, node.declaration()},
        fmt::format("a job on {} is given only a part of an instance's files", node.nodes));
    finding.severity = Severity::error;
    finding.fix = std::move(fix);
    return finding;
}

}  // namespace gresly
