# shellcheck shell=bash disable=SC2016 # jq's variables
# A task's kernel and its time, the reasons for which workers are idle, and a disk that holds the trace up.

# measured MODE SCENARIO: leaves the report in report.json, and the stored profile in stored.json.
measured() {
    rm -rf profile
    STARPROF_MODE=$1 run starprof run -o profile -- task_lives "$2"
    starprof report profile --format json >report.json
    cp profile/run-1/rank-0.json stored.json
}

# The shortest of 20 is one that nothing disturbed. The release of the data takes several times the kernel's 100 us.
test_a_kernels_time_is_what_it_measures_itself_in_every_mode() {
    local scenario mode profiling
    for scenario in many_waiters waiting_callback kernel_that_submits; do
        for mode in stats trace; do
            for profiling in 0 1; do
                STARPU_PROFILING=$profiling measured $mode $scenario
                holds "[kernel(\"writer\").parts[].time_s.min] | min | . >= $(<out) and . < 1.5 * $(<out)" stored.json
            done
        done
    done
}

test_the_size_of_data_is_asked_only_while_no_kernel_writes_it() {
    local mode
    for mode in stats trace; do
        measured $mode changing_size
        equal "$(<out)" 0 "questions while a kernel wrote"
        holds 'kernel("writer").bytes == 3000 * 48'
    done
}

test_a_task_counts_under_the_codelet_that_ran_and_the_name_it_was_given() {
    local mode
    for mode in stats trace; do
        measured $mode changed_codelets
        holds '[.kernels[] | {(.name): .count}] | add == {first: 2, second: 11, odd: 3, even: 3}'
    done
}

test_a_task_that_starpu_splits_is_a_control_task() {
    local status=0 mode
    task_lives split_task || status=$?
    ((status != 77)) || skip "this StarPU splits no tasks"
    for mode in stats trace; do
        measured $mode split_task
        holds '([.kernels[] | {(.name): .count}] | add == {whole: 2, part: 4}) and kernel("whole").flops == 2000'
        holds '.missed_tasks == 0'
    done
    holds '.analysis.longest_chain >= 2'
    trace_graph list profile >facts
    has facts '^control '
}

# idle_for SCENARIO CAUSE: with no trace, most of the idle time has that cause.
idle_for() {
    measured stats "$1"
    holds '[.workers[] | to_entries[] | select(.key | startswith("idle_"))] |
           (map(select(.key == "idle_'"$2"'_s").value) | add) > 0.7 * (map(.value) | add)' stored.json
}

test_idle_workers_know_why_with_no_trace() {
    idle_for chain dependencies
    idle_for slow_program submission
    idle_for waiting_program waits
    idle_for throttled_program throttle
    idle_for one_worker_has_all scheduling
    idle_for one_long_task tail
    holds '.ranks[0] | .before_tasks_s >= 0.1 and .after_tasks_s >= 0.2 and
           .wall_s - .before_tasks_s - .after_tasks_s >= 0.3' stored.json
    holds '(.ranks[0] | .wall_s - .before_tasks_s - .after_tasks_s) as $span |
           [.workers[] | to_entries[] | select(.key | startswith("idle_")).value] | add | near($span; 0.1)' stored.json
}

test_a_task_that_starpu_announces_several_times_is_ready_once() {
    idle_for pinned_chain_in_a_context dependencies
    idle_for chain_after_a_pinned_team dependencies
    idle_for chain_after_a_context_as_a_team dependencies
}

# on_slow_disk REGIONS MILLISECONDS: the disk takes no write of the trace for so long, or until the program has ended.
on_slow_disk() {
    [[ -z $SANITIZE ]] || skip "a sanitizer must be the first library"
    GATE=gate WAIT_MS=$2 STARPROF_MODE=trace STARPROF_OUTPUT=profile \
        run env LD_PRELOAD="$BUILD/testing/integration/programs/libslow_disk.so" many_records "$1" gate
    cp profile/run-1/rank-0.json stored.json
}

test_a_disk_that_stalls_briefly_holds_nothing_up() {
    on_slow_disk 500000 60000
    holds '.ranks[0].held_up_s == 0' stored.json
    lacks err 'starprof itself'
    starprof report profile --format json >report.json
    holds '.complete and region(["step"]).calls == 500000'
}

test_a_disk_that_stalls_for_long_is_named_as_starprofs_own_cost() {
    on_slow_disk 4000000 1500
    holds '.ranks[0] | .held_up_s > 0.1 and .held_up_s <= .wall_s' stored.json
    has err 'starprof itself held rank 0 up'
}

test_the_thread_that_writes_the_trace_is_not_the_programs() {
    run starprof run --trace -o profile -- fault tiny
    [[ $(jq '.threads | length' profile/run-1/rank-0.json) != 0 ]] || skip "this system does not tell threads' times"
    holds 'any(.threads[]; .role == "starprof" and .on_cpu_s > 0)' profile/run-1/rank-0.json
}

test_a_disk_that_stalls_while_starpu_starts_is_not_the_programs_set_up() {
    [[ -z $SANITIZE ]] || skip "a sanitizer must be the first library"
    (sleep 2 && touch gate) &
    GATE=gate WAIT_MS=60000 LD_PRELOAD=$BUILD/testing/integration/programs/libslow_disk.so \
        run starprof run --trace -o profile -- fault healthy 4
    wait
    holds '.ranks[0].before_tasks_s < 1.2' profile/run-1/rank-0.json
}
