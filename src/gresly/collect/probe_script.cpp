#include "gresly/collect/probe_script.hpp"

#include "gresly/base/wording.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

// The shell reads the whole group before it runs any of it, so no command can eat the script from standard input.
// What can hang comes last, since all that was printed before is kept.
constexpr std::string_view probe_body = R"sh({
export LC_ALL=C
PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin:/opt/rocm/bin
node=${SLURMD_NODENAME:-$(uname -n)}
node=${node%%.*}

have() { command -v "$1" >/dev/null; }
unread() { printf '@unread %s\t%s\n' "$1" "$2"; }

# send NAME ORIGIN: remote shells recode text and strip line ends, so only printable ASCII travels.
send() {
    printf '@file %s\t%s\n' "$1" "$2"
    { cat; echo; } | awk 'BEGIN { for (i = 1; i < 256; i++) code[sprintf("%c", i)] = i }
        /[^ -$&-~]/ {
            rest = $0; $0 = ""
            while (match(rest, /[^ -$&-~]/)) {
                $0 = $0 substr(rest, 1, RSTART - 1) sprintf("%%%02X", code[substr(rest, RSTART, 1)])
                rest = substr(rest, RSTART + 1)
            }
            $0 = $0 rest
        }
        { print ":" $0 }'
    echo @end
}

# setting KEY: its last value in the files that were sent.
setting() {
    printf '%s\n' "$texts" | awk -v key="$1" '
        { sub(/#.*/, ""); gsub(/[ \t\r"]/, "") }
        tolower($0) ~ "^" key "=" { value = substr($0, length(key) + 2) }
        END { print value }'
}

# config NAME PATH: a file and all that it includes.
config() {
    case " $sent " in *" $2 "*) return ;; esac
    for name in "$2" "$(readlink -f "$2" 2>/dev/null)"; do
        case ${name##*/} in slurmdbd.conf* | *.key | *.pem | *jwks*) unread "$2" 'it may hold secrets'; return ;; esac
    done
    if [ ! -e "$2" ] && { [ -x "${2%/*}" ] || [ ! -e "${2%/*}" ]; }; then
        printf '@absent %s\t%s\n' "$1" "$2"
    elif [ ! -f "$2" ] || [ ! -r "$2" ]; then
        unread "$2" 'this user cannot read it'
    else
        sent="$sent $2"
        texts=$(printf '%s\n' "$texts"; cat "$2")
        send "$1" "$2" <"$2"
        set -f
        for target in $(awk '{ sub(/[#\r].*/, "") } tolower($1) == "include" { print $2 }' "$2"); do
            case $target in *%c*) target=${target%%\%c*}$(setting clustername | awk '{ print tolower($0) }')${target#*\%c} ;; esac
            case $target in
            /*) config "$target" "$target" ;;
            *) config "$(dirname "$1")/$target" "${2%/*}/$target" ;;
            esac
        done
        set +f
    fi
}

# nvidia-smi's complaints are evidence too.
limited() {
    case $1 in nvidia-smi) exec 2>&1 ;; *) exec 2>/dev/null ;; esac
    if have timeout; then exec timeout -s KILL "$patience" "$@"; else exec "$@"; fi
}

# output NAME COMMAND...
output() {
    name=$1
    shift
    have "$1" || return 1
    printf '@running %s\n' "$*"
    { text=$(limited "$@"); } 2>/dev/null
    status=$?
    if [ $status = 137 ]; then
        unread "$*" "no answer within $patience s"
    elif [ -n "$text" ] && { [ $status = 0 ] || [ "$1" = nvidia-smi ]; }; then
        printf '%s\n' "$text" | send "$name" "$*"
    fi
    return $status
}

# log DAEMON
log() {
    path=$(setting "$1logfile" | awk -v node="$node" '{ gsub(/%[hn]/, node); print }')
    if [ -z "$path" ]; then
        output "$1.log" journalctl -q -b -n 500 -u "$1"
    elif [ -f "$path" ] && [ -r "$path" ]; then
        tail -n 500 "$path" | send "$1.log" "$path"
    elif [ -e "$path" ] || { [ "$1" = slurmd ] && [ -e "${path%/*}" ] && [ ! -x "${path%/*}" ]; }; then
        unread "$path" 'this user cannot read it'
    fi
}

printf '\n@evidence 1\n'
sent=
texts=
cache=/run/slurm/conf
beside=$(command -v scontrol)
for main in "${SLURM_CONF:-}" "${beside%/bin/scontrol}/etc/slurm.conf" /etc/slurm/slurm.conf \
    /etc/slurm-llnl/slurm.conf "$hint" $cache/slurm.conf ''; do
    [ -e "$main" ] && break
done
if [ -n "$main" ]; then
    folder=$(dirname "$main")
    config slurm.conf "$folder/${main##*/}"
    [ -e $cache/gres.conf ] && folder=$cache
    config gres.conf "$folder/gres.conf"
    config cgroup.conf "$folder/cgroup.conf"
    log slurmd
    log slurmctld
else
    unread slurm.conf 'there is none in the usual places'
fi

if [ -d /proc/driver/nvidia/gpus ] || [ -e /dev/kfd ]; then
    if text=$(limited dmesg); then
        printf '%s\n' "$text" | awk '/NVRM|amdgpu/' | tail -n 500 | send dmesg.txt dmesg
    else
        unread "the kernel's log" 'this user cannot read it'
    fi
fi
# A job is shown only its own GPUs, except in /proc.
if [ -n "${SLURM_JOB_ID:-}" ] || ! output hardware.json gresly detect --format json --timeout $(((patience + 2) / 3)); then
    output lscpu.txt lscpu -p=CPU,CORE,SOCKET,NODE
    if [ -d /proc/driver/nvidia/gpus ]; then
        output dev.txt sh -c 'ls -d /dev/nvidia*'
        output proc-nvidia.txt sh -c 'cat /proc/driver/nvidia/gpus/*/information'
    fi
    if [ -z "${SLURM_JOB_ID:-}" ]; then
        output slurmd-C.txt slurmd -C
        output nvidia-smi.txt nvidia-smi -L && output nvidia-smi-topo.txt nvidia-smi topo -m
        output nvidia-smi-health.txt nvidia-smi --format=csv \
            --query-gpu=index,pci.bus_id,ecc.errors.uncorrected.volatile.total,retired_pages.pending
        output amd-smi-ecc.txt amd-smi metric --ecc
        output amd-smi.txt amd-smi static --asic --bus || output rocm-smi.txt rocm-smi --showproductname --showbus
    fi
fi
echo @done
exit 0
} </dev/null
)sh";

}  // namespace

std::string probe_script(std::string_view slurm_conf, std::chrono::seconds patience) {
    return fmt::format("hint={}\npatience={}\n{}", shell_quoted(slurm_conf), patience.count(), probe_body);
}

}  // namespace gresly
