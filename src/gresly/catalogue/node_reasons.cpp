#include "gresly/catalogue/node_reasons.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

constexpr std::string_view compare_size =
    "compare 'slurmd -C' on the node with its line in slurm.conf, correct the one that is wrong, and restart slurmd";
constexpr std::string_view wait_for_boot = "wait for it; if it stays out, look at its console and at RebootProgram";

constexpr auto known_node_reasons = std::to_array<KnownReason>({
    {"Not responding", "slurmd does not answer the controller",
     "see that the machine is on and slurmd runs ('systemctl status slurmd' and its log), and that munge, the clock "
     "and the slurmd port work between it and the controller",
     SignOfRecovery::responds},
    {"Kill task failed",
     "a job's processes did not die within UnkillableStepTimeout, most often in a hung file system or GPU driver",
     "look for processes in state D ('ps -eo stat,pid,wchan:32,cmd') and for errors in dmesg; reboot if they stay, and "
     "raise UnkillableStepTimeout if they ended by themselves",
     SignOfRecovery::rebooted},
    {"Prolog error", "the Prolog failed or timed out, and the job that met it was requeued or held",
     "find 'prolog failed' in the node's slurmd log, and correct the script or what it checks"},
    {"Epilog error", "the Epilog failed or timed out after a job",
     "find 'epilog failed' in the node's slurmd log, correct the script or what it checks, and clean up what it left"},
    {"Node unexpectedly re", "it booted without 'scontrol reboot', and ReturnToService is below 2",
     "find out why from 'journalctl -b -1 -e' and the BMC's event log"},
    {"batch job complete f", "slurmd could not start or finish a batch job",
     "find that job in the node's slurmd log; the usual causes are a full spool, an unknown user and a missing folder"},
    {"Duplicate jobid", "slurmd was told to start a job of which it still had a step",
     "end the slurmstepd that is left over, or reboot", SignOfRecovery::rebooted},
    {"SlurmdSpoolDir is fu", "slurmd could not write a job's script", "free space in its SlurmdSpoolDir"},
    {"NO NETWORK ADDRESS F", "the controller cannot resolve its name",
     "correct its NodeAddr, DNS or /etc/hosts on the controller, and reconfigure"},
    {"ResumeTimeout reache", "power saving started it, and slurmd did not register within ResumeTimeout",
     "look at the log of ResumeProgram, at the cloud's quota and capacity, and at the node's boot; raise ResumeTimeout "
     "if it is only slow"},
    {"reboot timed out", "it did not come back within ResumeTimeout of 'scontrol reboot'",
     "look at its console, and see that slurmd starts at boot", SignOfRecovery::responds},
    {"Reboot ASAP", "it reboots once its jobs have ended", wait_for_boot, SignOfRecovery::none, true, true},
    {"reboot requested", "it reboots once it is idle", wait_for_boot, SignOfRecovery::none, true, true},
    {"reboot issued", "it is rebooting", wait_for_boot, SignOfRecovery::none, true, true},
    {"Powered down", "power saving has turned it off", "do nothing, if it is to stay off", SignOfRecovery::none, true},
    {"Low RealMemory", "slurmd found less memory than RealMemory", compare_size, SignOfRecovery::registered},
    {"Low CPUs", "slurmd found fewer CPUs than slurm.conf gives it", compare_size, SignOfRecovery::registered},
    {"Low socket", "slurmd found fewer sockets, cores or threads than slurm.conf gives it", compare_size,
     SignOfRecovery::registered},
    {"Low TmpDisk", "its TmpFS is smaller than TmpDisk",
     "see that TmpFS is mounted, or lower TmpDisk, and restart slurmd", SignOfRecovery::registered},
    {"CoreSpec differ", "its specialised cores are not those of slurm.conf",
     "give it the controller's slurm.conf, and restart slurmd", SignOfRecovery::registered},
    {"gres/", "the controller refused the resources that slurmd reported",
     "run 'gresly check' on the node, correct what it finds, and restart slurmd", SignOfRecovery::registered},
    {"NHC:", "a check of NHC failed",
     "run 'nhc -d' on the node, and correct what that check finds; NHC resumes the node once all pass",
     SignOfRecovery::none, false, true},
});

}  // namespace

const KnownReason* find_node_reason(std::string_view reason) {
    // Slurm adds to the words of whoever asked for a reboot.
    for (const std::string_view part :
         {reason.substr(contains(reason, " : reboot ") ? reason.rfind(" : ") + 3 : 0), reason}) {
        const auto* const found = std::ranges::find_if(
            known_node_reasons, [&](const KnownReason& known) { return starts_with_ignoring_case(part, known.start); });
        if (found != known_node_reasons.end()) {
            return found;
        }
    }
    return nullptr;
}

}  // namespace gresly
