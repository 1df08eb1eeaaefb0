# shellcheck shell=bash
# The recovered graph, against the definition of sequential consistency and against FxT's.

# same_graph FOUND WANTED WHAT: both are outputs of trace_graph, with enough edges to mean something.
same_graph() {
    rm -f out err
    (($(wc -l <"$2") >= 100)) || fail "$3: only $(wc -l <"$2") edges are expected"
    diff <(sort "$1") <(sort "$2") >difference || fail "$3 (<: ours only, >: missing): $(head -n 20 difference)"
}

by_definition() {
    local seed
    for seed in ${SEEDS:-1 2}; do
        run starprof run --trace -o profile -- trace_random "$seed" 400 "$@"
        trace_graph edges out >wanted
        trace_graph run profile >found
        same_graph found wanted "seed $seed"
    done
}

by_fxt() {
    need FXT
    local seed
    for seed in ${SEEDS:-1 2}; do
        run env STARPU_FXT_TRACE=1 starprof run --trace -o profile -- trace_random "$seed" 400 "$@"
        run starpu_fxt_tool -i "$(fxt_file)"
        trace_graph rec tasks.rec >wanted
        trace_graph run profile >found
        same_graph found wanted "seed $seed"
    done
}

test_every_access_mode() {
    by_definition unordered
}

test_tags_and_declared_dependencies() {
    by_definition declared tags held
    by_definition declared tags
}

test_acquired_partitioned_and_reused_handles() {
    by_definition acquires partitions reuse declared
}

test_fxt_agrees_on_accesses_and_declarations() {
    by_fxt unordered declared held
    by_fxt declared reuse
}

# FxT has no edges for the parts of starpu_data_partition.
test_fxt_agrees_on_planned_partitions_and_acquisitions() {
    by_fxt plans acquires
}

test_fxt_agrees_when_threads_and_tasks_submit() {
    by_fxt threads nested
}
