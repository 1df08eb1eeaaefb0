# shellcheck shell=bash
# Trace mode: what is recorded, and what is left when a run or its disk fails.

export STARPROF_MODE=trace STARPROF_OUTPUT=profile

# traced CASE [NUMBER]: leaves the trace's edges in `graph`, on one line, and its other facts in `facts`.
traced() {
    run trace_cases "$@"
    trace_graph list profile >facts
    (($# > 1)) || trace_graph run profile | LC_ALL=C sort | paste -sd , >graph
}

report() {
    starprof report profile --format json >report.json
}

# at_least FILE REGEX FIELD NUMBER: one line matches, and the word after FIELD is no smaller.
at_least() {
    has_times 1 "$1" "$2"
    (($(grep -E "$2" "$1" | sed -E "s/.* $3 ([0-9]+).*/\1/") >= $4)) || fail "$3 is below $4: $(grep -E "$2" "$1")"
}

test_resubmitted_tasks_keep_their_dependencies() {
    traced resubmitted
    equal "$(<graph)" "A A#2,A B,A#2 A#3,A#2 B#2,A#3 B#3"
}

test_regenerated_tasks_take_turns() {
    traced regenerated
    equal "$(<graph)" "A B,A#2 B#2,A#3 B#3,B A#2,B#2 A#3"
    has facts '^task A#3 by A#2 '
}

test_tags_notified_removed_and_without_codelet() {
    traced tags
    equal "$(<graph)" "A B,C D"
    has_times 2 facts '^control - by A '
    has facts '^wait tag 0 B$'
}

test_a_second_starpu_has_new_tags_and_handles() {
    traced restarted
    equal "$(<graph)" "A B"
    has facts '^task C '
    has facts '^complete 1 edges_known 1'
}

test_many_buffers() {
    traced wide
    equal "$(<graph)" "Wide Grown#2"
}

test_blocking_calls_name_what_they_waited_for() {
    traced waits
    equal "$(<graph)" "A B,B C,C D,D E"
    equal "$(sed -n 's/^wait //p' facts | paste -sd ,)" \
        "task 0 A,task 0 B,tag 0 C,acquire 0 D,throttle 7,unregister 0 E,all 0,unregister 0 F"
    at_least facts '^acquire ' time 2000000
}

test_tasks_regions_and_phases_have_their_details() {
    traced details
    has facts '^task Parent by - in inner .* flops 1000000 bytes 800$'
    has facts '^task Child by Parent in inner '
    at_least facts '^task Parent' after 3000000
    at_least facts '^region inner' time 2000000
    at_least facts '^region outer' time 2000000
    at_least facts '^phase setup' time 2000000
    has facts '^phase left open'
}

test_an_excluded_region_is_not_in_the_trace() {
    STARPROF_REGIONS=-inner traced details
    lacks facts inner
    has facts '^task Parent by - in outer '
}

test_only_the_windows_are_kept() {
    traced windows
    equal "$(<graph)" "First Second"
    equal "$(awk '/^(task|region)/ { print $2 }' facts | paste -sd ,)" "First,Second,First,Second"
    has_times 2 facts '^window '
    has_times 2 facts '^wait '
}

test_edges_that_cannot_be_known_are_said_to_be_missing() {
    traced late_end
    has facts 'edges_known 0'
    has_times 1 err 'starpu_task_end_dep_add'
    starprof report profile --sections kernels,diagnosis >text
    has text 'starpu_task_end_dep_add'
}

test_starprof_run_prints_the_diagnosis_as_the_report_does() {
    run starprof run -- trace_cases many 3000
    has err '^Diagnosis'
    starprof report profile >text
    grep -v '^starprof: the profile is stored' err | diff - text >difference ||
        fail "the command prints another report: $(head difference)"
}

test_a_long_run_is_whole() {
    traced many 500000
    has_times 500000 facts '^task Task'
}

test_a_linked_program_prints_its_sums_and_names_the_command() {
    run trace_cases many 10
    has err '^  Task +10 '
    tail -n 1 err >last_line
    has last_line "starprof report $PWD/profile/run-1\$"
}

test_a_trace_of_another_run_is_told() {
    traced many 10
    traced many 10
    cp profile/run-1/rank-0.trace profile/run-2
    exits 2 starprof report profile
    has err 'run-2/rank-0.trace is from another run'
}

# The least memory in which the profile opens depends on the machine's libraries.
test_a_whole_run_stays_complete_without_memory_for_its_trace() {
    [[ -z $SANITIZE ]] || skip "a sanitizer needs its address space"
    STARPU_NCPU=1 run trace_cases many 100000
    local limit
    for limit in {8000..60000..2000}; do
        (ulimit -v "$limit" && starprof report profile --format json >report.json 2>err) && break
    done
    holds '.complete and .analysis.makespan_s == null and (.notes | length == 1 and (.[0] | test("memory")))'
}

test_short_lived_threads_lose_nothing() {
    traced short_threads 300
    has_times 300 facts '^task Task.* in thread '
    has_times 300 facts '^region thread '
}

test_a_program_that_never_shuts_starpu_down() {
    traced unfinished 1000
    has facts '^complete 1'
    has_times 1000 facts '^task '
}

test_a_forked_child_does_no_harm() {
    traced forked 2500
    has facts '^complete 1'
    has_times 5000 facts '^task '
    lacks facts child
}

# kill_once CONDITION...: kills the program in the background with signal 9, once the condition holds.
kill_once() {
    local program=$! tries
    for ((tries = 0; tries < 600; tries++)); do
        ! "$@" 2>/dev/null || break
        sleep 0.1
    done
    kill -9 "$program"
    wait "$program" || true
    ((tries < 600)) || fail "this never holds: $*"
}

has_region() {
    trace_graph list profile >facts && grep -q '^region solve' facts && (($(grep -c '^task' facts) == 100))
}

test_a_killed_run_keeps_the_tasks_of_idle_threads() {
    trace_cases stalled 100 &
    kill_once has_region
    report
    holds '.complete == false and kernel("Task").count == 100'
    holds '.iterations[] | .path == [7] and .tasks == 100'
    holds 'region(["solve"]) | .calls == 1 and .tasks == 100 and .time_s > 0'
    # shellcheck disable=SC2016 # jq's variable
    holds 'kernel("Task").time_s as $time | [.workers[].exec_s] | add | near($time; 1e-6)'
    holds '.wall_s >= region(["solve"]).time_s and .analysis.makespan_s > 0'
}

is_large() {
    (($(stat -c %s profile/run-1/rank-0.trace) > 200000))
}

test_a_run_killed_at_work_opens() {
    trace_cases endless 1000 &
    kill_once is_large
    report
    holds '.complete == false and kernel("Task").count > 3000'
}

test_a_full_disk_warns_once_and_the_program_goes_on() {
    # shellcheck disable=SC2016 # for the inner shell
    run bash -c 'ulimit -f 100 && exec "$@"' - trace_cases many 30000
    has out '^executed 30000$'
    has_times 1 err '^starprof: cannot'
    has err '^ +Task +30000 '
    report
    holds '.complete == false and kernel("Task").count == 30000'
}

test_an_unwritable_folder_warns_once() {
    touch profile
    run trace_cases many 1000
    has_times 1 err '^starprof: '
    has err '^ +Task +1000 '
}

test_a_damaged_trace_is_saved_around_the_damage() {
    traced many 30000
    local file=profile/run-1/rank-0.trace count
    printf 'damage' | dd of=$file bs=1 seek=$(($(stat -c %s $file) / 3)) conv=notrunc status=none
    trace_graph list profile >facts
    has facts '^complete 0'
    count=$(grep -c '^task' facts)
    ((count > 15000 && count < 30000)) || fail "$count tasks are saved"
    run starprof report profile
    has out 'rank-0.trace is corrupt'

    echo '{}' >$file
    exits 2 starprof export profile --to csv -o tasks.csv
    has err 'rank-0.trace is not a starprof trace'
}

test_the_zstd_tool_checks_a_trace() {
    need zstd
    traced many 100
    run zstd --test --force profile/run-1/rank-0.trace
}

test_tasks_workers_and_critical_path_equal_those_of_fxt() {
    need FXT BLAS
    run env STARPU_FXT_TRACE=1 starprof-testing -o dpotrf -n 1536 -b 128 -w --trace
    run starprof import "$(fxt_file)" -o imported
    local source
    for source in profile imported; do
        starprof report $source --format json >$source.json
        jq -S '[.kernels[] | {name, workers: [.workers[] | [.id, .count]] | sort}] | sort_by(.name)' $source.json >$source.tasks
        # Each worker's kernels in the order in which it ran them.
        starprof export $source --to csv -o - | tail -n +2 | sort -t , -k 3,3 -k 7,7g | cut -d , -f 3,4 >$source.order
    done
    cmp profile.tasks imported.tasks
    cmp profile.order imported.order
    holds '[.kernels[].count] | add == 364' profile.json
    holds '.analysis.longest_chain == 34' profile.json
    holds '.analysis.longest_chain == 34' imported.json
}
