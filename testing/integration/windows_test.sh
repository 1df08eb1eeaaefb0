# shellcheck shell=bash disable=SC2016 # jq's variables
# Windows, iterations, pruning counters, reports on request, and FxT.

convert() {
    starpu_fxt_tool -i "$(fxt_file)" >tool.log 2>&1 || fail "starpu_fxt_tool fails: $(tail -n 5 tool.log)"
}

split_stays_within_the_total() {
    holds '.wall_s as $wall | .workers[] | [.exec_s, .callback_s, .waiting_s, .sleeping_s, .scheduling_s] as $split |
           all($split[]; . == null or . >= 0) and ($split | add) <= .total_s + 1e-9 and .total_s <= $wall'
}

test_only_what_ends_inside_a_window_counts() {
    profile marked_solver windows
    holds '[.kernels[] | {(.name): .count}] | add == {inside: 21}'
    holds ".wall_s <= $(<out) and .wall_s >= kernel(\"inside\").time_s / 2"
    holds '([.workers[].exec_s] | add) as $exec | kernel("inside").time_s | near($exec; 1e-6)'
    split_stays_within_the_total
}

test_a_reset_forgets_everything() {
    profile marked_solver reset
    holds '([.kernels[] | {(.name): .count}] | add) == {inside: 4} and .iterations == [] and .pruning[0].total == 0'
    holds '([.workers[].exec_s] | add) as $exec | kernel("inside").time_s | near($exec; 1e-6)'
}

test_with_no_window_the_report_says_so() {
    profile STARPROF_AUTOSTART=0 plain_solver few
    has err 'no window was open'
    holds '.kernels == [] and .workers[].efficiency == null'
}

test_a_task_counts_where_it_ends() {
    profile STARPROF_AUTOSTART=0 marked_solver edges_inside_tasks
    holds '([.kernels[] | {(.name): .count}] | add) == {into: 1, inside: 6} and kernel("into").time_s >= 0.1'
    split_stays_within_the_total
}

test_a_task_counts_as_soon_as_its_data_is_free() {
    profile marked_solver stop_at_once
    equal "$(awk '$1 == "writer" { print $2 }' reports | xargs)" "$(seq 200 | xargs)"
    lacks reports '^Notes'
}

test_the_program_reads_starpus_counters_as_without_us() {
    run marked_solver own_counters
    profile marked_solver own_counters
    holds 'kernel("inside").count == 60' # from where it switches them on
    holds '([.workers[].exec_s] | add) as $exec | kernel("inside").time_s | near($exec; 0.25)'
    split_stays_within_the_total
    run env STARPROF_MODE=stats marked_solver own_counters
}

test_starpus_own_statistics_at_shutdown_are_whole() {
    profile STARPU_WORKER_STATS=1 marked_solver windows
    equal "$(awk '$2 == "task(s)" { sum += $1 } END { print sum }' err)" 36
}

test_iterations_nest_and_belong_to_their_thread() {
    profile marked_solver iterations
    holds '[.iterations[] | [.path, .tasks]] == [[[7], 1], [[7, 8], 2], [[7, 8, 9], 3], [[100], 2], [[101], 2]]'
    has_times 1 err 'starprof_iteration_pop has no push'
}

test_many_iterations_are_summarised() {
    export STARPROF_REPORT=iterations
    profile marked_solver many_iterations
    holds '(.iterations | length) == 1000'
    has err '^  0 to 62 +126 '
    has err '^  945 to 999 +110 '
    has_times 16 err '^  [0-9]+ to [0-9]+ '
}

test_decisions_of_four_threads_count_inside_the_window() {
    profile marked_solver pruning
    holds '.pruning == [{rank: 0, total: 400000, exec: 160000, comm: 120000, changed: 40000, pruned: 80000}]'
    has err '^  400000 +160000 +120000 +40000 +80000$'
}

test_a_report_changes_no_figure() {
    profile marked_solver reports
    has first '^  inside +10 '
    # Making a report takes memory.
    diff -I "^  Peak memory" first second
    diff -I "^  Peak memory" first after
    [[ ! -s err ]]
}

test_a_flush_prints_and_resets() {
    profile marked_solver flushes
    has first '^  inside +10 '
    has second '^  inside +3 '
    holds '([.kernels[] | {(.name): .count}] | add) == {outside: 2}'
}

test_flushes_among_running_tasks_lose_none() {
    run env STARPU_PROFILING=1 STARPROF_REPORT=kernels marked_solver flushes_among_tasks
    equal "$(awk '/^[A-Z]/ { table = $0 } table == "Kernels" && $1 == "inside" { sum += $2 } END { print sum }' out)" 30000
}

test_an_iteration_pushed_in_a_task_nests_in_that_tasks() {
    profile marked_solver iterations_in_tasks
    holds '[.iterations[] | [.path, .tasks]] ==
           [[[0], 1], [[0, 1], 1], [[0, 1, 1], 1], [[1], 1], [[1, 1], 1], [[1, 1, 1], 1]]'
    profile marked_solver iterations_in_tasks 20
    holds '([.iterations[].tasks] | add) == 42 and ([.iterations[].path | length] | max) == 16'
    has err 'Iterations dropped: 10 '
}

test_hostile_names_stay_distinct_text_in_100_columns() {
    profile STARPROF_REPORT=all marked_solver hostile_names
    holds '(.kernels | length) == 11 and (.regions | length) == 11'
    local name
    for name in 'größe 矩陣' '%s%n' 'two\nlines' 'two\\nlines' '\x1b[31mred'; do
        grep -qF -- "  $name " err || fail "the report lacks $name"
    done
    lacks err $'\x1b'
    fits_the_page err
}

test_the_report_ends_with_a_command_that_opens_the_trace() {
    need FXT
    export STARPU_FXT_PREFIX="$PWD/it's here"
    run env -u USER STARPU_PROFILING=1 STARPU_FXT_TRACE=1 plain_solver few
    grep -qF "$(echo "$STARPU_FXT_PREFIX"/prof_file_*)" err
    tail -n 1 err >opener
    has opener '&& vite paje.trace$'
    bash -c "vite() { cp \$1 opened; }; $(<opener)" >tool.log 2>&1
    vite_accepts opened
}

test_the_trace_is_named_without_profiling_too() {
    need FXT
    run env STARPU_FXT_TRACE=1 STARPROF_AUTOSTART=0 marked_solver windows
    has err 'starpu_fxt_tool -i '
    lacks err '^starprof report'
    convert
    has_times 21 tasks.rec '^Name: inside$'
}

test_asking_for_fxt_where_there_is_none_gets_one_message() {
    [[ $HAVE_FXT == 0 ]] || skip "this StarPU has FxT"
    profile STARPU_FXT_TRACE=1 plain_solver twice
    has_times 1 err 'FxT'
    has err 'built without FxT.*starprof run --trace'
    holds 'kernel("work").count == 15'
}

test_tasks_outside_the_windows_are_not_in_the_trace() {
    need FXT
    profile STARPU_FXT_TRACE=1 STARPROF_AUTOSTART=0 marked_solver windows
    convert
    has_times 21 tasks.rec '^Name: inside$'
    lacks tasks.rec '^Name: outside$'
    lacks paje.trace outside
}

test_windows_drive_a_trace_of_some_kinds_of_events() {
    need FXT
    [[ $SERIES != 1.3 ]] || skip "StarPU 1.3 has no STARPU_FXT_EVENTS"
    profile STARPU_FXT_TRACE=1 STARPU_FXT_EVENTS=EVENT marked_solver marks_around_a_stop
    grep -qa 'phase measured' "$(fxt_file)"
    lacks "$(fxt_file)" 'phase unmeasured'
}

test_what_is_timed_after_the_report_at_shutdown_is_not_lost_in_silence() {
    run env STARPU_PROFILING=1 marked_solver marks_around_a_stop
    lacks err '^starprof:'
    run env STARPU_PROFILING=1 marked_solver region_after_shutdown
    has_times 1 err '^starprof: .*starpu_shutdown.*call starprof_report'
    run env STARPU_PROFILING=1 STARPROF_REPORT=none marked_solver region_after_shutdown
    [[ ! -s err ]]
}

test_a_trace_converts_whose_window_cuts_through_tasks() {
    need FXT
    profile STARPU_FXT_TRACE=1 STARPROF_AUTOSTART=0 marked_solver edges_inside_tasks
    convert
    has_times 6 tasks.rec '^Name: inside$'
    lacks tasks.rec '^Name: -$'
}

test_a_trace_converts_whose_window_opens_between_a_name_and_a_start() {
    need FXT
    [[ $SERIES != 1.3 ]] || skip "StarPU 1.3 has one event for both"
    run env STARPU_FXT_TRACE=1 STARPROF_AUTOSTART=0 cut_start
    convert
    has_times 1 tasks.rec '^Name: opening$'
}

test_a_trace_converts_whose_windows_flicker() {
    need FXT
    run env STARPU_FXT_TRACE=1 STARPROF_AUTOSTART=0 marked_solver flickering_windows
    convert
    # A task that has a start has its own name.
    awk -v RS= '/StartTime/ { print $1, $2 }' tasks.rec | sort -u >names
    equal "$(<names)" 'Name: inside'
}

test_iterations_and_regions_reach_the_fxt_trace() {
    need FXT
    profile STARPU_FXT_TRACE=1 marked_solver iterations
    convert
    has_times 5 tasks.rec '^Iteration: 7 8$'
    has_times 1 tasks.rec '^Iteration: 7$'
    has_times 10 tasks.rec '^Iteration:'

    profile STARPU_FXT_TRACE=1 STARPROF_REGIONS=-boundary regions stages
    convert
    has_times 1 paje.trace 'prog_event.*"begin assemble"'
    has_times 12 paje.trace 'prog_event.*"end in task"'
    lacks paje.trace boundary
    vite_accepts paje.trace
}
