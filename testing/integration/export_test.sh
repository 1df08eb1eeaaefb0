# shellcheck shell=bash
# starprof export on stored runs: the table and the graph of tasks, whole and narrowed.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

# two_stages: imports a chain of 20 "fill", and after a pause 40 "solve" on two workers, of which one is slow.
two_stages() {
    local i
    {
        rec_task 1 fill 0 0 10
        for ((i = 2; i <= 20; i++)); do rec_task $i fill 0 $((10 * i - 10)) $((10 * i)) $((i - 1)); done
        for ((i = 0; i < 40; i++)); do
            rec_task $((21 + i)) solve $((i % 2)) $((300 + 10 * (i >> 1))) $((310 + 10 * (i >> 1) + (i == 39) * 90)) 20 |
                sed 's/^SubmitTime: 0/SubmitTime: 300\nGFlop: 1/'
        done
    } >tasks.rec
    run starprof import tasks.rec -o p
}

test_the_table_agrees_with_the_report() {
    two_stages
    opened p
    mv report.json whole.json
    run starprof export p --to csv -o tasks.csv
    query tasks.csv 'select kernel, stage, count(*) n, sum(critical) critical, sum(outlier) outliers from t group by 1, 2'
    holds '[.[] | [.[]]] == [["fill", "1", 20, 20, 0], ["solve", "2", 40, 1, 1]]'
    query tasks.csv "select distinct predecessors from t where kernel = 'solve'"
    holds '. == [{predecessors: "19"}]'
    query tasks.csv 'select 0 + task task, 0 + start_s start from t where outlier = 1'
    holds "$(jq '.analysis.outliers[0].start_s' whole.json) as \$start | .[0].start | near(\$start; 1e-9)"
}

test_a_part_keeps_its_numbers_and_instants() {
    two_stages
    starprof export p --to csv | cut -d , -f 1-13,17 >whole
    starprof export p --to csv --stage 2 | cut -d , -f 1-13,17 | diff - <(grep -v fill whole)
    starprof export p --from 0.015 --to csv --to '0.035 s' | cut -d , -f 1-13,17 | diff - <(sed -n '1p;3,4p' whole)
    run starprof export p --to perfetto --stage 2 -o report.json
    holds '[.traceEvents[] | select(.cat == "task") | .args.task] | sort == [range(20; 60)]'
    refused 'export needs --to' export p --to 0.5
    refused 'has only 2 stages' export p --to dot --stage 3

    need dot
    starprof export p --to dot --stage 1 | dot -Tjson >report.json
    holds '(.objects | length) == 20 and ([.edges[] | select(.color == "red")] | length) == 19'
}

test_a_graph_too_large_to_draw_is_refused() {
    awk 'BEGIN { for (i = 1; i <= 5001; i++)
        printf "Name: a\nJobId: %d\nSubmitOrder: %d\nWorkerId: 0\nSubmitTime: 0\nStartTime: %d\nEndTime: %d\n\n", i, i, i - 1, i }' \
        >tasks.rec
    run starprof import tasks.rec -o p
    refused 'up to 5000 tasks, and these are 5001.*--stage' export p --to dot -o graph.dot
    [[ ! -e graph.dot ]] || fail "a refused export leaves a file"
    run starprof export p --to dot --to 5.0005
    has_times 5000 out fillcolor
}

test_a_real_cholesky_has_its_dependencies() {
    need dot BLAS
    run starprof run --trace -o p -- starprof-testing -o dpotrf -n 256 -b 64 -w --profile
    starprof export p --to dot | dot -Tjson >report.json
    # On 4 x 4 tiles there are 4 potrf, 6 trsm, 6 syrk and 4 gemm. A gemm needs two trsm.
    holds '[.objects[] | select(.label | test("^d(potrf|trsm|syrk|gemm)"))] | length == 20'
    # shellcheck disable=SC2016 # jq's variables
    holds '. as $graph | .objects[] | select(.label | startswith("dgemm")) | ._gvid as $gemm |
        [$graph.edges[] | select(.head == $gemm) | $graph.objects[.tail].label | select(startswith("dtrsm"))] | length == 2'
}
