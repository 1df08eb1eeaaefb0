# shellcheck shell=bash
# The default report: one screen, in every mode.

cholesky=(starprof-testing -o dpotrf -n 800 -b 80)

# What is found depends on the machine and its load. Three long findings may overrun the screen, but only once the
# smaller kernels have given up their workers' rows.
is_one_screen_of_a_cholesky() {
    if (($(wc -l <"$1") > 60)); then
        (($(grep -c "^    CPU " "$1") <= 2)) || fail "the report is too long, and keeps the rows of workers"
        (($(sed '/^Diagnosis$/,/^$/d' "$1" | wc -l) <= 50)) || fail "the report has $(wc -l <"$1") lines"
    fi
    local line
    for line in '^Diagnosis$' '^  overall +[0-9.]+% ' '^  CPU 1 +[0-9.]+ m?s +[0-9.]+% ' '^  Peak memory [0-9.]+ [MG]B' \
        '^  10 iterations' '^    CPU [01] +[0-9]+ ' '^  dpotrf +10 ' 'STARPROF_REPORT=all'; do
        has "$1" "$line"
    done
    has "$1" '^  dgemm +120 +[0-9.]+ .?s +[0-9.]+% +[0-9.]+ .?s +[0-9.]+ .?s +[0-9.]+'
    lacks "$1" '^(Stages|Inside kernels|Libraries)$'
}

test_a_cholesky_fits_traced_or_not() {
    need BLAS
    run env STARPU_PROFILING=1 "${cholesky[@]}"
    is_one_screen_of_a_cholesky err
    run env STARPROF_MODE=trace STARPROF_OUTPUT=profile "${cholesky[@]}"
    is_one_screen_of_a_cholesky err
    run starprof run --trace -o profile -- "${cholesky[@]}"
    is_one_screen_of_a_cholesky err
}

test_a_named_section_is_whole_and_the_page_has_all() {
    need BLAS
    run starprof run --trace -o profile -- "${cholesky[@]}"
    run starprof report profile --sections default,diagnosis
    has out '^Stages$'
    has out '^  10 iterations'
    run starprof report profile --sections kernels,environment
    has out '^Inside kernels$'
    has out '^  STARPU_NCPU +2$'
    has out '^Libraries$'
    lacks out '^Diagnosis|STARPROF_REPORT=all'
    run starprof report profile --format html --sections default
    has out '"title":"Lower bounds on the makespan"'
    run starprof report profile --format csv --sections workers
    has out '^rank,id,name,core,package,numa_node,total_s,exec_s,efficiency,callback_share,waiting_share,sleeping_share,'
}
