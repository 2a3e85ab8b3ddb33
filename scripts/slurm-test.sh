#!/usr/bin/env bash
# Tries `rxsim sweep --slurm` against a real Slurm on loopback. Needs root on Debian or Ubuntu.
#
# Usage: scripts/slurm-test.sh [PATH-TO-RXSIM]
#
# It installs Slurm if it is missing. The daemons run in network, host name, process and mount
# namespaces of their own, so they touch no other Slurm and all end when the script does.
set -euo pipefail

if [ "$(id -u)" -ne 0 ]; then
    echo "error: Slurm's daemons and their namespaces need root" >&2
    exit 2
fi

if [ "${1:-}" != --inside ]; then
    if ! hash slurmctld slurmd sbatch munged ip 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            slurmctld slurmd slurm-client munge iproute2
    fi
    root=$(cd "$(dirname "$0")/.." && pwd)
    if [ $# -eq 0 ]; then
        cargo build --locked --manifest-path "$root/Cargo.toml"
    fi
    program=$(realpath "${1:-${CARGO_TARGET_DIR:-$root/target}/debug/rxsim}")
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    unshare --net --uts --pid --fork --kill-child --mount-proc \
        bash "$0" --inside "$program" "$scratch"
    exit
fi

rxsim=$2
scratch=$3
cd "$scratch"
# MUNGE wants every folder above its socket to be open to all.
chmod 755 .

fail() {
    tail -n 20 ./*.log ./*/slurm-*/*.log >&2 || true
    echo "FAILED: $1" >&2
    exit 1
}

# Waits up to two minutes for a command to succeed.
await() {
    for _ in $(seq 600); do
        if "$@" 2>/dev/null; then return; fi
        sleep 0.2
    done
    fail "waited in vain for: $*"
}

node_is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }
queue_is_empty() { listed=$(squeue --noheader) && [ -z "$listed" ]; }
merge_job() { sed -n 's/.*and job \([0-9]*\),.*/\1/p' <<<"$1"; }

expect_exit() {
    await queue_is_empty
    scontrol show job "$1" | grep "ExitCode=$2:0" >/dev/null || fail "job $1 did not exit with $2"
}

ip link set lo up
# Slurm resolves no address on a machine that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

mkdir state spool
mungekey --create --keyfile="$scratch/munge.key"
munged --foreground --force --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
    --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" >munge.log 2>&1 &
await test -S munge.socket

export SLURM_CONF=$scratch/slurm.conf
echo CgroupPlugin=cgroup/v1 >cgroup.conf
cat >slurm.conf <<CONF
ClusterName=rxsim
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
await node_is_idle
echo "$(sinfo --version) is up"

sweep=(sweep capacity --set run.warmup=5ms --set run.duration=10ms --jobs 1 --quiet)
"$rxsim" "${sweep[@]}" --out alone >/dev/null 2>alone.log

# Some points stall, which a baseline cannot judge.
submitted=$("$rxsim" "${sweep[@]}" --slurm 4 --baseline alone --allow-inconclusive --out "on cluster")
echo "$submitted"
expect_exit "$(merge_job "$submitted")" 0
cmp alone/results.csv "on cluster/results.csv" || fail "the merged results differ"
echo "ok: 4 shards merge to the same results.csv as one machine"

"$rxsim" "${sweep[@]}" --slurm 2 --check 'throughput_gbps > 1000' --out missed --dry-run >submit.sh
expect_exit "$(sh submit.sh | tail -n 1)" 1
grep -q '<failure' missed/junit.xml || fail "the missed check is not in junit.xml"
echo "ok: the printed script runs, and a missed check makes the merge job exit 1"

"$rxsim" "${sweep[@]}" --slurm 3 --out gap --dry-run >submit.sh
numbers=$(sh submit.sh --hold)
{ read -r array && read -r merge; } <<<"$numbers"
scancel "${array}_1"
scontrol release "${array}_0,${array}_2,$merge"
expect_exit "$merge" 2
grep -q 'run --shard 1/3' gap/slurm-3/merge.log || fail "the merge did not name the lost shard"
echo "ok: the merge job names a shard that was cancelled, and exits 2"

submitted=$("$rxsim" "${sweep[@]}" --slurm 3 --out gap)
expect_exit "$(merge_job "$submitted")" 0
cmp alone/results.csv gap/results.csv || fail "the results differ after a second submission"
grep -q 'Simulated 0 ' gap/slurm-3/shard-0.log || fail "a finished shard was simulated again"
echo "ok: submitting again fills the gap and reuses the other shards"

echo "4 passed, 0 failed"
