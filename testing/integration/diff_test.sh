# shellcheck shell=bash
# starprof diff. Its rates of false alarms and misses are for the benchmark `diff`.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

test_a_slower_kernel_without_traces() {
    run starprof run -o before -- fault mix 100
    STARPU_SCHED=eager run starprof run -o after -- fault mix 800
    run starprof diff before after --format json
    holds '.kernels[0] | .name == "solve" and .delta_s > 0.5 and .significant' out
    holds '.run.measure == "wall" and .sizes == []' out
    holds '[.causes[].name] | contains(["serial", "runtime"]) and all(. != "sleeping")' out
    holds '[.settings[].name] | sort == ["STARPU_SCHED", "command", "scheduler"]' out
    run starprof diff before after
    has out 'need a trace of both runs'
    fits_the_page out
}

test_a_worse_schedule() {
    traced before fault healthy 100
    traced after fault pinned 100
    run starprof diff before after --format json
    holds '.causes[0] | .name == "scheduling" and .significant' out
    holds '.run.measure == "makespan"' out
}

# Four workers run ten steps of 10 ms. Then one worker's tasks take 40 ms, and the others wait for it.
test_uneven_tasks_are_not_put_down_to_the_schedule() {
    local time i
    for time in 10 40; do
        for i in {0..39}; do
            rec_task $((i + 1)) relax $((i % 4)) $((time * (i / 4))) $((time * (i / 4) + (i % 4 ? 10 : time)))
        done >tasks.rec
        run starprof import tasks.rec -o "took-$time"
    done
    run starprof diff took-10 took-40 --format json
    holds '.run | .significant and (.due_to == null or .due_to == "kernels")' out
}

test_fail_above() {
    diamond before middle 20
    diamond after middle 26
    exits 1 starprof diff before after --fail-above 10
    has out 'The kernels got worse: middle takes 26.0 ms a task instead of 20.0 ms, 24.0 ms more'
    has err 'grew by 24.0%, and the limit is 10%'
    exits 1 starprof diff before after --fail-above ' 23.5 %' --format json
    holds '.run.due_to == "kernels" and (.kernels[0].delta_s | near(0.024; 1e-6))' out
    run starprof diff before after --fail-above 25
    run starprof diff before after
    run starprof diff after before --fail-above 0
    has out 'The kernels got better'
    run starprof diff before before --fail-above 0
    has out 'No change beyond noise'
}

test_kernels_that_only_one_run_has() {
    diamond before old
    diamond after young
    run starprof diff before after
    has out '^  young .* 0 to 4 +new$'
    has out '^  old .* 4 to 0 +gone$'
    run starprof diff before after --format json
    holds '[.kernels[].name] | first == "young" and last == "old"' out
}

test_a_run_that_did_not_end_never_passes() {
    run starprof run -o before -- fault healthy 4
    cp -r before after
    sed -i -E 's/("complete": ?)true/\1false/' after/run-1/rank-0.json
    exits 2 starprof diff before after --fail-above 10
    has out 'second run is incomplete'
    has err 'cannot judge after'
}

test_a_run_that_lost_its_tasks_never_passes() {
    run starprof run -o before -- fault healthy 4
    run starprof run -o after -- fault healthy 0
    exits 2 starprof diff before after --fail-above 10
    has err 'cannot judge after: it measured no task'
    run starprof diff after after --fail-above 10
}

test_settings_that_an_import_does_not_know_do_not_differ() {
    diamond before
    run starprof run -o after -- fault healthy 2
    run starprof diff before after --format json
    holds '[.settings[].name] == ["workers"]' out
}

# series FOLDER MILLISECONDS...: imported runs whose four middle tasks take that long, marked as one series.
# All have one key, as the configurations of a sweep do.
series() {
    local time folder
    for time in "${@:2}"; do diamond "$1" middle "$time"; done
    for folder in "$1"/run-*; do echo 0123456789abcdef >"$folder/series"; done
}

test_noise_comes_from_the_repeats() {
    series uneven 10 30 20
    series slower 40 20 30
    run starprof diff uneven slower --fail-above 10 --format json
    # Each side's deviation is 40 ms, and Student's t for 4 degrees of freedom is 2.7764.
    holds '.run | (.significant | not) and (.delta_s | near(0.04; 1e-6)) and
        (.noise_s | near(2.7764 * 0.04 * (2 / 3 | sqrt); 1e-4)) and .before_runs == 3 and .after_runs == 3' out
    # The newest runs alone would fail.
    exits 1 starprof diff uneven/run-3 slower/run-3 --fail-above 10
    has out 'With single runs, starprof cannot know'

    # 2% is within the machine's drift, but steady repeats that took turns show it.
    series steady 500 501 499 500
    series shifted 510 511 509 510
    run starprof diff steady/run-4 shifted/run-4 --fail-above 1
    exits 1 starprof diff steady shifted --fail-above 1
    has out 'means of 4 and 4 repeats'
    has out 'middle takes 510 ms a task instead of 500 ms, 40.0 ms more'
    lacks out 'cannot know'
    run starprof diff steady shifted/run-4 --fail-above 1
    has out 'The second is a single run'

    # Series that followed each other: 3 runs count as the square root of 3, and 5% may be drift.
    sed -i s/0123/3210/ {slower,shifted}/run-*/series
    run starprof diff uneven slower --format json
    holds '.run.noise_s | near(2.7764 * 0.04 * (2 / (3 | sqrt) | sqrt); 1e-4)' out
    run starprof diff steady shifted --fail-above 1 --format json
    holds '.run.noise_s | near(0.05 * 2.02; 1e-6)' out
}

test_repeat_stores_a_series() {
    run starprof run -o before -- fault healthy 2
    run starprof run --repeat 2 -o before -- fault healthy 2
    run starprof run --repeat 3 -o before -- fault healthy 2
    has_times 3 err '^starprof: run [123] of 3'
    has_times 1 err '^Kernels'
    has err 'a series of 3 runs is stored in before'
    equal "$(wc -l <out)" 3 "lines that the program printed"
    run starprof run --repeat 2 --trace -o after -- fault healthy 2
    run starprof diff before after --format json
    holds '.complete and (.run | .before_runs == 3 and .after_runs == 2 and .measure == "wall")' out
    run starprof run -o before -- fault healthy 2
    run starprof diff before after --format json
    holds '.run.before_runs == 1' out

    exits 2 starprof run --repeat 2.5 -- true
    has err 'whole number'
    PMI_RANK=0 PMI_SIZE=4 exits 2 starprof run --repeat 2 -- true
    has err 'starprof run --repeat N -o DIR -- mpirun -np 4 starprof run -- PROGRAM'
}

test_a_series_stops_at_a_failure_and_never_passes() {
    [[ -z $SANITIZE ]] || skip "this build has sanitizers"
    # shellcheck disable=SC2016 # the shell's own
    exits 7 starprof run --repeat 5 -o p -- sh -c 'fault healthy 2; echo >>runs; [ $(wc -l <runs) -lt 3 ] || exit 7'
    has err 'stops at run 3 of 5: the program failed'
    exits 2 starprof diff p p --fail-above 10
    has out 'Left out of the first series, as failed or incomplete: 1 of 3 runs'
    # shellcheck disable=SC2016
    exits 143 starprof run --repeat 5 -o q -- sh -c 'trap "" TERM; kill $PPID; fault healthy 2'
    has err 'stops at run 1 of 5: it was interrupted'
    exits 2 starprof diff q q --fail-above 10
}

# two_kernels FOLDER FIRST SECOND [PAUSE]: a task of "pack" and then one of "solve", in milliseconds.
two_kernels() {
    local start=$(($2 + ${4:-0}))
    { rec_task 1 pack 0 0 "$2" && rec_task 2 solve 0 $start $((start + $3)) 1; } >tasks.rec
    run starprof import tasks.rec -o "$1"
}

test_single_short_runs_are_not_told_apart() {
    two_kernels before 4 5
    two_kernels after 4 6
    run starprof diff before after --fail-above 5
    has out 'No change beyond noise'
    tr -s ' \n' ' ' <out >words
    has words 'Runs this short must be repeated'
    lacks out 'slower|worse'
    two_kernels far 4 20
    exits 1 starprof diff before far --fail-above 5

    local folder
    for folder in before after; do
        cp -r $folder/run-{1,2}
        echo 0123456789abcdef | tee $folder/run-{1,2}/series >/dev/null
    done
    exits 1 starprof diff before after --fail-above 5
}

test_work_that_moved_between_kernels_is_no_gain() {
    two_kernels before 100 100 50
    two_kernels moved 20 180 50
    run starprof diff before moved
    has out 'Time moved between kernels: together they take 0'
    two_kernels partly 20 160 50
    run starprof diff before partly
    has out 'The kernels got better: together they take 20.0 ms less'
    two_kernels tighter 20 180
    run starprof diff before tighter --format json
    holds '.run.due_to == "schedule"' out
}

test_no_cause_is_named_where_tasks_were_missed() {
    diamond before middle 20
    diamond after middle 40
    jq '(.. | objects | select(has("missed_tasks")).missed_tasks) = 3' after/run-1/rank-0.json >edited
    mv edited after/run-1/rank-0.json
    run starprof diff before after
    has out 'missed tasks of the second run'
    lacks out 'got worse'
}

test_an_interval_narrows_both_runs() {
    two_kernels before 100 100
    two_kernels after 100 300
    run starprof diff before after --to 0.15 --fail-above 10 --format json
    holds '[.kernels[].name] == ["pack"]' out
    exits 1 starprof diff before after --from 0.15 --fail-above 10
    lacks out pack
}

test_the_output_file_names_the_format() {
    diamond before middle 20
    diamond after middle 26
    exits 1 starprof diff before after -o answer.json --fail-above 10
    equal "$(wc -c <out)" 0
    holds '.run.significant and .findings == [] and .scaling == null' answer.json
    run starprof diff before after -o answer.html
    has answer.html '<html'
    run starprof diff before after -o answer.html --format text
    has answer.html '^Comparison$'
    exits 2 starprof diff before after -o nowhere/answer.txt
}

test_bad_requests() {
    diamond before
    local value
    for value in -5 ten 2,5 nan; do
        exits 2 starprof diff before before --fail-above "$value"
        has err 'takes a percentage'
    done
    exits 2 starprof diff before
    exits 2 starprof diff before nowhere
    has err nowhere
}
