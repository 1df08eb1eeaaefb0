# shellcheck shell=bash
# Debian's starpu-examples, unchanged, under `starprof run --trace`.

# example NAME [ARGUMENT...]: the same exit status as without starprof, and as many tasks as StarPU counts.
# The examples check their own results. With SAME=1 they must also print the same.
example() {
    local program status=0 counted
    program=$(compgen -G "/usr/lib/*/starpu/examples/$1") || skip "starpu-examples is not installed"
    [[ $(ldd "$program") == *"/libstarpu-$SERIES."* && $LIBDIR_OF_STARPU == /usr/lib/* ]] ||
        skip "starpu-examples is for another StarPU than this build"
    [[ -z $SANITIZE ]] || skip "a sanitized library cannot be preloaded into starpu-examples"
    shift
    "$program" "$@" >plain.out 2>plain.err || status=$?
    ((status != 77)) || skip "the example does not run here"
    exits "$status" env STARPU_WORKER_STATS=1 STARPROF_REPORT=none starprof run --trace -o profile -- "$program" "$@"
    [[ -z ${SAME:-} ]] || cmp out plain.out
    [[ -z ${SAME:-} ]] || equal "$(sed '/^#-----/,/^#-----/d; /^starprof/d' err | grep . | sort)" "$(grep . plain.err | sort)" stderr

    counted=$(awk '$2 == "task(s)" { sum += $1 } END { print sum + 0 }' err)
    ((counted > 0)) || fail "StarPU counts no task"
    trace_graph list profile >facts
    has facts '^complete 1'
    has_times "$counted" facts '^task '
    starprof report profile --format json >report.json
    holds "[.kernels[].count] | add == $counted"
}

test_cholesky_implicit() {
    example cholesky_implicit -size 512 -nblocks 8 -check
    holds '.analysis.longest_chain == 22'
}

test_cholesky_tag() {
    example cholesky_tag -size 512 -nblocks 8
    holds '.analysis.longest_chain == 22'
}

test_lu() {
    example lu_implicit_example_float -size 512 -nblocks 8 -check
    holds '.analysis.longest_chain == 22'
}

test_lu_with_pivots_and_tags() {
    example lu_example_double -size 512 -nblocks 8 -piv -check
}

test_cg() {
    example cg -n 256 -nblocks 4 -maxiter 10
}

test_tags() {
    example tag_example -iter 4 -i 8 -j 8
}

test_restarted_tags() {
    example tag_restartable -iter 16 -i 8
}

test_callback() {
    SAME=1 example callback
}

test_reduction() {
    SAME=1 example minmax_reduction
}

test_partition() {
    SAME=1 example fmatrix
}

test_asynchronous_partition() {
    SAME=1 example fmultiple_submit_readonly
}

test_parallel_tasks() {
    example vector_scal_spmd
}

test_scheduling_contexts() {
    example sched_ctx
}
