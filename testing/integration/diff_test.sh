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
    holds '[.settings[].name] | sort == ["STARPU_SCHED", "command", "scheduler"]' out
    run starprof diff before after
    has out 'need a trace of both runs'
    lacks out '^.{101}'
}

test_a_worse_schedule() {
    traced before fault healthy 100
    traced after fault pinned 100
    run starprof diff before after --format json
    holds '.causes[0] | .name == "scheduling" and .significant' out
    holds '.run.measure == "makespan"' out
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
