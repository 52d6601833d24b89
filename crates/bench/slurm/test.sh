#!/usr/bin/env bash
# Tests submit.sh on a real Slurm of one node, which it installs and starts. It needs root on Debian.
#
# usage: test.sh path/to/tabrl
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
TABRL=$(realpath -- "$1")
export TABRL

if [[ ${2-} != --inside ]]; then
    if ! hash slurmctld slurmd sbatch munged ip 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y slurmctld slurmd slurm-client munge iproute2
    fi
    # The cluster gets a network of its own, and every daemon ends with the test.
    exec unshare --net --pid --fork --mount-proc "$0" "$1" --inside
fi

# Without an address beside the loopback one, Slurm's name look-ups fail.
ip link set lo up
ip link add slurm0 type veth peer name slurm1
ip address add 127.0.1.2/24 dev slurm0
ip link set slurm0 up

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mungekey --create --keyfile=munge.key
munged --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --log-file="$work/munge.log" --seed-file="$work/munge.seed"

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$work/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
NodeName=node NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES
END
slurmctld
slurmd -N node

cp "$here/../src/gallery/experiments/tuned-comparison.toml" "a study.toml"
out="on \$(slurm)"
"$here/submit.sh" "a study.toml" "$out" 3
for _ in {1..300}; do
    [[ -z $(squeue --noheader) ]] && break
    sleep 1
done

"$TABRL" compare "a study.toml" --out alone >/dev/null
for file in compare/runs.csv compare/summary.csv compare/differences.csv tune/tuning.csv; do
    cmp "$out/$file" "alone/${file#*/}" || { tail "$out"/logs/* slurmctld.log slurmd.log; exit 1; }
done
echo "Slurm gave the same bytes as one machine, in $(find "$out/logs" -type f | wc -l) jobs."
