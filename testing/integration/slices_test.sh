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
    sliced starprof predict p --merge '*=4'
    has out 'These figures are scaled from [0-9]+ slice'
    sliced starprof report p --stage 1
    has out 'This is stage 1 of'
    sliced starprof report p -o page.html
    has page.html 'its timeline shows the tasks that ended from'
}

# The thread sanitizer runs this one too. The fixture's binary is gone, so its calls are named by their address.
test_threads_share_the_lines_of_source() {
    cp -r "$SOURCE/testing/fixtures/version-2-extended/samples" p
    rm p/lines.json
    run env STARPROF_SLICE=10 starprof export p --to csv
    equal "$(cut -d , -f 23 out | grep -c '+0x')" 200 "tasks with the address of their call"
}

test_the_page_of_a_large_run_opens() {
    need chromium node
    local folder
    run starprof run --trace -o p -- trace_random 1 1500
    for folder in p "$SOURCE"/testing/fixtures/version-2/{samples,transfers}; do
        cp -r "$folder" copy
        run env STARPROF_SLICE=40 starprof report copy -o page.html
        has page.html 'its timeline shows the tasks that ended from'
        run node "$SOURCE/testing/integration/html/browser.js" page.html '[timeline.rows.length > 0, flaws()]'
        equal "$(<out)" '[true,[]]'
        rm -r copy
    done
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

# dependencies CSV: a line for each edge and each task, with the tasks named by where and when they began.
# Edges from `add`, which ends a reduction, are left out: a slice may list all such tasks where the last would do.
dependencies() {
    awk -F , 'NR == FNR { name[$1] = $2 "/" $3 "/" $7; kernel[$1] = $4; next }
        FNR > 1 { print name[$1], $4, $17; n = split($15, before, " ")
                  for (i = 1; i <= n; i++) if (kernel[before[i]] != "add")
                      print name[$1], "after", before[i] == "..." ? "more" : name[before[i]] }' \
        "$1" "$1" | LC_ALL=C sort
}

# exports_agree FOLDER: a sliced table invents no edge, and a task that lacks one says so. Leaves the file "lacking".
exports_agree() {
    starprof export "$1" --to csv -o whole.csv
    sliced starprof export "$1" --to csv -o sliced.csv
    dependencies whole.csv >whole.edges
    dependencies sliced.csv >sliced.edges
    equal "$(LC_ALL=C comm -13 whole.edges sliced.edges | awk '$3 != "more"')" "" "the lines that only slices give"
    LC_ALL=C comm -23 whole.edges sliced.edges >lacking
    equal "$(awk 'NR == FNR { if ($3 == "more") marked[$1]; next } $2 != "after" || !($1 in marked)' sliced.edges lacking)" \
        "" "the lines that are silently lost"

    # A slice cannot move a task's end back by a successor that it does not read, so a few ends may be later.
    equal "$(awk -F , '{ task = $2 "/" $3 "/" $7 } NR == FNR { end[task] = $8; next }
        FNR > 1 { earlier += $8 < end[task]; later += $8 > end[task] } END { print earlier, (later <= FNR / 100) }' \
        whole.csv sliced.csv)" "0 1" "ends that are earlier, and whether few are later"

    local events='[.traceEvents[] | select(.cat == "task") | [.pid, .ts, .name]] | sort'
    sliced starprof export "$1" --to perfetto -o report.json
    equal "$(jq -c "$events" report.json | cksum)" "$(starprof export "$1" --to perfetto | jq -c "$events" | cksum)"
}

test_exports_have_every_task_and_dependency() {
    run starprof run --trace -o p -- trace_random 2 1500
    exports_agree p
    run starprof run --trace -o q -- trace_random 1 1500 declared tags held
    exports_agree q

    exits 2 env STARPROF_SLICE=100 starprof export p --to dot -o graph.dot
    has err 'is a large trace.*--from SECONDS --to SECONDS'
    exits 2 env STARPROF_SLICE=100 starprof export p --to dot --from 0
    has err 'this part of .* is a large trace'
    exits 2 env STARPROF_SLICE=100 starprof export p --to folded
    has err 'has no samples'
}

test_exports_of_several_ranks_open_in_viewers() {
    need MPI BLAS mpirun pj_dump
    run ranks 2 starprof run --trace -o p -- starprof-testing -o dpotrf -n 800 -b 40
    exports_agree p
    sliced starprof export p --to csv --ranks 1 -o one.csv
    equal "$(cut -d , -f 2 one.csv | grep -c '^[0-9]')" "$(cut -d , -f 2 whole.csv | grep -c '^1$')"
    sliced starprof export p --to paje -o sliced.paje
    pj_dump sliced.paje >dump
    has dump '^Link'
    equal "$(grep -c '^State, [^,]*, task,' dump)" "$(($(wc -l <whole.csv) - 1))"
    vite_accepts sliced.paje
}

test_folded_stacks_cover_all_slices() {
    need_samples
    run starprof run --sample -o p -- sampled_solver shares
    starprof export p --to folded | awk '/^stage [0-9]+;[a-z]/' | sort >whole
    run env STARPROF_SLICE=20 starprof export p --to folded
    has whole '^stage [0-9]+;plain;'
    awk '/^stage [0-9]+;[a-z]/' out | sort | diff whole -
}
