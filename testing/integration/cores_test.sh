# shellcheck shell=bash disable=SC2016 # jq's variables
# Workers that share their cores. Busy neighbours add "other processes" to a warning, and take nobody out of it.

# The report of the last run on one line, in the file said.
said() {
    [[ $(cut -d ' ' -f 3 /proc/self/schedstat) -gt 0 ]] 2>/dev/null || skip "this kernel keeps no schedstat"
    starprof report profile --sections workers | tr -s ' \n' ' ' >said
}

test_workers_on_one_cpu_lose_what_their_kernels_say() {
    profile STARPU_NCPU=4 STARPU_WORKERS_CPUID='0 0 0 0' sharing_solver plain_tasks
    said
    has said 'off core.* shared with [^.]*other workers.*STARPU_WORKERS_CPUID'
    holds '.workers[] | .off_cpu_s > 0.3 * .total_s and .off_cpu_s <= .total_s'
    holds "[.workers[].off_cpu_exec_s] | add | near($(<out); 0.15)" profile/run-1/rank-0.json
}

test_threads_inside_a_kernel_are_named() {
    profile STARPU_NCPU=1 sharing_solver threaded_tasks
    said
    has said 'shared with [^.]*threads inside a kernel.*OMP_NUM_THREADS=1'
    lacks said 'other workers|submitting thread'
}

test_a_submitting_thread_that_polls_is_named() {
    profile STARPU_NCPU=1 sharing_solver polling
    said
    has said 'shared with [^.]*the submitting thread'
}

test_another_process_is_named() {
    need taskset
    local cpu neighbour
    cpu=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
    timeout 120 taskset -c "$cpu" bash -c 'while :; do :; done' &
    neighbour=$!
    profile STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1 taskset -c "$cpu" sharing_solver plain_tasks
    kill "$neighbour"
    said
    has said 'shared with other processes\. '
}

test_ranks_on_one_core_are_named() {
    need MPI taskset
    local cpu
    cpu=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
    run ranks 4 taskset -c "$cpu" env STARPROF_MODE=stats STARPROF_OUTPUT=profile sharing_solver plain_tasks
    said
    has said 'shared with [^.]*the workers of other ranks'
}

test_a_sound_program_is_not_blamed() {
    (($(nproc) > 1)) || skip "it takes two cores"
    profile STARPU_NTHREADS_PER_CORE=1 sharing_solver plain_tasks
    said
    holds '.workers[].off_cpu_s | type == "number"'
    lacks said 'other workers|submitting thread|threads of the program'
}

test_only_windows_count() {
    profile STARPU_NCPU=1 sharing_solver windows
    said
    holds '[.kernels[].name] == ["plain"]'
    # The worker spins, so it is either on its core or off it. Each threaded stretch gives others 0.2 s.
    holds '.workers[0] as $w | $w.on_cpu_s + $w.off_cpu_s | near($w.total_s; 0.4)' profile/run-1/rank-0.json
    holds '[0, .threads[].on_cpu_s] | add < 0.1' profile/run-1/rank-0.json
}
