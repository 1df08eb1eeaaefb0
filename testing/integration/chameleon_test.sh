# shellcheck shell=bash
# Chameleon's RUNTIME_* functions print Chameleon's lines.

# kernel_lines NAME...: with N for each figure that was measured.
kernel_lines() {
    local name
    for name in "$@"; do
        printf 'Performance for kernel %s\n\tWorker  Gflop/s  delta  Nb\n\tCPU 0\tN\tN\t2\n' "$name"
    done
}

masked() {
    sed -E 's/[0-9]+\.[0-9]{2}/N/g' err
}

test_kernels_come_by_precision() {
    profile chameleon_solver kernels
    diff <(kernel_lines {z,c,d,s}gemm map {s,d,c,z}gemm) <(masked)
    local mean
    mean=$(jq '.kernels[] | select(.name == "zgemm").workers[0].gflops_mean' report.json)
    equal "$(awk 'NR == 3 { print $3 }' err)" "$(LC_ALL=C printf %.2f "$mean")"
    holds "$mean <= 2"
    holds '[.iterations[] | [.path, .tasks]] == [[[0], 5], [[1], 5]]'
}

efficiency_lines() {
    printf 'Efficiency\n'
    printf '\tCPU %d\ttotal N s\texec N s\toverhead N%%\n' 0 1
    printf 'Total execution time: N us\n'
}

test_a_second_efficiency_table_repeats_the_first() {
    profile chameleon_solver efficiency
    diff <(efficiency_lines && echo && efficiency_lines) <(masked)
    diff <(head -n 4 err) <(tail -n 4 err)
    has err $'CPU 1\t.*overhead 100.00%'
    holds "100 * (1 - .workers[0].efficiency) - $(sed -En '2s/.*overhead (.*)%/\1/p' err) | fabs <= 0.00501"
    holds "1e6 * ([.workers[].total_s] | max) | near($(awk 'NR == 4 { print $4 }' err); 1e-5)"
}

test_the_bus_summary_follows_on_request() {
    profile STARPU_BUS_STATS=1 chameleon_solver efficiency
    has_times 2 err '^Data transfer stats'
}

test_without_profiling_nothing_is_divided_by_zero() {
    run chameleon_solver efficiency
    has_times 1 err 'run with STARPU_PROFILING=1'
    lacks err 'nan|inf'
}

test_equal_samples_have_no_deviation() {
    run chameleon_solver own_sums
    diff <(printf 'Performance for kernel mine\n\tCPU 0\t33.30\t0.00\t10\n\tCPU 1\t2.00\t1.00\t2\n') err
}

test_the_pruning_counters_are_shared_with_the_solver() {
    run chameleon_solver pruning
    diff <(printf '\ntasks: 12 = exec: 4 + comm: 3 + changed: 1\n%.0s' 1 2) err
    profile chameleon_solver pruning
    holds '.pruning == [{rank: 0, total: 13, exec: 5, comm: 3, changed: 1, pruned: 4}]'
}
