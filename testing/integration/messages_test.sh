# shellcheck shell=bash disable=SC2016 # jq's variables
# Messages, waits and insertions of StarPU-MPI. Expected figures follow from the scenes of mpi/mpi_messages.c.

export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks

# scene WORD...: traces it, and leaves the report in report.json and the timeline in timeline.json.
scene() {
    need MPI
    rm -rf profile
    run ranks 3 starprof run --trace -o profile -- mpi_messages "$@"
    starprof report profile --format json >report.json
    starprof export profile --to perfetto -o timeline.json
}

# traffic_is '[[RANK, DESTINATION, MESSAGES, BYTES]...]': and each message is paired with its receive.
traffic_is() {
    holds '[.traffic[] | [.rank, .destination, .messages, .bytes]] == '"$1"
    holds '[.traceEvents[] | select(.bind_id)] | group_by(.bind_id) | length == ('"$1"' | map(.[2]) | add) and
        all(map(.name) | sort == ["receive", "send"])' timeline.json
    lacks err 'missing|not in the trace'
}

test_every_form_is_counted_as_starpu_counts_it() {
    STARPU_COMM_STATS=1 scene forms
    traffic_is '[[0, 1, 14, 112]]'
    has err '^\[starpu_comm_stats\]\[0:1\]\s+112\.0+ B'
    trace_graph list profile >facts
    has_times 14 facts '^wait task 0 .'
    has facts '^wait all '
}

test_sends_that_share_an_acquisition() {
    STARPU_MPI_COOP_SENDS=1 scene broadcast
    traffic_is '[[0, 1, 1, 16], [0, 2, 1, 16]]'
    trace_graph list profile >facts
    has_times 6 facts '^acquire '
}

test_the_size_of_the_programs_own_data_is_asked_when_it_is_sent() {
    scene growing
    traffic_is '[[0, 1, 1, 24]]'
}

test_equal_tags_on_duplicate_communicators_pair_apart() {
    scene same-tags
    traffic_is '[[0, 1, 4, 1000]]'
    holds '[.traceEvents[] | select(.bind_id)] | group_by(.bind_id) | map(map({(.name): .}) | add) |
        sort_by(.receive.ts + .receive.dur) | map(.send.args.bytes) == [400, 300, 200, 100]' timeline.json
}

test_an_inter_communicator() {
    scene inter
    traffic_is '[[0, 2, 1, 8]]'
}

# The program itself checks on which thread starprof calls MPI.
test_a_communicator_that_was_created_unseen() {
    scene unseen multiple
    traffic_is '[[0, 1, 1, 8]]'
    scene starts-unseen
    traffic_is '[[0, 1, 1, 8]]'
    scene unseen
    grep -A 8 '^starprof report$' err >opening
    has opening 'Messages that are missing from this report: 1\.'
}

test_every_form_of_insertion() {
    local more=2
    [[ $SERIES != 1.3 ]] || more=0
    scene insertions
    holds "$more"' as $more | [.pruning[] | [.total, .exec, .comm]] ==
        [[7 + $more, 0, 4], [7 + $more, 4, 1], [7 + $more, 3 + $more, 0]]'
    holds '[.kernels[].workers[]] as $rows | .pruning[] |
        .rank as $rank | .exec == ([$rows[] | select(.rank == $rank).count] | add // 0)'
    holds 'kernel("any").flops == 5e6'
    run ranks 3 starprof run -- env STARPROF_MODE=off mpi_messages insertions forms
}

test_the_programs_own_policy_is_not_asked() {
    scene own-policy
    holds '[.pruning[] | [.total, .exec, .comm]] == [range(3) | [3, null, null]]'
    holds '[kernel("any").workers[] | [.rank, .count]] == [range(3) | [., 1]]'
}

test_an_unknown_starpu_mpi_is_named_and_left_alone() {
    need MPI
    [[ -z $SANITIZE ]] || skip "a sanitizer's library must be loaded first"
    local change libraries=("$BUILD"/lib/libstarprof{_mpi,}.so "$BUILD/testing/integration/programs/libchanged_backend.so")
    for change in REQUEST TABLE; do
        rm -rf profile
        STARPROF_MODE=trace STARPROF_OUTPUT=profile \
            run ranks 2 env "CHANGED_$change=1" "LD_PRELOAD=${libraries[*]}" unlinked_mpi_tasks
        has_times 2 err '^starprof: messages are not measured'
        run starprof report profile
        head -n 8 out >opening
        has opening 'Messages between ranks are not measured'
        has out '^ +even +5 '
    done
}
