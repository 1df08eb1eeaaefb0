# shellcheck shell=bash disable=SC2016 # jq's variables
# Under stress the program's result stands, and counts are exact or the report says what was dropped.

# in_both_modes CHECK COMMAND...
in_both_modes() {
    local mode
    for mode in stats trace; do
        profile STARPROF_MODE=$mode "${@:2}"
        holds "$1"
        rm -r profile
    done
}

test_eight_threads_submit_while_another_reports() {
    in_both_modes 'kernel("counting").count == 20000 and [.regions[] | [.calls, .tasks]] == [range(8) | [100, 2500]]
                   and [.iterations[].tasks] == [range(100) | 200]' stress submitters_and_reports
}

test_eight_threads_submit_while_another_switches_windows() {
    in_both_modes '([.kernels[].count] | add // 0) as $count | $count <= 20000 and
                   ([.regions[].tasks] | add // 0) == $count and ([.iterations[].tasks] | add // 0) == $count' \
        stress submitters_and_windows
}

test_tasks_submit_tasks() {
    in_both_modes 'kernel("branching").count == 4095 and region(["tree"]).tasks == 4095' stress tasks_of_tasks
}

test_every_built_in_scheduler() {
    local scheduler schedulers tried=0
    STARPU_SILENT=0 STARPU_SCHED=help stress chains >listing 2>&1 || true
    mapfile -t schedulers < <(sed -En 's/^([a-z0-9_-]+)[[:space:]]+-> .*/\1/p' listing)
    ((${#schedulers[@]} > 10)) || fail "StarPU lists no schedulers: $(<listing)"
    for scheduler in "${schedulers[@]}"; do
        if ! STARPU_SCHED=$scheduler timeout 20 stress chains &>/dev/null; then
            echo "$scheduler does not run this program without starprof either"
            continue
        fi
        in_both_modes 'kernel("link").count == 200 and .notes == []' STARPU_SCHED="$scheduler" stress chains
        tried=$((tried + 1))
    done
    ((tried > 10)) || fail "only $tried schedulers run the program"
}

test_a_hundred_thousand_kernel_names() {
    export STARPROF_REPORT=kernels
    in_both_modes '(.kernels | length) == 100000 and all(.kernels[]; .count == 1)' stress many_kernels
    has err '^  \(99800 more\) +99800 '
}

test_kernel_names_past_the_limit_are_counted_together() {
    run env STARPU_PROFILING=1 stress many_kernels 250010
    has err ' 250010 tasks '
    has err 'Tasks listed under \(other kernels\): 10 '
}

test_a_hundred_thousand_region_names() {
    in_both_modes '(.regions | length) == 100000 and all(.regions[]; .calls == 1)' stress many_regions
}

test_a_million_iterations() {
    in_both_modes 'kernel("counting").count == 20000 and (.iterations | length) == 2000 and
                   any(.notes[]; startswith("Iterations dropped: 900000 "))' stress million_iterations
}

test_nesting_past_the_limits() {
    in_both_modes '([.regions[].path | length] | max) == 128 and region([range(128) | "level"]).tasks == 3 and
                   region(["afterwards"]).tasks == 2 and [.iterations[] | [.path, .tasks]] == [[[range(1; 17)], 3]]' \
        stress too_deep
    has_times 1 err '^starprof: region "level" is not measured'
    has err 'Calls of regions dropped: 872 '
    has err 'Iterations dropped: 984 '
}

test_thousands_of_short_lived_threads() {
    in_both_modes 'region(["brief"]) | .calls == 4000 and .tasks == 4000' stress short_lived_threads
}

test_a_hundred_starts_and_shutdowns() {
    in_both_modes 'kernel("counting").count == 500 and .complete' STARPROF_REPORT=kernels stress restarts
    has_times 100 err '^Kernels'
}

test_kill_9_at_random_moments() {
    local round process
    RANDOM=7
    for ((round = 0; round < ${KILLS:-8}; round++)); do
        rm -rf profile progress
        STARPROF_MODE=trace STARPROF_OUTPUT=profile STARPROF_REPORT=kernels stress endless >progress &
        process=$!
        until [[ -s progress ]]; do
            kill -0 $process
            sleep 0.01
        done
        sleep "$((RANDOM % 1500))e-3"
        kill -9 $process
        wait $process 2>/dev/null || true

        # It reports, and so writes, after each thousand tasks, and has at most a hundred in flight.
        run starprof report profile --format json
        holds "$(tail -n 1 progress) as \$ended | ([.kernels[].count] | add // 0) as \$count |
               .complete == false and \$count >= \$ended - 1000 and \$count <= \$ended + 100" out
    done
}

# fail_allocations STRIDE LATER_STRIDE SETTING...: runs with one of libstarprof's allocations in so many failing,
# alone and with all that follow it. The second stride holds from the hundredth on.
fail_allocations() {
    [[ -z $SANITIZE ]] || skip "a sanitizer has its own allocator"
    export LD_PRELOAD=$BUILD/testing/integration/programs/libfailing_allocator.so
    local stride=$1 later_stride=$2 total first count
    shift 2
    run env "$@" stress chains
    total=$(<allocations)
    ((total > 50))
    for ((first = 1; first <= total; first += first < 100 ? stride : later_stride)); do
        for count in 1 1000000; do
            run env "$@" FAIL_FROM=$first FAIL_COUNT=$count stress chains
            grep -Eq '^  link +200 |(enough|no|out of|want of|allocate) memory|starprof missed' err || fail "allocation $first fails ($count), in silence"
        done
    done
}

test_failing_allocations_in_stats_mode() {
    fail_allocations "${FAILURE_STRIDE:-3}" "${FAILURE_STRIDE:-2}" STARPROF_MODE=stats
}

test_failing_allocations_in_trace_mode() {
    fail_allocations "${FAILURE_STRIDE:-7}" "${FAILURE_STRIDE:-56}" STARPROF_MODE=trace STARPROF_OUTPUT=profile
}
