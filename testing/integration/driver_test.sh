# shellcheck shell=bash
# starprof-testing: its checks of every operation, its command line and its output.

distributed=(gemm syrk herk trsm potrf potrs posv getrf_nopiv getrs_nopiv gesv_nopiv geqrf unmqr)
pivoted=(getrf getrs gesv)
export OPENBLAS_NUM_THREADS=1 # the checks are small, and on a loaded machine threads only wait for each other
cases=(--uplo 'L,U' --side 'L,R' --transA 'N,T,C' --transB 'N,T,C' --diag 'N,U')

# in_precisions LETTERS OPERATION...: their comma list.
in_precisions() {
    local i operation
    for ((i = 0; i < ${#1}; i++)); do
        for operation in "${@:2}"; do
            printf '%s,' "${1:i:1}$operation"
        done
    done
}

# all_succeed COUNT: the last run checked that many functions, with no failure.
all_succeed() {
    lacks out FAILED
    equal "$(grep ';SUCCESS$' out | cut -d';' -f2 | sort -u | wc -l)" "$1" "functions that pass"
}

test_random_shapes() {
    need BLAS
    RANDOM=5
    local turn n sizes
    for turn in 1 2 4; do
        n=$((1 + RANDOM % (turn * 45)))
        sizes=(-n "$n" -k $((1 + RANDOM % 150)) -r $((1 + RANDOM % 90)) -b $((turn * 25 + RANDOM % 20)))
        sizes+=(-i "$((1 + RANDOM % 16)),$((33 + RANDOM % 30))")
        run starprof-testing -cw -o "$(in_precisions sdcz "${distributed[@]}" "${pivoted[@]}")" \
            -m $((1 + RANDOM % 200)) "${sizes[@]}" "${cases[@]}"
        all_succeed 58
        run starprof-testing -cw -o "$(in_precisions sdcz gels)" -m "$n,$((n + RANDOM % 99))" "${sizes[@]}"
        all_succeed 4
    done
}

test_edge_shapes() {
    need BLAS
    local operations
    operations=$(in_precisions dc "${distributed[@]}" "${pivoted[@]}")
    run starprof-testing -cw -o "$operations" -m 0,1,5 -n 0,1,4 -k 0,3 -r 0,2 -b 1,2,2147483647 --side L,R
    all_succeed 29
    run starprof-testing -cw -o dgels,cgels -m 4,5 -n 0,1,4 -r 0,2 -b 1,2,9 -i 1,2147483647
    all_succeed 2
}

# on_ranks COUNT OPTION...: every operation in four precisions, on ragged tiles.
on_ranks() {
    need BLAS MPI
    run ranks "$1" starprof-testing -cw -o "$(in_precisions sdcz "${distributed[@]}" gels)" \
        -m 43 -n 31 -k 21 -r 13 -b 12 -i 5 "${@:2}"
    all_succeed 50
}

test_two_ranks() {
    on_ranks 2 -P 2 --uplo L --side R --transB T --diag U
}

test_three_ranks() {
    on_ranks 3 --transA C --place A
}

test_four_ranks() {
    on_ranks 4 -P 2 --uplo L
}

test_check_fails_on_a_corrupted_result() {
    need BLAS
    local operations corruption
    operations=$(in_precisions d "${distributed[@]}" "${pivoted[@]}" gels)
    run corrupting_driver -cw -o "$operations" -n 60 -r 3 -b 25
    has_times 16 out ';SUCCESS$'
    for corruption in 1e-7 nan; do
        CORRUPTION=$corruption exits 1 corrupting_driver -cw -o "$operations" -n 60 -r 3 -b 25
        has_times 16 out ';FAILED$'
        has_times 16 err 'scaled residual'
    done
}

test_columns_and_ranges() {
    need BLAS
    run starprof-testing -o potrf -n 10:35:10,7 -b 8,16 --uplo lower -l 2 -t 1
    equal "$(head -n 1 out)" 'Id;Function;threads;gpus;P;Q;nb;uplo;n;time;gflops'
    has out '^0;dpotrf;1;0;1;1;8;122;10;[0-9.]+e-[0-9]+;[0-9.]+e[-+][0-9]+$'
    equal "$(tail -n +2 out | cut -d';' -f7,9 | uniq -c | xargs)" \
        '2 8;10 2 8;20 2 8;30 2 8;7 2 16;10 2 16;20 2 16;30 2 16;7'
    [[ ! -s err ]] || fail "a plain run prints on stderr"

    run starprof-testing --op ' SYRK, Zgemm,' --n=' 5 : 6 ' --transA 112 -cH -t 1:2
    has_times 4 out '^ +Id +Function +threads +gpus +P +Q +nb .* time +gflops +RETURN$'
    has out '^ +1 +dsyrk +1 +0 +1 +1 +[0-9]+ +Upper +Trans +6 +6 +[0-9.]+ +[0-9.]+ +SUCCESS$'
    has out '^ +6 +zgemm +2 +0 +1 +1 +[0-9]+ +Trans +NoTrans +C +5 +5 +5 '
    equal "$(head -n 3 out | awk '{ print length }' | uniq | wc -l)" 1 "widths of the aligned lines"

    run starprof-testing --help
    has out '-b, --nb N +tile size'
    has out '^  gels +nb ib m n nrhs$'
}

# refuses REGEX ARGUMENT...
refuses() {
    exits 2 starprof-testing "${@:2}"
    has err "^starprof-testing: .*$1"
    [[ ! -s out ]] || fail "it ran before it refused: ${*:2}"
}

test_bad_usage() {
    need BLAS
    refuses 'name an operation' -n 5
    refuses "'dfoo' is an unknown operation: .*potrf" -o dfoo
    refuses 'step .* is zero' -o gemm -n 1:9:0
    refuses '-n: -5 is negative' -o gemm -n -5
    refuses '-b: 0 is too small' -o gemm -b 0
    refuses 'ends before it starts' -o gemm -n 9:1
    refuses 'past the limit' -o gemm -n 99999999999999999999
    refuses 'empty' -o gemm -n ' ,'
    local value
    for value in 1e3 10k 1.5 1: :4 1:2:3:4 '1 000'; do
        refuses 'neither a whole number' -o gemm -n "$value"
    done
    refuses 'GB of memory' -o zgemm -n 10,2000000000
    refuses 'larger tiles' -o gemm -n 100000 -b 1
    refuses "--uplo: 'middle' is none of Upper, Lower" -o potrf --uplo middle
    refuses 'does not divide 1 rank' -o gemm -P 2
    refuses 'm >= n' -o gels -m 5 -n 6
    refuses 'at most [0-9]+ CPU workers' -o gemm -t 100000
    refuses '-n needs a value' -o gemm -n
    refuses 'no option -x' -o gemm -xc
    refuses "'--sizes' is not one of the options" -o gemm --sizes
    refuses "'20' belongs to no option" -o gemm -n 10 20
    STARPU_NCPU=0 refuses 'no CPU worker' -o gemm -n 5
}

test_bad_usage_on_ranks() {
    need BLAS MPI
    exits 2 ranks 3 starprof-testing -o potrf -P 2
    has_times 1 err 'does not divide 3 ranks'
    exits 2 ranks 2 starprof-testing -o getrf
    has_times 1 err 'one rank only: use getrf_nopiv'
}

# kernel_count NAME: the tasks in Chameleon's lines for that kernel.
kernel_count() {
    awk -F'\t' -v title="Performance for kernel $1" \
        '!/^\t/ { inside = $0 == title } inside && NF == 5 { sum += $5 } END { print sum + 0 }' err
}

test_profile() {
    need BLAS
    run starprof-testing -o dpotrf -n 240 -b 40 --profile --check
    equal "$(kernel_count dgemm) $(kernel_count dsyrk) $(kernel_count dtrsm) $(kernel_count dpotrf)" '20 15 15 6'
    has_times 4 err $'^\tWorker  Gflop/s  delta  Nb$'
    has_times 2 err $'^\tCPU [01]\ttotal [0-9.]+ s\texec [0-9.]+ s\toverhead [0-9.]+%$'
    has_times 1 err '^tasks: 56 = exec: 56 \+ comm: 0 \+ changed: 0$'
    has_times 2 out ';'

    STARPROF_MODE=off run starprof-testing -o dpotrf -n 240 -b 40 --profile -t 1,2 -l 2
    has_times 2 err '^tasks: 112 = exec: 112 '
    equal "$(kernel_count dgemm)" 80
}

test_profile_on_ranks() {
    need BLAS MPI
    run ranks 2 starprof-testing -o dpotrf -n 240 -b 40 --profile
    has_times 2 err '^tasks: 56 = exec: '
    equal "$(awk '/^tasks: / { sum += $5 } END { print sum }' err)" 56 "tasks executed"
    has_times 1 err '^ *dgemm +20 '
    has_times 2 out ';'
}

test_trace() {
    need BLAS
    run starprof-testing -o dpotrf -n 240 -b 40 -T --check
    if [[ $HAVE_FXT != 1 ]]; then
        has_times 1 err FxT
        return
    fi
    has err 'prof_file_'
    run starpu_fxt_tool -i "$(fxt_file)"
    has_times 20 tasks.rec '^Name: dgemm$'
}

test_under_starprof_run() {
    need BLAS
    run starprof run --trace -o profile -- starprof-testing -o dgetrf -n 80,120 -b 40 --profile --check
    starprof report profile --format json >report.json
    holds 'kernel("dgetrf").count == 2 + 3 and kernel("dgemm").count == 1 + 5'
    holds '.analysis.makespan_s > 0'
}
