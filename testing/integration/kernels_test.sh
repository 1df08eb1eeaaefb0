# shellcheck shell=bash
# libstarprof_kernels: its results, the tasks that it submits and prunes, and the demo.

test_library() {
    need BLAS kernels_checks
    run kernels_checks 1 1
}

test_library_on_ranks() {
    need BLAS MPI kernels_checks
    run ranks 4 kernels_checks 2 2
    STARPU_MPI_CACHE=0 run ranks 3 kernels_checks 3 1
}

test_cholesky_tasks() {
    need BLAS
    local t=7
    STARPROF_MODE=trace profile starprof-testing -o zpotrf -n $((t * 20 - 3)) -b 20 --check
    holds "[.kernels[].count] | add == $((t * (t + 1) * (t + 2) / 6))"
    holds "[kernel(\"zpotrf\", \"ztrsm\", \"zherk\").count] == [$t, $((t * (t - 1) / 2)), $((t * (t - 1) / 2))]"
    holds ".analysis.longest_chain == $((3 * t - 2))"
    holds "[.iterations[].tasks] == [range($t; 0; -1) | . * (. + 1) / 2]"
    holds "region([\"zpotrf\"]) | .calls == 1 and .tasks == $((t * (t + 1) * (t + 2) / 6))"
}

# flops_are OPERATION JQ_FORMULA TOLERANCE: of the tasks, and of the driver's row, for m, n, k, r = 150, 110, 70, 30.
flops_are() {
    profile starprof-testing -o "$1" -m 150 -n 110 -k 70 -r 30 -b 32 -i 8 -w
    local sizes="150 as \$m | 110 as \$n | 70 as \$k | 30 as \$r" printed
    holds "$sizes | [.kernels[].flops // 0] | add | near($2; $3)"
    printed=$(awk -F';' 'NR == 2 { printf "%.0f", $(NF - 1) * $NF * 1e9 }' out)
    holds "$sizes | $printed | near($2; $3 + 1e-5)"
}

# The totals of LAPACK Working Note 41, where a complex product is 6 flops and a complex sum 2.
# shellcheck disable=SC2016 # jq's variables
test_flop_counts() {
    need BLAS
    flops_are sgemm '2 * $m * $n * $k' 1e-9
    flops_are zgemm '8 * $m * $n * $k' 1e-9
    flops_are cherk '4 * $k * $n * ($n + 1)' 1e-9
    flops_are dtrsm '$n * $m * $m' 1e-9
    flops_are dpotrf '$n * $n * $n / 3 + $n * $n / 2 + $n / 6' 1e-9
    flops_are zpotrf '4 * $n * $n * $n / 3 + 3 * $n * $n + 5 * $n / 3' 1e-9
    flops_are dpotrs '2 * $r * $n * $n' 1e-9
    flops_are dgetrf '$m * $n * $n - $n * $n * $n / 3 - $n * $n / 2 + 5 * $n / 6' 0.005
    flops_are dgeqrf '2 * $m * $n * $n - 2 * $n * $n * $n / 3 + $m * $n + $n * $n + 14 * $n / 3' 0.005
    flops_are dormqr '4 * $n * $m * $k - 2 * $n * $k * $k + 3 * $n * $k' 0.005
}

test_performance_models() {
    need BLAS starpu_perfmodel_display
    export STARPU_PERF_MODEL_DIR=$PWD/models
    STARPU_SCHED=dmda run starprof-testing -o posv,gesv,gels -n 200 -b 40 -i 8 -l 3 --check
    run starpu_perfmodel_display -l
    local kernel
    for kernel in gemm syrk trsm potrf getrf laswp geqrt ormqr tpqrt tpmqrt; do
        grep -q "starprof_d$kernel\." out err || fail "dmda has calibrated no model of $kernel"
    done
}

test_skipped_tasks_have_no_flops_and_teach_no_model() {
    need BLAS starpu_perfmodel_display
    export STARPU_PERF_MODEL_DIR=$PWD/models
    STARPU_SCHED=dmda profile indefinite
    holds 'kernel("dgemm").count == 56 and ([.kernels[].flops // 0] | add) == 0'
    [[ $(starpu_perfmodel_display --version 2>&1) != *' 1.3'* ]] || return 0
    run starpu_perfmodel_display -s starprof_dgemm
    lacks out '^[0-9a-f]{8}[[:space:]]'
}

test_many_tasks() {
    need BLAS
    profile starprof-testing -o sgemm -n 86 -b 2 -w --check
    holds 'kernel("sgemm").count == 43 * 43 * 43'
}

test_decisions_of_another_solver() {
    need MPI decision_checks
    STARPU_PROFILING=1 STARPROF_OUTPUT=profile run ranks 3 decision_checks
    starprof report profile --format json >report.json
    holds '[.pruning[] | [.rank, .exec, .comm, .changed, .pruned]] == [[0, 4, 3, 2, 2], [1, 5, 5, 0, 1], [2, 2, 4, 1, 4]]'
}

# Defines counts(tasks) for a 2 x 2 grid. A task is {tiles: [[i, j]...], at: the tile whose owner runs it, placed}.
# shellcheck disable=SC2016 # jq's variables
counting='
    def owner: .[0] % 2 * 2 + .[1] % 2;
    def class($rank):
        if (.at | owner) == $rank then "exec"
        elif any(.tiles[]; owner == $rank) then "comm"
        elif .placed then "changed" else "pruned" end;
    def counts(tasks):
        [range(4) as $rank | reduce (tasks | class($rank)) as $class
            ({rank: $rank, total: 0, exec: 0, comm: 0, changed: 0, pruned: 0}; .[$class] += 1 | .total += 1)];
    def reported: [.pruning[] | {rank, total, exec, comm, changed, pruned}];'

profile_on_four_ranks() {
    STARPU_PROFILING=1 STARPROF_OUTPUT=profile run ranks 4 starprof-testing -P 2 --check "$@"
    starprof report profile --format json >report.json
}

# shellcheck disable=SC2016 # jq's variables
test_cholesky_is_pruned() {
    need BLAS MPI
    profile_on_four_ranks -o dpotrf --uplo lower -n 135 -b 20
    holds "$counting"'reported == counts(
        range(7) as $k | range($k; 7) as $j | range($j; 7) as $i | {at: [$i, $j], tiles: [[$i, $k], [$j, $k]]})'
    holds '([.pruning[].exec] | add) as $exec | $exec == 84 and $exec == ([.kernels[].count] | add)'
    holds '.pruning[] | .pruned > 0'
    holds '.pruning[] as $row | $row.exec == ([.kernels[].workers[] | select(.rank == $row.rank).count] | add)'
}

# shellcheck disable=SC2016 # jq's variables
test_placed_products_are_changed() {
    need BLAS MPI
    profile_on_four_ranks -o dgemm --place A -m 60 -n 40 -k 80 -b 20
    holds "$counting"'reported == counts(
        range(3) as $i | range(2) as $j | range(4) as $k | {at: [$i, $k], tiles: [[$i, $j], [$k, $j]], placed: true})'
    holds '.pruning[] | .changed > 0'
}

test_demo() {
    need BLAS
    run "$SOURCE/testing/examples/demo.sh" "$BUILD" demo
    has out 'scaled residual .*, correct'
    has err '^ *dgemm .* 56 '
    if [[ $HAVE_FXT == 1 ]]; then
        has out "^  vite .*/demo/paje.trace"
        has demo/paje.trace 'dpotrf'
        vite_accepts demo/paje.trace
    else
        has_times 1 err 'FxT'
        lacks out vite
    fi
}
