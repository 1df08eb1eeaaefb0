# shellcheck shell=bash
# Waits for one scheduling context, and for no ready task: how they are recorded and replayed.

# waits_of SCENARIO: traces it, and lists its waits in the file `waits`.
waits_of() {
    run starprof run --trace -o profile -- waiting_solver "$1"
    trace_graph list profile | grep '^wait ' >waits
}

test_the_only_context_stands_for_all_tasks() {
    waits_of one_context
    equal "$(head -n 2 waits | xargs)" 'wait throttle 1 wait all 0'
    lacks waits context
    run starprof predict profile --workers 4
    lacks out 'scheduling contexts'
}

test_no_gain_is_claimed_across_a_wait_for_one_context() {
    waits_of two_contexts
    has_times 10 <(head -n 10 waits) '^wait context 0$'
    equal "$(sed -n 11,13p waits | xargs)" 'wait all 0 wait context 3 wait context 0'
    run starprof predict profile --workers 4
    has out 'single scheduling contexts'
    lacks out 'times as'
    run starprof report profile
    lacks out 'Expected gain'
}

test_a_wait_for_no_ready_task_leaves_blocked_tasks_out() {
    waits_of no_ready
    has_times 10 <(head -n 10 waits) '^wait no_ready 0$'
    # The waits keep the ten steps of 5 ms apart, on any number of workers.
    run starprof predict profile --workers 16 --format json
    holds '.makespan_s >= 0.050 and all(.caveats[]; contains("contexts") | not)' out
    run starprof export profile --to perfetto -o -
    has out 'wait until no task is ready'
}

test_partitioning_has_its_own_waits_and_orders_the_parts() {
    waits_of partitions
    equal "$(head -n 8 waits | cut -d ' ' -f 2 | xargs -n 2 | uniq)" 'partition unpartition'
    run starprof report profile --format json
    holds '.analysis | .longest_chain == 8 and all(.findings[]; .kind != "waits")' out
    run starprof export profile --to perfetto -o -
    has out '"unpartition data"'
}
