#!/usr/bin/env bash
# The first process of the login host, in the namespaces that .ci/cluster made: login.sh [CASE...]
# It starts the nodes n1 to n4 and Slurm, and runs the cases. All hosts share $CLUSTER, but for its folder `local`.
set -Eeuo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
(($$ == 1)) || { echo "Start this with .ci/cluster: it changes the host that it runs on." >&2 && exit 2; }
network=10.77.0
clock_offsets=([1]=7 3600 40000 86400) # seconds, of each node's monotonic clock

# within SECONDS COMMAND...: until it succeeds.
within() {
    local end=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < end)) || return 1
        sleep 0.1
    done
}

# The nodes are nested in this host, since a process cannot enter a sibling of its PID namespace.
start_node() {
    local node=n$1 pid
    # shellcheck disable=SC2016 # the node's shell expands these
    unshare --net --uts --mount --ipc --pid --time --monotonic "${clock_offsets[$1]}" --fork bash -ec '
        read -r outer_pid _ </proc/self/stat
        echo "$0" >/proc/sys/kernel/hostname
        mount -t proc proc /proc
        mount -t tmpfs shm /dev/shm
        mount -t tmpfs local "$CLUSTER/local"
        ip link set lo up
        echo "$outer_pid" >"$CLUSTER/$0.pid"
        sleep infinity & wait' "$node" &
    within 60 test -s "$CLUSTER/$node.pid"
    pid=$(<"$CLUSTER/$node.pid")
    ip link add "$node" up master eth0 type veth peer name eth0 netns "$pid"
    "$here/on.sh" "$node" "ip address add $network.1$1/24 dev eth0 && ip link set eth0 up"
    echo "$network.1$1 $node" >>"$CLUSTER/hosts"
}

start_hosts() {
    mount -t tmpfs cluster "$CLUSTER"
    mount -t tmpfs shm /dev/shm
    mkdir "$CLUSTER"/{local,cases}
    echo login >/proc/sys/kernel/hostname
    printf '%s\n' "127.0.0.1 localhost" "$network.10 login" >"$CLUSTER/hosts"
    mount --bind "$CLUSTER/hosts" /etc/hosts
    ip link set lo up
    ip link add eth0 up type bridge
    ip address add "$network.10/24" dev eth0
    for number in 1 2 3 4; do start_node $number; done
}

are_nodes_idle() {
    [[ $(sinfo --noheader --states idle --format %D) == 4 ]]
}

start_slurm() {
    local folder=$CLUSTER/slurm node
    mkdir -p "$folder"/{state,n1,n2,n3,n4}
    (umask 077 && head -c 128 /dev/urandom >"$folder/key")
    export SLURM_CONF=$folder/slurm.conf
    # config_overrides lets a node claim more processors than the machine has.
    cat >"$SLURM_CONF" <<END
ClusterName=starprof
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/slurmctld.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
SlurmdLogFile=$folder/%n.log
TmpFS=$CLUSTER/local
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
MpiDefault=pmix
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
NodeName=n[1-4] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
    munged --force --key-file="$folder/key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
        --log-file="$folder/munged.log" --seed-file="$folder/seed" 2>"$folder/munged.err"
    slurmctld
    for node in n1 n2 n3 n4; do "$here/on.sh" $node slurmd; done
    within 60 are_nodes_idle || { tail "$folder"/*.log && false; }
}

# Nothing of starprof's runs in these two.
trap 'echo "The cluster is skipped, as it does not start here: $BASH_COMMAND" && exit 77' ERR
start_hosts
start_slurm
trap - ERR

# shellcheck disable=SC2046 # one word for each case
(($#)) || set -- $(sed -n 's/^test_\(.*\)() {$/\1/p' "$here/cases.sh")
failures=0
for case in "$@"; do
    began=$SECONDS status=0
    HOME=$CLUSTER TMPDIR=$CLUSTER/cases SANITIZE='' PREFIX_OF_STARPU=/usr \
        timeout --kill-after 5 180 bash "$here/../harness.sh" "$here/cases.sh" "test_$case" || status=$?
    case $status in
    0) outcome=passed ;;
    77) outcome="is skipped" ;;
    *) outcome="FAILED with status $status" failures=$((failures + 1)) ;;
    esac
    echo "cluster.$case $outcome, in $((SECONDS - began)) s"
done
((failures == 0))
