# shellcheck shell=bash disable=SC2016 # jq's variables, and other shells'
# What a job's report says, as far as one host can show it. cluster/cases.sh has the rest.

# shellcheck source=testing/integration/store/common.sh
source "$SOURCE/testing/integration/store/common.sh"
export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
ulimit -c 0

# The process dies within milliseconds, long before a profile with that task could have been stored.
test_a_crash_names_its_signal_and_its_task() {
    need_plain_build
    exits 139 starprof run -o p -- unchanged chains 2 crash 11
    has err 'killed by SIGSEGV'
    lacks err 'has not ended'
    opens_with p "The program on $HOSTNAME was killed by SIGSEGV while it ran fatal \(task the last one\)\."
    opened p
    holds '(.complete | not) and .processes[0].signal == 11 and [.running[] | [.kernel, .name]] == [["fatal", "the last one"]]'

    exits 137 starprof run --trace -o p -- unchanged chains 2 die 9
    opens_with p "The program on $HOSTNAME was killed by SIGKILL while no task was running\."
    opened p
    holds '.processes[0].signal == 9 and .running == []'
}

test_a_crash_under_a_script_is_told_by_its_status() {
    need_plain_build
    exits 134 starprof run -o p -- bash -c 'unchanged chains 1; unchanged crash 6; exit $?'
    opened p/run-1
    holds '.complete and .processes[0].signal == null and .processes[0].exit_status == null'
    opens_with p/run-2 "The program on $HOSTNAME exited with status 134 \(a shell's for SIGABRT\) while it ran fatal"
}

test_a_failure_after_a_whole_run_is_no_death() {
    exits 3 starprof run -o p -- unchanged chains 1 exit 3
    lacks err 'exited with'
    opened p
    holds '.complete and .processes[0].exit_status == null'
}

test_the_rank_that_died_is_named_first() {
    need MPI
    need_plain_build
    if ranks 3 starprof run --trace -o p -- stencil_ring 2 1 kill 1 >out 2>err; then
        fail "the job succeeds"
    fi
    opens_with p "Rank 1 on $HOSTNAME was killed by SIGKILL while it ran doomed\."
    opened p
    holds '.processes[1].signal == 9 and [.running[] | select(.rank == 1).kernel] == ["doomed"]'
}

test_a_rank_that_exits_in_a_kernel_is_named_first() {
    need MPI
    need_plain_build
    if ranks 2 starprof run -o p -- stencil_ring 2 1 exit 1 >out 2>err; then
        fail "the job succeeds"
    fi
    opens_with p "Rank 1 on $HOSTNAME exited with status 3 while it ran doomed\."
}

test_a_run_names_its_batch_job() {
    unset "${!SLURM_@}" "${!PBS_@}" "${!LSB_@}" "${!OAR_@}" "${!FLUX_@}"
    run env SLURM_JOB_ID=12 SLURM_ARRAY_JOB_ID=10 SLURM_ARRAY_TASK_ID=0 starprof run -o p -- unchanged chains 1
    has err '^  Slurm job 12, index 0 of array 10$'
    opened p
    holds '.processes[0] | [.batch_system, .job, .array_job, .array_index] == ["Slurm", "12", "10", "0"]'
    run env LSB_JOBID=7 LSB_JOBINDEX=0 starprof run -o p -- unchanged chains 1
    has err '^  LSF job 7$'
    run starprof run -o p -- unchanged chains 1
    opened p
    holds '.processes[0] | .batch_system == null and .job == null'
}

# script(1) gives a terminal to its child as srun does to its first task, and `set -m` is an interactive shell's job control.
test_a_command_typed_into_sruns_terminal_is_one_rank() {
    need script
    need_plain_build
    export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_ID=0 SLURM_PTY_PORT=1 SHELL=$BASH
    run script -qec 'set -m; starprof run -o typed -- unchanged chains 1; exit $?' /dev/null </dev/null
    opened typed
    holds '.complete and .world_size == 1'
    run script -qec 'starprof run -o task -- unchanged chains 1; exit $?' /dev/null </dev/null
    opened task
    holds '.world_size == 2'
}

# as_rank RANK JOB COMMAND...: as one of two tasks of srun.
as_rank() {
    run env SLURM_PROCID="$1" SLURM_STEP_NUM_TASKS=2 SLURM_STEP_ID=0 SLURM_JOB_ID="$2" "${@:3}"
}

test_folders_that_ranks_do_not_share_are_given_together() {
    run starprof run -o b -- unchanged chains 1 # so that the job's run has another number there
    as_rank 0 5 starprof run --trace -o a -- unchanged chains 1
    as_rank 1 5 starprof run --trace -o b -- unchanged chains 1
    has err "^  Only ranks on $HOSTNAME are here"
    mkdir scratch
    TMPDIR=$PWD/scratch run starprof report a b --format json -o report.json
    holds '.complete and .ranks == 2 and .analysis != null'
    rmdir scratch

    refused 'rank-0\.[a-z]+ is in .*/a/run-1 and in a folder before it' report a a
    as_rank 1 6 starprof run -o c -- unchanged chains 1
    refused 'c/run-1 is of another job than a;' report a c
}

test_a_rank_whose_peer_has_died_is_not_named_before_it() {
    need_plain_build
    export SLURM_STEP_NUM_TASKS=3 SLURM_STEP_ID=0 SLURM_JOB_ID=5
    SLURM_PROCID=0 exits 143 starprof run -o p -- unchanged die 15
    SLURM_PROCID=1 exits 134 starprof run -o p -- unchanged die 6
    SLURM_PROCID=2 exits 139 starprof run -o p -- unchanged crash 11
    opens_with p "Rank 2 on $HOSTNAME was killed by SIGSEGV .* Other ranks: 1 aborted, 1 stopped\."
}
