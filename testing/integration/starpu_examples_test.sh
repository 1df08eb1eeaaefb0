# shellcheck shell=bash
# Debian's starpu-examples behave the same under starprof run --trace, and we count the tasks that StarPU does.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

find_example() {
    example=$(compgen -G "/usr/lib/*/starpu/examples/$1") || skip "starpu-examples is not installed"
    need_plain_build
    export OPENBLAS_NUM_THREADS=1
}

results_in() {
    [[ -z $results ]] || grep -Eoh -- "$results" "$@" | sort || fail "the example prints nothing like: $results"
}

# unchanged_by_us RESULTS NAME ARGUMENT...: RESULTS is a regex for what the example prints of its results.
# It is empty for an example that checks them in silence.
unchanged_by_us() {
    local results=$1 example
    find_example "$2"
    [[ $PREFIX_OF_STARPU == /usr ]] || skip "the examples need the packaged StarPU"
    shift 2
    run "$example" "$@"
    results_in out err >alone
    run env STARPU_WORKER_STATS=1 STARPROF_REPORT=none starprof run --trace -o p -- "$example" "$@"
    results_in out err | diff alone -
    cp err traced

    local count
    count=$(awk '/^\t[0-9]+ task\(s\)$/ { sum += $1 } END { print sum }' err)
    opened p
    holds ".complete and ([.kernels[].count] | add) == $count"
    equal "$(starprof export p --to csv | wc -l)" $((count + 1)) "lines of the tasks' CSV"
    # It fails if a task started before one of its predecessors had ended.
    trace_graph list p >facts
}

test_cholesky() {
    unchanged_by_us 'comparing results' cholesky_implicit -size 256 -nblocks 4 -check
    holds '.analysis.longest_chain == 10'
}

test_cholesky_by_tags() {
    unchanged_by_us '^256' cholesky_tag -size 256 -nblocks 4
    holds '.analysis.longest_chain == 10'
}

# Its matrix is random, so its residual differs from run to run.
test_lu() {
    unchanged_by_us 'Checking result' lu_example_double -size 256 -nblocks 4 -check
    has traced 'LU.* : [0-9.]+e-(1[5-9]|2[0-9])$'
}

test_lu_with_pivoting() {
    unchanged_by_us 'Checking result' lu_implicit_example_double -size 256 -nblocks 4 -check -piv
    has traced 'LU.* : [0-9.]+e-(1[5-9]|2[0-9])$'
}

test_conjugate_gradient() {
    unchanged_by_us 'iter 0 DELTA [0-9.]{5}' cg -n 256 -maxiter 5 -nblocks 2
}

test_tags() {
    unchanged_by_us 'TEST DONE' tag_example -iter 4
}

test_resubmitted_tags() {
    unchanged_by_us 'TEST DONE' tag_restartable -iter 8
}

test_callback() {
    unchanged_by_us 'v -> .*' callback
}

test_prologue() {
    unchanged_by_us 'x = .*' prologue
}

test_reduction() {
    unchanged_by_us '^M(in|ax) : .*' minmax_reduction
}

test_partition() {
    unchanged_by_us '^ +[0-9][0-9 ]+$' fmatrix
}

test_asynchronous_partition() {
    unchanged_by_us '' fmultiple_submit_readonly
}

test_parallel_tasks() {
    unchanged_by_us 'AFTER.*' vector_scal_spmd
}

test_scheduling_contexts() {
    unchanged_by_us 'tasks executed on.*' sched_ctx
}

test_end_dependencies() {
    unchanged_by_us 'Value = .*' task_end_dep
}
