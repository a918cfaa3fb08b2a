#pragma once

#include "gresly/queue/process/spawn.hpp"
#include "gresly/queue/site/site.hpp"
#include "gresly/queue/store/folder.hpp"

namespace gresly {

/// Makes a rehearsal's processes seem to run on the cluster's nodes. On this machine's own queue it changes nothing.
class PretendedNodes {
public:
    static Result<PretendedNodes> of(const Site& site, const QueueFolder& folder);

    /// With no node, the process keeps this machine's name, as on a login node.
    void place(ProcessStart& start, const std::string& node) const;

    /// What a rehearsal on this machine lacks. Empty if nothing.
    [[nodiscard]] std::string_view shortcoming() const;

private:
    bool is_rehearsal_ = false;
    bool has_real_gpus_ = false;
    /// Null where the system forbids them.
    std::shared_ptr<const Namespaces> namespaces_;
};

}  // namespace gresly
