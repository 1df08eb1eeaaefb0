# shellcheck shell=bash disable=SC2016 # jq's variables, and other shells'
# Jobs on the hosts of login.sh, which .ci/cluster runs through harness.sh. No check depends on the machine's load,
# so none is on a diagnosis: unit/account_test.c has those.

# shellcheck source=testing/integration/store/common.sh
source "$SOURCE/testing/integration/store/common.sh"
on=$SOURCE/testing/integration/cluster/on.sh
ulimit -c 0

export TMPDIR=$CLUSTER/local STARPU_HOME=$CLUSTER STARPU_HOSTNAME=node
export STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1 STARPU_WORKERS_GETBIND=0
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_oob_tcp_if_include=eth0
# Ranks that calibrate StarPU's bus at the same time read each other's half-written files.
[[ -d $STARPU_HOME/.starpu ]] || run unchanged chains 1

on_four_hosts() {
    mpirun --allow-run-as-root --bind-to none --host n1,n2,n3,n4 --mca plm_rsh_agent "$on" \
        --mca plm_rsh_no_tree_spawn 1 --mca routed direct "$@"
}

is_queue_empty() {
    local jobs
    jobs=$(squeue --noheader) && [[ -z $jobs ]]
}

# submit COMMAND OPTION...: prints the job's number.
submit() {
    sbatch --parsable --output err --open-mode append --wrap "$1" "${@:2}"
}

test_four_hosts_make_one_run() {
    run on_four_hosts starprof run --trace -o p -- stencil_ring 10 8
    has_times 1 err '^starprof report$'
    lacks err 'do not share'
    opened p
    holds '.complete and [.processes[].host] == ["n1", "n2", "n3", "n4"]'
    holds '[.traffic[] | [.rank, .destination]] == [[0, 1], [0, 3], [1, 0], [1, 2], [2, 1], [2, 3], [3, 0], [3, 2]]'
    holds '.traffic[] | .messages == 10 and .bytes == 80000 and .timed_messages <= 10'

    # The nodes' clocks are hours apart, and this case is ended after three minutes.
    run starprof export p --to csv -o tasks.csv
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "start_s") column = i; next } { print $column }' \
        tasks.csv | jq -s . >report.json
    holds 'length == 40 and max - min < 180'
}

# Open MPI sends no more than 64 KiB before the receiver asks for the rest, which takes 200 ms at this rate.
test_a_slow_link_shows_in_its_messages_times() {
    tc qdisc add dev n3 root tbf rate 16mbit burst 32kb latency 5s 2>err || skip "this system cannot slow a link"
    local status=0
    on_four_hosts starprof run -o p -- stencil_ring 8 500 >out 2>err || status=$?
    tc qdisc del dev n3 root
    equal $status 0 "exit status"
    opened p
    holds '[.traffic[] | select(.destination == 2 and .timed_messages > 0)] |
           length > 0 and all(.quickest_s > 0.15 and .quickest_bytes == 500000 and .time_s >= .quickest_s)'
}

test_a_rank_that_crashes_is_named_with_its_host() {
    if on_four_hosts starprof run -o p -- stencil_ring 3 8 segv 2 >out 2>err; then
        fail "the job succeeds"
    fi
    opens_with p 'Rank 2 on n3 was killed by SIGSEGV while it ran doomed\.'
}

test_folders_that_nodes_do_not_share_are_read_together() {
    local folder=$CLUSTER/local/unshared node
    run "$on" n2 starprof run -o "$folder" -- unchanged chains 1 # so that the job's run has another number there
    run on_four_hosts starprof run --trace -o "$folder" -- stencil_ring 4 8
    has err 'do not share'
    for node in n1 n2 n3 n4; do "$on" $node cp -r "$folder" $node; done
    run starprof report n1 n2 n3 n4 --format json -o report.json
    holds '.complete and [.processes[].host] == ["n1", "n2", "n3", "n4"] and kernel("update").count == 16'
}

test_the_manuals_batch_job_is_one_run() {
    local job
    job=$(submit 'srun --cpu-bind=none starprof run --trace -o p -- stencil_ring 5 8' \
        --nodes=4 --ntasks-per-node=1 --exclusive)
    awaits is_queue_empty
    has_times 1 err "^  4 of 4 ranks in Slurm job $job\$"
    opened p
    holds '.complete and [.processes[].host] == ["n1", "n2", "n3", "n4"] and kernel("update").count == 20'
}

test_each_run_of_an_array_names_its_index() {
    local array folder
    array=$(submit 'srun starprof run -o p -- stencil_ring $SLURM_ARRAY_TASK_ID 8' --nodes=2 --array=1-3)
    awaits is_queue_empty
    equal "$(echo p/*)" "p/run-1 p/run-2 p/run-3"
    for folder in p/*; do
        opened "$folder"
        holds ".complete and .ranks == 2 and .processes[0].array_job == \"$array\""
        holds 'kernel("update").count == 2 * (.processes[0].array_index | tonumber)'
    done
}

has_sent_from_both_ranks() {
    starprof report p --format json 2>/dev/null | jq -e -s '.[0].traffic | length == 2' >/dev/null
}

# All sends are asked for at once, and the steps would outlast the case.
test_a_cancelled_job_says_so_and_counts_only_what_it_sent() {
    local job
    job=$(submit 'srun starprof run -o p -- stencil_ring 10000 8' --nodes=2)
    awaits has_sent_from_both_ranks
    scancel "$job"
    awaits is_queue_empty
    opens_with p 'The job was stopped by SIGTERM, as when it is cancelled or meets its time limit\.'
    opened p
    holds '(.complete | not) and .ranks == 2'
    holds '([.traffic[].messages] | add) <= ([.kernels[].count] | add // 0) + 1000'
}

test_a_program_typed_into_sruns_terminal_is_a_whole_run() {
    : >out
    # shellcheck disable=SC2094 # the typist reads the terminal
    {
        awaits grep -q 'ready>' out
        echo 'starprof run -o p -- unchanged chains 1; touch typed; exit'
        awaits test -e typed
    } | SHELL=$BASH script -qec 'srun --ntasks 2 --mpi none --pty env "PS1=ready>" bash --norc' /dev/null >out
    opened p
    holds '.complete and .world_size == 1 and .processes[0].batch_system == "Slurm"'
}
