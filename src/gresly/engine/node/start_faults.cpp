#include "gresly/engine/node/start_faults.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/setting_values.hpp"

#include "gresly/model/config_behaviours.hpp"
#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace gresly {
namespace {

using StartKind = StartFault::Kind;

class StartCheck {
public:
    StartCheck(const HostConfig& config, Release release) : config_(config), conf_(*config.slurm), release_(release) {}

    std::vector<StartFault> run(const TopologyListing& topology) && {
        for (const Setting& setting : conf_.settings) {
            for (const SettingWord& word : conf_.find(setting.key) == &setting
                                               ? words_of_setting(setting.key, setting.value)
                                               : std::vector<SettingWord>()) {
                check_word(setting, word);
            }
        }
        if (faults_.empty()) {
            check_preemption();
            check_prolog_flags();
            check_cgroups();
            check_topology(topology);
        }
        return std::move(faults_);
    }

private:
    void check_word(const Setting& setting, const SettingWord& word) {
        // A value that goes on in the next line is not one stretch of the file.
        const auto begin =
            setting.value_at.begin + static_cast<std::uint32_t>(text_before(setting.value, word.text).size());
        const Span at = setting.value_at.end - setting.value_at.begin == setting.value.size()
                            ? Span{setting.value_at.source, begin, begin + static_cast<std::uint32_t>(word.text.size())}
                            : setting.value_at;
        const std::string name =
            fmt::format("{} {}{}", word.key->prefix.empty() ? "flag" : "plugin", word.key->prefix, word.text);
        if (!word.known_on && !word.remedy.empty() && !release_.has(word.key->lenient_on)) {
            faults_.push_back({StartKind::misspelt,
                               word.key->stops,
                               fmt::format("{} has no {}", word.key->key, name),
                               at,
                               {},
                               std::string(word.remedy)});
        } else if (word.known_on && !release_.has(*word.known_on)) {
            const bool is_to_come = Release().has(*word.known_on);
            faults_.push_back({is_to_come ? StartKind::too_new : StartKind::removed,
                               word.key->stops,
                               fmt::format("only Slurm {} has the {}", describe(*word.known_on), name),
                               at,
                               {},
                               std::string(is_to_come ? "remove it, or upgrade Slurm" : word.remedy)});
        }
    }

    [[nodiscard]] Span place_of(std::string_view key) const {
        const Setting* const setting = conf_.find(key);
        return setting == nullptr ? Span() : setting->at;
    }

    [[nodiscard]] bool lacks(std::string_view key) const { return conf_.find(key) == nullptr && conf_.is_complete(); }

    void conflict(std::string_view key, std::string_view other, std::string cause, std::string remedy) {
        faults_.push_back(
            {StartKind::conflict, Daemons::both, std::move(cause), place_of(key), place_of(other), std::move(remedy)});
    }

    void check_preemption() {
        const auto mode = [&](std::string_view word) { return conf_.lists("PreemptMode", word); };
        const bool has_plugin =
            conf_.lists("PreemptType", "preempt/qos") || conf_.lists("PreemptType", "preempt/partition_prio");
        if (has_plugin && (lacks("PreemptMode") || mode("OFF"))) {
            conflict("PreemptType", "PreemptMode", "PreemptType is set while PreemptMode is off",
                     "set a PreemptMode such as REQUEUE, or remove PreemptType");
        } else if ((lacks("PreemptType") || conf_.lists("PreemptType", "preempt/none")) &&
                   (mode("REQUEUE") || mode("CANCEL") || mode("SUSPEND"))) {
            conflict("PreemptMode", "PreemptType", "PreemptMode is set with no PreemptType",
                     "set PreemptType=preempt/partition_prio or preempt/qos, or remove PreemptMode");
        } else if (mode("SUSPEND") && !mode("GANG")) {
            conflict("PreemptMode", "", "PreemptMode=SUSPEND lacks GANG", "write PreemptMode=SUSPEND,GANG");
        }
    }

    void check_prolog_flags() {
        const auto flag = [&](std::string_view word) { return conf_.lists("PrologFlags", word); };
        const bool contains_jobs = flag("Contain") || flag("X11") || flag("RunInJob");
        if (contains_jobs && flag("NoHold")) {
            conflict("PrologFlags", "", "PrologFlags has NoHold beside Contain or a flag that implies it",
                     "remove NoHold");
        } else if (conf_.lists("JobContainerType", "job_container/tmpfs") && !contains_jobs &&
                   (lacks("PrologFlags") || place_of("PrologFlags").has_source()) &&
                   release_.has(behaviour::tmpfs_needs_contain)) {
            conflict("JobContainerType", "PrologFlags", "job_container/tmpfs is set without PrologFlags=Contain",
                     "add Contain to PrologFlags");
        }
    }

    void check_cgroups() {
        if (!config_.cgroup->lists("CgroupPlugin", "disabled")) {
            return;
        }
        for (const std::string_view key : {"TaskPlugin", "ProctrackType", "JobAcctGatherType"}) {
            const Setting* const setting = conf_.find(key);
            if (setting == nullptr ? key == "ProctrackType" && conf_.is_complete()
                                   : contains(setting->value, "cgroup")) {
                faults_.push_back({StartKind::conflict, Daemons::slurmd,
                                   fmt::format("CgroupPlugin is disabled while {} uses cgroups{}", key,
                                               setting == nullptr ? " by default" : ""),
                                   config_.cgroup->find("CgroupPlugin")->at, place_of(key),
                                   "remove CgroupPlugin=disabled, or use no cgroup plugin for TaskPlugin, "
                                   "ProctrackType and JobAcctGatherType"});
                return;
            }
        }
    }

    void broken(Span at, Span other, std::string cause, std::string remedy) {
        faults_.push_back({StartKind::topology, Daemons::both, std::move(cause), at, other, std::move(remedy)});
    }

    void check_topology(const TopologyListing& topology) {
        const bool wants_tree = conf_.lists("TopologyPlugin", "topology/tree");
        if (topology.units.empty() ||
            (!topology.is_yaml && !wants_tree && !conf_.lists("TopologyPlugin", "topology/block"))) {
            return;
        }
        if (!topology.is_yaml && wants_tree != (topology.kind == TopologyKind::tree)) {
            broken(topology.units.back().name.at, place_of("TopologyPlugin"),
                   "topology.conf is written for another plugin than TopologyPlugin names",
                   "use SwitchName lines with topology/tree, and BlockName lines with topology/block");
            return;
        }
        std::map<std::string_view, const TopologyUnit*> units;
        for (const TopologyUnit& unit : topology.units) {
            if (const auto [first, is_new] = units.emplace(unit.name.value, &unit); !is_new) {
                broken(unit.name.at, first->second->name.at,
                       fmt::format("the topology defines {} twice", unit.name.value),
                       "join the two lines, or rename one");
                return;
            }
        }
        for (const TopologyUnit& unit : topology.units) {
            const auto unknown = std::ranges::find_if(unit.switches.value,
                                                      [&](const std::string& name) { return !units.contains(name); });
            if (unknown != unit.switches.value.end() && !topology.is_excerpt && !topology.unread.has_source()) {
                broken(unit.switches.at, {},
                       fmt::format("switch {} has the child {}, which no line defines", unit.name.value, *unknown),
                       fmt::format("define {}, or take it out of the list", *unknown));
                return;
            }
            if (!unit.nodes.value.empty() && !unit.switches.value.empty() &&
                release_.has(behaviour::refuses_mixed_switch)) {
                broken(unit.switches.at, unit.nodes.at,
                       fmt::format("switch {} has both nodes and switches", unit.name.value),
                       "put its nodes under a leaf switch of their own");
                return;
            }
        }
        check_for_loop(topology);
    }

    /// Takes off switches whose children are all gone. What is left lies on a loop or above one.
    void check_for_loop(const TopologyListing& topology) {
        std::map<std::string_view, std::size_t> children_left;
        std::multimap<std::string_view, std::string_view> parents;
        for (const TopologyUnit& unit : topology.units) {
            children_left[unit.name.value] = unit.switches.value.size();
            for (const std::string& child : unit.switches.value) {
                children_left.try_emplace(child, 0);
                parents.emplace(child, unit.name.value);
            }
        }
        std::vector<std::string_view> gone;
        for (const auto& [name, count] : children_left) {
            if (count == 0) {
                gone.push_back(name);
            }
        }
        for (std::size_t next = 0; next < gone.size(); ++next) {
            for (auto [parent, end] = parents.equal_range(gone[next]); parent != end; ++parent) {
                if (--children_left[parent->second] == 0) {
                    gone.push_back(parent->second);
                }
            }
        }
        const auto stuck = std::ranges::find_if(
            topology.units, [&](const TopologyUnit& unit) { return children_left[unit.name.value] > 0; });
        if (stuck != topology.units.end()) {
            broken(stuck->switches.at, {}, fmt::format("the switches below {} form a loop", stuck->name.value),
                   "list under each switch only those below it");
        }
    }

    const HostConfig& config_;
    const SlurmConf& conf_;
    Release release_;
    std::vector<StartFault> faults_;
};

}  // namespace

std::vector<StartFault> start_faults(const HostConfig& config, const TopologyListing& topology, Release release) {
    return StartCheck(config, release).run(topology);
}

}  // namespace gresly
