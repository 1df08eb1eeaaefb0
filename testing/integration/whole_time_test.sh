# shellcheck shell=bash disable=SC2016 # jq's variables
# The program's own time outside StarPU, its own marks of what is judged, and how it ends.

# measured ARGUMENTS...: leaves the report in report.json, and the stored row of the rank in rank.json.
measured() {
    need jq
    rm -rf profile
    run starprof run -o profile -- whole_time "$@"
    starprof report profile --format json >report.json
    jq '.ranks[0] | {before: (.before_runtime_s + 0), after: (.after_runtime_s + 0), wall: .wall_s,
                     known: ([.before_runtime_s, .after_runtime_s, .wall_s] | all(type == "number"))}' \
        profile/run-1/rank-0.json >rank.json
    holds .known rank.json
}

counts_are() {
    holds "([.kernels[] | {(.name): .count}] | add) == $1"
}

test_the_time_before_and_after_starpu_is_counted_once() {
    local starts before after began
    for starts in 1 2; do
        began=$(date +%s.%N)
        measured own_code $starts
        read -r before after <out
        holds ".before >= $before and .after >= $after and .before + .wall + .after <= $(date +%s.%N) - $began" rank.json
        holds ".wall >= 0.3 * ($starts - 1)" rank.json
    done
    # The program naps for 0.3 s between its two starts.
    holds '.analysis.time_s.submission >= 0.29 * (.workers | length)'
}

test_a_report_at_shutdown_says_what_followed_it() {
    run env STARPU_PROFILING=1 LD_PRELOAD="$BUILD/lib/libstarprof.so" ASAN_OPTIONS=verify_asan_link_order=0 whole_time own_code
    has_times 1 err "^starprof: the report came at starpu_shutdown, and lacks the .*s of the program's own code"
}

test_chameleons_calls_mark_its_timed_part() {
    local mode
    for mode in stats trace; do
        STARPROF_MODE=$mode measured like_chameleon 2
        counts_are '{timed: 10}'
        holds '.before == 0 and .after == 0' rank.json
        has err 'STARPROF_AUTOSTART=1'
    done
    measured like_chameleon 1
    counts_are '{timed: 10, check: 2}'
}

test_a_stop_with_no_start_marks_nothing() {
    measured like_chameleon 0
    counts_are '{warm_up: 7, timed: 10, check: 2}'
    holds '.before >= 0.02 and .after >= 0.02' rank.json
    lacks err STARPROF_AUTOSTART
}

test_the_user_may_ask_for_the_whole_run() {
    STARPROF_AUTOSTART=1 measured like_chameleon 2
    counts_are '{warm_up: 7, timed: 10, check: 2}'
}

test_counters_that_are_only_switched_on_hide_no_set_up() {
    STARPU_PROFILING=1 measured counters_after_set_up
    counts_are '{timed: 10, check: 1}'
    holds '.before >= 0.1' rank.json
    measured counters_after_set_up 1
    counts_are '{timed: 10}'
    holds '.before == 0' rank.json
}

test_a_program_that_is_killed_after_shutdown_is_incomplete() {
    local mode
    for mode in stats trace; do
        STARPROF_MODE=$mode exits 137 starprof run -o profile -- bash -c 'whole_time ends_abruptly 9; exit $?'
        has err 'killed after starpu_shutdown'
        starprof report profile --format json >report.json
        holds '.complete == false and kernel("timed").count == 5'
    done
    measured ends_abruptly
    holds '.complete'
    exits 1 starprof run -o profile -- bash -c 'whole_time like_chameleon; false'
    starprof report profile --format json >report.json
    holds '.complete'
}

test_the_start_and_end_of_mpi_are_not_the_programs_time() {
    need MPI mpirun jq
    export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
    run ranks 2 starprof run -o profile -- whole_time_mpi
    local starting ending
    read -r starting ending <out
    # The program prints the times that these would at least be, if they included MPI's.
    holds ".ranks[0] | .before_runtime_s >= 0.05 and .before_runtime_s < $starting and
           .after_runtime_s >= 0.05 and .after_runtime_s < $ending" profile/run-1/rank-0.json
    run ranks 1 env STARPU_PROFILING=1 STARPROF_OUTPUT=profile LD_PRELOAD="$BUILD/lib/libstarprof.so" \
        ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 whole_time_mpi
    holds '.ranks[0] | .complete and has("before_runtime_s") and .before_runtime_s == null and .after_runtime_s == null' \
        profile/run-2/rank-0.json
}
