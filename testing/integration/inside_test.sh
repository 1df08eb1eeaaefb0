# shellcheck shell=bash disable=SC2016 # jq's variables
# Where the time inside kernels goes. On a busy machine a kernel also waits for its core after each nap.

# inside SCENARIO [VARIABLE=VALUE...]: sets faults and napped to what the kernels have counted themselves.
inside() {
    [[ $(cut -d ' ' -f 3 /proc/self/schedstat) -gt 0 ]] 2>/dev/null || skip "this kernel keeps no schedstat"
    [[ -z $SANITIZE ]] || skip "a sanitizer faults pages in and sleeps by itself"
    need jq
    profile STARPU_NCPU=1 STARPU_SCHED=eager "${@:2}" inside_solver "$1"
    faults=$(jq .faults out) napped=$(jq .napped out)
    holds '.kernels[] | [.off_cpu_s, .asleep_s, .system_s, .page_faults] | all(type == "number" and . >= 0)'
    holds '.kernels[] | .off_cpu_s + .asleep_s + .system_s <= 1.000001 * .time_s'
}

test_long_tasks_are_measured_one_by_one() {
    inside long_tasks STARPROF_MODE=trace
    holds "kernel(\"doze\") | .asleep_s >= 0.9 * 0.15 and (.asleep_s + .off_cpu_s | near($napped; 0.15))"
    holds "kernel(\"touch\") | (.page_faults | near($faults; 0.02)) and .system_s > 0.2 * (.time_s - .off_cpu_s)"
    holds 'kernel("plain") | .asleep_s < 0.01 * .time_s and .page_faults < 100 and .system_s < 0.25 * .time_s'
}

test_short_tasks_that_take_turns_are_told_apart() {
    inside short_tasks
    holds "kernel(\"doze\") | .asleep_s + .off_cpu_s > 0.5 * $napped and .asleep_s > 0.5 * 4000 * 20e-6"
    holds "kernel(\"touch\") | .page_faults | near($faults; 0.25)"
    holds "kernel(\"plain\") | .asleep_s < 0.01 * .time_s and .page_faults < 0.01 * $faults"
}

test_a_long_task_gets_nothing_from_the_short_ones_before_it() {
    inside long_after_short
    holds "kernel(\"touch\").page_faults | near($faults; 0.25)"
    holds "kernel(\"plain\").page_faults < 0.01 * $faults"
}

test_a_rare_sleep_among_short_tasks_counts_once() {
    inside rare_sleeps
    # A long task also gets the waits for a core of the short ones before it, in place of as much of its sleep.
    holds "kernel(\"doze\") | .asleep_s + .off_cpu_s > 0.95 * 0.1 and .asleep_s > 0.02 and .asleep_s < 1.05 * $napped"
    holds 'kernel("plain") | .asleep_s < 0.01 * .time_s'
}

test_an_older_run_has_no_figures() {
    run starprof report "$SOURCE/testing/fixtures/version-2/ranks" --format json
    holds '.kernels[] | has("asleep_s") and [.off_cpu_s, .asleep_s, .system_s, .page_faults] == [null, null, null, null]' out
}
