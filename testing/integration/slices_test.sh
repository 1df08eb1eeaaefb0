# shellcheck shell=bash disable=SC2016 # the dollars are jq's
# Real runs that are read in slices. STARPROF_SLICE makes them large; unit/slices_test.c compares every sum.

# sliced COMMAND...
sliced() {
    run env STARPROF_SLICE=100 "$@"
}

# agrees_with_whole FOLDER: the sliced report, which is left in report.json, has every task and all the time.
agrees_with_whole() {
    starprof report "$1" --format json >whole.json
    sliced starprof report "$1" --format json -o report.json
    equal "$(jq -c '[.kernels[] | [.name, .count]]' report.json)" "$(jq -c '[.kernels[] | [.name, .count]]' whole.json)"
    holds '([.kernels[].count] | add) as $tasks | .analysis
        | (.caveats | any(test("read in slices"))), ([.stages[].tasks] | add) == $tasks, (.findings | length) > 0,
          ((.makespan_s * (.workers | length)) as $all | [.time_s[]] | add | near($all; 1e-3))'
    holds '.analysis.caveats | all(test("read in slices") | not)' whole.json
}

test_every_kind_of_dependency() {
    run starprof run --trace -o p -- trace_random 1 1500 declared tags held
    [[ ! -e p/run-1/rank-0.index ]] || fail "a small run has an index"
    agrees_with_whole p
    [[ -s p/run-1/rank-0.index && -s p/run-1/rank-0.summary ]] || fail "no cache is stored: $(ls p/run-1)"
    cp report.json first.json
    sliced starprof report p --format json -o report.json
    cmp first.json report.json || fail "the report from the cache is another"
    sliced starprof diff p p
    sliced starprof report p --stage 1
    has out 'This is stage 1 of'
    sliced starprof report p -o page.html
    has page.html 'its timeline shows the tasks that ended from'
}

test_each_rank_summarises_itself() {
    need MPI BLAS mpirun
    export STARPROF_SLICE=100
    run ranks 2 starprof run --trace -o p -- starprof-testing -o dpotrf -n 800 -b 40
    has_times 1 err 'read in slices'
    unset STARPROF_SLICE
    [[ -s p/run-1/rank-0.summary && -s p/run-1/rank-1.summary ]] || fail "a summary is missing: $(ls p/run-1)"
    agrees_with_whole p

    echo spoilt >p/run-1/rank-0.json
    echo spoilt >p/run-1/rank-0.trace
    run starprof report p --ranks 1 --format json -o report.json
    holds '[.workers[].rank] == [1], .complete, (.notes | any(test("1 of the run.s 2 ranks"))),
           .analysis.makespan_s > 0'
    exits 2 starprof report p --ranks 5
    has err 'has none of those ranks: its ranks go from 0 to 1'
    exits 2 starprof report p --ranks 3-1
    has err 'as in 0,4-7'
}
