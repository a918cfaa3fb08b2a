#pragma once

#include "support/evidence.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace gresly {

/// A script whose directives start on line 2.
inline std::string batch_script(const std::vector<std::string>& directives, const std::string& body = "./solve") {
    std::string text = "#!/bin/bash\n";
    for (const std::string& directive : directives) {
        text += "#SBATCH " + directive + "\n";
    }
    return text + body + "\n";
}

inline const std::string mixed_cluster = R"(SlurmctldHost=ctl
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
GresTypes=gpu
NodeName=a[1-2] CPUs=32 RealMemory=256000 Gres=gpu:a100:4 Features=nvlink
NodeName=t[1-2] CPUs=16 RealMemory=64000 Gres=gpu:t4:2
NodeName=c[1-2] CPUs=64 RealMemory=128000
PartitionName=cpu Nodes=c[1-2] Default=YES
PartitionName=gpu Nodes=a[1-2],t[1-2],c1 MaxTime=12:00:00 MaxNodes=3
PartitionName=long Nodes=t2
)";

/// The first problem as "rule file:line: message => fix".
inline std::string first_problem(const CheckResult& checked) {
    if (checked.problems().empty()) {
        return "none";
    }
    const Finding& finding = checked.diagnosis.findings.front();
    return checked.problems().front() + ": " + finding.message + (finding.fix ? " => " + finding.fix->summary : "");
}

inline std::string problem_of(const std::vector<std::string>& directives, Files cluster = {}) {
    cluster["job.sh"] = batch_script(directives);
    return first_problem(check(cluster, "24.11"));
}

/// A file after its fixes, which must leave no problem.
inline std::string corrected(const Files& files, const std::string& path, std::string_view release = "24.11") {
    const Files fixed = check(files, release).fixed();
    EXPECT_THAT(check(fixed, release).problems(), testing::IsEmpty());
    return fixed.at(path);
}

}  // namespace gresly
