# shellcheck shell=bash disable=SC2016 # jq's variables
# Programs, most of them unchanged and under `starprof run`: every task is seen, however StarPU was built, and nothing is harmed.

# StarPU 1.3 leaks a node of a handle's queue of requests. Stacks this short excuse only what it allocates itself.
echo leak:libstarpu- >starpus-leaks
export LSAN_OPTIONS=suppressions=$PWD/starpus-leaks:print_suppressions=0:malloc_context_size=2

programs=$BUILD/testing/integration/programs

# measured MODE COMMAND...: leaves the report in report.json.
measured() {
    rm -rf profile
    STARPROF_MODE=$1 run starprof run -o profile -- "${@:2}"
    starprof report profile --format json >report.json
}

# in_both_modes CHECK COMMAND...
in_both_modes() {
    local mode
    for mode in stats trace; do
        measured $mode "${@:2}"
        holds "$1"
    done
}

test_every_way_to_submit_gives_its_task_edges_and_waits() {
    in_both_modes '[.kernels[] | .name * .count] | sort | add == "ABCDEFGH"' hard_cases every_way
    trace_graph list profile >facts
    has facts '^complete 1 edges_known 1'
    has_times 5 facts '^acquire '
    equal "$(sed -n 's/^wait //p' facts | paste -sd ,)" "task 0 D,acquire 0 D,acquire 0 E,tag 0 H,unregister 0 F,all 0"
    equal "$(trace_graph run profile | LC_ALL=C sort | paste -sd ,)" "A B,B C,C D,D E,E F,F G,G H"
}

test_starpus_counters_stay_off_and_every_column_is_filled() {
    in_both_modes 'kernel("inspecting").count == 10 and
                   all(.workers[] | .exec_s, .callback_s, .waiting_s, .sleeping_s, .scheduling_s; type == "number")' \
        hard_cases untouched
}

test_contexts_with_and_without_a_policy() {
    in_both_modes '[.kernels[] | {(.name): .count}] | add == {by_name: 10, by_copy: 10, no_policy: 10}' hard_cases contexts
    # With no policy, a task has both workers.
    holds '(([.kernels[].time_s] | add) + kernel("no_policy").time_s * 0.9) as $held | [.workers[].exec_s] | add >= $held'
}

test_a_worker_that_joins_a_team_straight_from_a_kernel_is_busy() {
    in_both_modes '(kernel("alone").time_s + 2 * kernel("together").time_s) as $held |
                   ([.workers[].exec_s] | add) - $held | fabs < 0.001' hard_cases team_of_busy_workers
}

test_tasks_that_are_missed_are_counted_first_and_get_no_verdict() {
    measured trace hard_cases unseen_context
    holds '[.kernels[].name] == ["seen"] and .missed_tasks == 10 and all(.analysis.findings[]; .kind != "healthy")'
    head -n 5 err >first_lines
    has first_lines 'missed 10 of the tasks'
}

test_a_prologue_may_add_a_callback_or_take_the_kernel_away() {
    in_both_modes '[.kernels[] | .name * .count] | sort | add == "AC"' hard_cases prologues
    holds '.analysis.longest_chain == 2'
}

test_a_worker_that_a_restart_left_out_is_not_blamed() {
    measured trace hard_cases fewer_workers
    holds 'kernel("work").count == 32 and (.analysis | any(.caveats[]; test("with different workers")) and
           all(.findings[], .stages[].findings[]; .kind != "scheduling"))'
    measured trace hard_cases every_way
    holds 'all(.analysis.caveats[]; test("different workers") | not)'
}

test_other_allocators() {
    [[ -z $SANITIZE ]] || skip "a sanitizer has its own allocator"
    LD_PRELOAD=$programs/libheader_allocator.so in_both_modes 'kernel("called").count == 100' hard_cases callbacks
}

test_electric_fence() {
    [[ -z $SANITIZE && -e /usr/lib/libefence.so ]] || skip "Electric Fence is not installed, or a sanitizer is in use"
    export EF_ALLOW_MALLOC_0=1 EF_ALIGNMENT=16 EF_DISABLE_BANNER=1 HWLOC_PLUGINS_PATH=$PWD/none
    in_both_modes 'kernel("called").count == 100' \
        bash -c 'LD_PRELOAD=/usr/lib/libefence.so:$LD_PRELOAD exec hard_cases callbacks'
}

test_a_binding_that_uses_dlsym() {
    local scope
    for scope in local global; do
        in_both_modes 'kernel("bound").count == 50 and .complete' binding "$LIBDIR_OF_STARPU/libstarpu-$SERIES.so" $scope
    done
}

test_a_version_that_is_not_known_runs_unharmed_with_one_message() {
    local version
    for version in "$SERIES.77" 2.0.0; do
        run env STARPROF_MODE=trace VERSION="$version" LD_PRELOAD="$BUILD/lib/libstarprof.so:$programs/libother_version.so" \
            ASAN_OPTIONS=verify_asan_link_order=0 hard_cases every_way
        has_times 1 err .
        has err "runs on StarPU $version"
    done
}

# exits_whole CHECK COMMAND...: a timer decides where the signal finds the program, so it runs several times.
exits_whole() {
    [[ -z $SANITIZE ]] || skip "a sanitizer has its own allocator, and may deliver the signal as a plain call"
    local mode
    export OCL_ICD_VENDORS=$PWD/none # PoCL's destructors call free, and hang with or without starprof
    for mode in stats trace stats trace trace; do
        exits 3 timeout -s KILL 60 env STARPROF_MODE=$mode starprof run -o profile -- "${@:2}"
        starprof report profile --format json >report.json
        holds ".complete and $1"
    done
}

test_exit_from_a_handler_that_interrupts_a_submission() {
    exits_whole 'kernel("before").count == 10' hard_cases exit_while_submitting
}

test_exit_from_a_handler_that_interrupts_a_region() {
    exits_whole 'kernel("work").count == 50 and region(["spinning"]).calls >= 1' watchful_solver exit_among_regions
}

test_exit_from_a_handler_that_interrupts_malloc() {
    exits_whole 'kernel("before").count == 10' hard_cases exit_in_handler
    # Interrupted outside malloc, it gets its whole report.
    exits 3 env STARPU_PROFILING=1 LD_PRELOAD="$BUILD/lib/libstarprof.so" ASAN_OPTIONS=verify_asan_link_order=0 \
        hard_cases exit_in_handler 0
    has err '^  before +10 '
}

# as_without_us SCENARIO [NUMBER]: the state that the program prints is the same in every mode.
as_without_us() {
    local mode
    export STARPU_FXT_TRACE=0
    for mode in off stats trace; do
        STARPROF_MODE=$mode STARPROF_OUTPUT=profile run watchful_solver "$@"
        cp out "state_$mode"
        diff state_off "state_$mode" >difference || fail "in mode $mode: $(<difference)"
    done
    has_times 1 state_off '^start: flags 0, traps 0, rounding 0, dlerror none$'
    starprof report profile --format json >report.json
    holds .complete
}

test_the_state_of_a_program_without_starpu_is_untouched() {
    as_without_us without_starpu
    holds 'region(["work"]).work | near(0.3; 1e-12)'
}

test_the_state_of_a_program_that_makes_every_call_is_untouched() {
    as_without_us with_calls
    holds 'region(["work"]).calls == 3'
}

test_the_state_of_a_program_that_traps_exceptions_is_untouched() {
    as_without_us without_calls 550
    has err '^  work +50 '
}

test_a_main_thread_that_exits_ends_the_process() {
    export OCL_ICD_VENDORS=$PWD/none # PoCL's threads would keep it alive
    in_both_modes 'kernel("before").count == 1' timeout -s KILL 60 hard_cases main_thread_exits
}

test_starpus_openmp_layer() {
    hard_cases openmp || { (($? == 77)) && skip "this StarPU has no OpenMP layer"; }
    in_both_modes '[.workers[].name] == ["CPU 0", "CPU 1"] and kernel("region").time_s >= 0.24 and
                   kernel("region").time_s <= 2 * .wall_s' hard_cases openmp
}

test_a_parallel_task_counts_alike_in_both_tables() {
    in_both_modes 'kernel("team").count == 10 and all(.workers[]; .exec_s >= 0.2)' hard_cases team
    holds '([.workers[].exec_s] | add) as $exec | .analysis.time_s.executing | near($exec; 0.2)'
}

test_a_long_prologue_and_a_long_callback_are_whole() {
    measured trace hard_cases long_callbacks
    holds '([.workers[].callback_s] | add) >= 4.5'
    starprof export profile --to csv -o tasks.csv
    awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i } NR > 1 { print $column["overhead_s"] }' tasks.csv >overheads
    equal "$(awk '$1 >= 4.5' overheads | wc -l)" 2 "tasks with 4.5 s around them"
}

test_a_reduction_belongs_to_the_iteration_that_caused_it() {
    in_both_modes 'kernel("add").count as $added | $added >= 3 and all(.iterations[]; .tasks >= 12) and
                   ([.iterations[].tasks] | add) == 33 + $added' hard_cases reductions
    holds '.analysis.longest_chain >= 10'
}

test_own_names_split_a_kernel_up_to_their_limit() {
    in_both_modes 'kernel("generic") | .count == 36 and ([.names[] | {(.name): .count}] | add) == {assemble: 30, solve: 6}' \
        hard_cases own_names
    measured stats hard_cases own_names 5000
    holds 'kernel("generic") | .count == 5000 and (.names | length) == 4096'
}

has_hung_for() {
    starprof report profile --format json >report.json 2>/dev/null &&
        jq -e ".running[0].time_s >= $1 and any(.kernels[]; .name == \"quick\" and .count == 20)" report.json >/dev/null
}

# hang MODE [KERNELS]: asks a hung program what it is doing, kills it, and asks again.
hang() {
    rm -rf profile
    STARPROF_MODE=$1 STARPROF_OUTPUT=profile LD_PRELOAD=$BUILD/lib/libstarprof.so ASAN_OPTIONS=verify_asan_link_order=0 \
        hard_cases stuck "${2:-0}" &
    local program=$! tries
    for ((tries = 0; tries < 300; tries++)); do
        ! has_hung_for 1.2 || break
        sleep 0.2
    done
    starprof report profile >alive || true
    kill -9 $program
    wait $program || true
    has_hung_for 1.2 || fail "the stored profile never shows the task that hangs"
    holds '.complete == false and .waiting_tasks == 30 and [.running[].kernel] == ["never_ends"] and .wall_s >= .running[0].time_s'
    holds '.running[0] as $task | .workers[] | select(.id == $task.worker).exec_s >= $task.time_s * 0.99'
    head -n 12 alive >first_lines
    has first_lines never_ends
    lacks alive 'of wall'
}

test_a_hung_run_says_what_it_is_doing() {
    hang stats
    hang trace
}

test_a_hung_run_with_many_kernels_says_so_too() {
    hang stats 20000
    holds '(.kernels | length) == 20001'
}
