#include "gresly/evidence/hardware.hpp"

#include "gresly/read/hardware/hardware_json.hpp"

namespace gresly {

HardwareEvidence gather_hardware(const Inputs& inputs) {
    HardwareEvidence evidence;
    for (const Document& document : inputs.documents) {
        if (document.kind != DocumentKind::hardware) {
            continue;
        }
        for (DescribedHosts& entry :
             read_hardware_json(inputs.view(document)).value_or(std::vector<DescribedHosts>())) {
            for (std::string& host : entry.hosts) {
                evidence.index_of_host[std::move(host)] = evidence.machines.size();
            }
            evidence.machines.push_back(std::move(entry.machine));
        }
    }
    return evidence;
}

void attribute_hardware(HardwareEvidence& /*hardware*/, std::span<const ExpectedNode> /*nodes*/) {}

}  // namespace gresly
