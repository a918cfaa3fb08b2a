#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/simulate/cluster.hpp"
#include "gresly/simulate/job_cluster.hpp"
#include "gresly/simulate/script.hpp"

#include <memory>
#include <optional>
#include <string>

namespace gresly {

/// Something that gresly does not model or was not shown, and that may overturn the engine's verdict.
struct Doubt {
    enum class About : std::uint8_t {
        /// The job goes to a partition that the evidence leaves out.
        unseen_partition,
        /// -M sends it to another cluster.
        other_cluster,
        /// A job_submit plugin may rewrite it.
        submit_plugin,
        /// A QOS or a reservation may lift the partition's limit.
        lifted_limit,
    };

    About about = About::unseen_partition;
    /// The option or setting.
    Span at;
};

/// A job from its submission to each process's GPU.
struct JobOutcome : JobCluster {
    /// What the command checked the request against.
    GresSupport submit_host;
    Admission admission;
    std::optional<Doubt> doubt;
    /// Empty unless the job has an allocation.
    ScriptOutcome script;

    [[nodiscard]] Verdict verdict() const { return doubt ? Verdict::unknown : admission.verdict(); }
};

/// Tries jobs on the cluster of one body of evidence, which must outlive it.
class JobSimulator {
public:
    JobSimulator(const Inputs& inputs, const ClusterEvidence& evidence, const ClusterOutcome& registration,
                 Release release);

    /// The job's fate on the idle cluster, without its script. `host` is where it is submitted, or empty.
    [[nodiscard]] JobOutcome admit(const Request& request, std::string_view host) const;
    /// The same, and then the script. A job that the evidence shows to have been accepted, and that the cluster
    /// which is shown would refuse or cannot place, runs on an assumed one.
    [[nodiscard]] JobOutcome run(const Submission& submission) const;

private:
    [[nodiscard]] std::optional<Doubt> doubt_about(const JobOutcome& outcome) const;

    const Inputs& inputs_;
    const ClusterEvidence& evidence_;
    Release release_;
    std::shared_ptr<const Cluster> shown_;
};

}  // namespace gresly
