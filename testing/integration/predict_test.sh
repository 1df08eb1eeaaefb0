# shellcheck shell=bash
# starprof predict. How close it comes to real runs is for the benchmark `predict`.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

# predicts SECONDS OPTION...
predicts() {
    run starprof predict profile --format json "${@:2}"
    holds ".makespan_s | near($1; 1e-6)" out
}

test_workers_and_faster_kernels() {
    diamond profile
    predicts 0.100
    predicts 0.060 --workers 2
    predicts 0.060 --workers ' 3 '
    predicts 0.040 --workers 1000000
    predicts 0.060 --speedup middle=2
    predicts 0.180 --speedup middle=0.5
    predicts 0.025 --workers 4 --speedup middle=2 --speedup open=2
    predicts 0.025 --workers 4 --speedup ' MIDDLE = 2x, open=2,'
    predicts 0.050 --speedup '*=2'
}

test_a_kernel_with_an_odd_name() {
    diamond profile 'gemm<a=1, b*>'
    predicts 0.060 --speedup 'gemm<a=1, b*>=2'
}

test_the_scaling_table() {
    diamond profile
    run starprof predict profile
    has out '^ +2 +60.0 ms +40.0 ms +50.0 ms +1.67 '
    has out 'the critical path is the limit'
    has out 'ignores memory bandwidth'
    run starprof predict profile --format json
    holds '[.scaling[] | [.workers, (.makespan_s * 1000 | round)]] == [[1, 100], [2, 60], [4, 40], [8, 40]]' out
    run starprof predict profile --workers 4
    has out 'with 4 CPU workers: 40.0 ms, 2.50 times as fast'
    lacks out '^Scaling'
}

# Four tasks of 10 ms ran in turn, the last on a second worker that was free all along. The replay starts that
# one at once, and so gains without any change.
test_no_gain_is_claimed_where_the_replay_misses_the_run() {
    local i
    for i in 0 1 2 3; do
        rec_task $((i + 1)) work $((i / 3)) $((10 * i)) $((10 * i + 10))
    done >tasks.rec
    run starprof import tasks.rec -o profile
    run starprof predict profile --speedup work=2
    has out 'the unchanged replay is 25.0% off'
    has out 'misses its makespan'
    lacks out 'as fast as the replay|stop helping'
}

test_a_part_of_the_run() {
    diamond profile
    predicts 0.020 --workers 4 --from 0.011 --to 0.091
    predicts 0.040 --workers 4 --stage 1
}

# Four steps of eight tasks, with three pauses of at least 10 ms between them.
test_work_after_a_wait_moves_with_it() {
    STARPU_NCPU=1 traced profile fault steps 4
    run starprof predict profile --workers 8 --speedup work=1000000 --format json
    holds '.makespan_s >= 0.03 and .makespan_s <= .recorded_s - 32 * 0.02 * 0.9' out
    holds '.replayed_s >= 32 * 0.02 + 0.03 and .replayed_s <= 1.05 * .recorded_s' out
    run starprof predict profile --workers 8 --format json
    holds '.makespan_s >= 4 * 0.02 + 0.03' out
}

# Each task of these sleeps for at least 20 ms. On one worker a trace shows none of what limits more workers.
on_one_worker() {
    STARPU_NCPU=1 STARPROF_MODE=trace STARPROF_OUTPUT=profile run trace_cases "$1"
    run starprof predict profile --workers 16 --format json
}

test_the_tasks_of_a_reduction_move_with_their_causes() {
    on_one_worker reduces
    holds '.makespan_s >= 3 * 0.02 and .makespan_s <= .recorded_s - 3 * 6 * 0.02' out
}

test_commuting_writes_run_one_at_a_time() {
    on_one_worker commutes
    holds '.makespan_s >= 10 * 0.02 and .critical_path_s >= 10 * 0.02' out
}

test_a_limit_on_submission_holds_for_more_workers() {
    STARPU_LIMIT_MAX_SUBMITTED_TASKS=1 STARPU_LIMIT_MIN_SUBMITTED_TASKS=0 on_one_worker independent
    holds '.makespan_s >= 6 * 0.02' out
    run starprof predict profile
    has out 'stop helping: the limit on submitted tasks'
}

test_bad_requests_name_their_cure() {
    diamond profile
    local value
    for value in 0 -1 1.5 two 2,4 1000001 nan; do
        exits 2 starprof predict profile --workers "$value"
        has err 'whole number from 1'
    done
    for value in middle middle= middle=0 middle=-2 middle=inf middle=1,5 ','; do
        exits 2 starprof predict profile --speedup "$value"
        has err 'KERNEL=FACTOR'
    done
    exits 2 starprof predict profile --merge middle=0.5
    has err 'KERNEL=N with an N of at least 1'
    exits 2 starprof predict profile --speedup gemm=2
    has err 'no kernel "gemm"; it has open, middle, close'
    run starprof run -o stats -- fault healthy 2
    exits 2 starprof predict stats
    has err '--trace'
}
