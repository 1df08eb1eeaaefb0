# shellcheck shell=bash
# The export writers on made-up traces and on a real one, read back by pj_dump, ViTE, Graphviz and jq.

# shellcheck disable=SC1003 # a name that ends in a backslash
hostile_names=('a"b' 'a,b' 'a;b' '<script>' '%s%n' '=1+1' $'a\nb' 'a\nb' 'été 日本' '' ' ' '# x' '\v0' 'a\' task 0
    '%EventDef' "$(printf 'x%.0s' {1..9000})1" "$(printf 'x%.0s' {1..9000})2")

vite_is_content() {
    vite_accepts "$1"
    has vite.log ' 0 warnings'
}

test_paje_has_every_slice_and_link() {
    need pj_dump
    export_sample paje ranks >trace.paje
    has trace.paje ' "potrf" "1.000 0.000 0.000"$'
    equal "$(awk '$1 == 3 && $3 == "task" { print $5, $6, $7 }' trace.paje | sort -u | wc -l)" 4 "kernel colours"
    run pj_dump trace.paje
    grep -E '^(State|Link)' out | sed 's/\.000000//g' | LC_ALL=C sort >found
    diff - found <<'END'
Link, run, message, 5, 6, 1, data, messages on rank 0, messages on rank 1, 0
Link, run, message, 9, 9, 0, data, messages on rank 1, messages on rank 0, 1
State, CPU 0 on rank 0, task, 1, 2.500000, 1.500000, 0, potrf
State, CPU 0 on rank 0, task, 3, 3, 0, 0, empty
State, CPU 0 on rank 0, task, 3, 5, 2, 0, trsm
State, GPU \x220\x22 +1 on rank 1, task, 7, 9.000001, 2.000001, 0, gemm
State, GPU \x220\x22 on rank 1, task, 6, 8, 2, 0, gemm
State, phases 0 on rank 0, phase, 0, 3, 3, 0, submit
State, phases 0 on rank 0, phase, 3, 10, 7, 0, drain
State, regions 0 on rank 0, region, 0, 2, 2, 1, panel
State, regions 0 on rank 0, region, 0, 9, 9, 0, solve
State, waits 0 on rank 0, wait, 4, 9, 5, 0, wait for all tasks
State, windows on rank 0, window, 0, 10, 10, 0, window
State, windows on rank 1, window, 0, 10, 10, 0, window
END
    vite_is_content trace.paje
    has vite.svg 'rgb\(25[56],0,0\)'
}

test_perfetto_has_every_slice_and_flow() {
    export_sample perfetto ranks >report.json
    holds '[.traceEvents[] | select(.cat == "task") | [.name, .pid, .ts, .dur]] ==
        [["potrf", 1, 1000, 1500], ["empty", 1, 3000, 0], ["trsm", 1, 3000, 2000], ["gemm", 2, 6000, 2000],
         ["gemm", 2, 7000, 2000.001]]'
    holds '.traceEvents[] | select(.name == "potrf") | .args == {task: 0, since_submit_us: 1000,
        since_ready_us: 500, flops: 1234.5, bytes: 4096, region: "solve/panel", iteration: "3.1"}'
    holds '[.traceEvents[] | select(.cat == "region" or .cat == "phase") | .name] ==
        ["solve", "panel", "submit", "drain"]'
    holds '[.traceEvents[] | select(.bind_id) | [.bind_id, .pid, .ts, .flow_out, .flow_in]] ==
        [["0x1", 1, 5000, true, null], ["0x1", 2, 6000, null, true], ["0x2", 2, 9000, true, null],
         ["0x2", 1, 9000, null, true]]'
    holds '[.traceEvents[] | select(.name == "process_name") | .args.name] == ["rank 0", "rank 1"]'
    holds '.traceEvents | map(select(.ph == "X") | .tid) - map(select(.name == "thread_name") | .tid) == []'
}

test_csv_has_a_row_for_each_executed_task() {
    run export_sample csv ranks
    diff - <(cut -d , -f 1-13 out) <<'END'
task,rank,worker,kernel,submit_s,ready_s,start_s,end_s,time_s,flops,bytes,iteration,region
0,0,0,potrf,0.000000000,0.000500000,0.001000000,0.002500000,0.001500000,1234.5,4096,3.1,solve/panel
1,0,0,empty,0.000000000,0.001500000,0.003000000,0.003000000,0.000000000,,0,,
2,0,0,trsm,0.000000000,0.001500000,0.003000000,0.005000000,0.002000000,,0,,
3,1,0,gemm,0.000000000,0.003000000,0.006000000,0.008000000,0.002000000,,0,,
4,1,0,gemm,0.000000000,0.003500000,0.007000000,0.009000001,0.002000001,,0,,
END
}

test_csv_gives_each_task_its_place_in_the_graph() {
    run export_sample csv graph 3
    diff - <(cut -d , -f 1,14-16,18-21 out) <<'END'
task,priority,predecessors,overhead_s,critical,outlier,workers,name
0,0,,0.000000000,0,0,0,
1,0,,0.000000000,0,0,0,
2,0,,0.000000000,1,0,0,
4,-3,0 1 2,0.000006000,1,0,0 1,root
END
    run export_sample csv graph 1500
    has out ",$(seq -s ' ' 0 1000) \.\.\.,"
    # Neither a priority nor an overhead is made up where the trace has none.
    run export_sample csv ranks
    equal "$(tail -n +2 out | cut -d , -f 14,16 | sort -u)" ,
}

test_a_parallel_task_shows_on_all_its_workers() {
    need pj_dump
    export_sample paje graph 3 | pj_dump >dump
    has_times 2 dump '^State, CPU [01] on rank 0, task, 12.0+, 13.0+, .* join$'
    export_sample perfetto graph 3 >report.json
    holds '[.traceEvents[] | select(.name == "join") | .tid] | unique | length == 2'
}

test_graphviz_draws_the_graph_and_its_critical_path() {
    need dot
    export_sample dot graph 3 | dot -Tjson >report.json 2>err
    [[ ! -s err ]] || fail "Graphviz warns"
    holds '[.objects[] | [.name, .color]] == [["0", null], ["1", null], ["2", "red"], ["4", "red"]]'
    holds '[.edges[] | [.tail, .head, .color]] == [[0, 3, null], [1, 3, null], [2, 3, "red"]]'
    holds '.label | contains("critical path: 2 tasks, 10.0 ms") and (contains("missing") | not)'
    run export_sample dot graph 1500
    has out 'Some dependencies are missing'
}

test_graphviz_shows_names_as_text() {
    need dot jq
    # shellcheck disable=SC1003 # a name that ends in a backslash
    local names=('a"b' 'a\' '\N\G\l' '&lt;b&gt;' '<b>x</b>' '"]; 1 -> 0 [label="' '{a|b}' 'été 日本' '%s%n')
    export_sample dot names "${names[@]}" $'a\nb' "${hostile_names[@]}" | dot -Tjson >report.json 2>err
    [[ ! -s err ]] || fail "Graphviz warns"
    equal "$(jq -c '[.objects[:10][] | first(._ldraw_[] | .text // empty)]' report.json)" \
        "$(jq -cn '$ARGS.positional' --args "${names[@]}" 'a\nb')"
    holds '[.edges[]?] == []'
}

test_names_stay_text_and_distinct() {
    need jq pj_dump
    export_sample perfetto names "${hostile_names[@]}" >report.json
    local kind wanted
    wanted=$(jq -cn '$ARGS.positional' --args "${hostile_names[@]}")
    export_sample paje names "${hostile_names[@]}" >trace.paje
    pj_dump trace.paje >dump
    for kind in task region phase; do
        equal "$(jq -c "[.traceEvents[] | select(.cat == \"$kind\") | .name]" report.json)" "$wanted"
        equal "$(grep -E "^State, [^,]*, $kind, " dump | cut -d , -f 8- | sort -u | wc -l)" ${#hostile_names[@]}
    done
    has dump ', été 日本$'

    run export_sample csv names 'a"b' $'a,\nb' '=1+1'
    has out '^0,0,0,"a""b",.*,"a""b",'
    has out '^1,0,0,"a,$'
    has out "^2,0,0,'=1\+1,.*,'=1\+1,"
    vite_is_content trace.paje
}

# The CSV knows nothing of lanes, so it shows whether laying them out lost or moved a task.
test_overlapping_slices_keep_their_times() {
    need jq pj_dump
    local seed
    for seed in 1 2 3; do
        export_sample csv random $seed | LC_ALL=C awk -F , 'NR > 1 { printf "%s %.0f %.0f\n", $4, $7 * 1e3, $8 * 1e3 }' |
            sort >wanted
        export_sample perfetto random $seed >report.json
        jq -r '.traceEvents[] | select(.cat == "task") | "\(.name) \(.ts / 1e3) \((.ts + .dur) / 1e3)"' \
            report.json | sort | diff wanted -
        # shellcheck disable=SC2016 # jq's variables
        holds '[.traceEvents[] | select(.ph == "X")] | group_by(.tid)[] | . as $lane | .[] as $a | $lane[] |
            (.ts > $a.ts and .ts < $a.ts + $a.dur and .ts + .dur > $a.ts + $a.dur) | not'

        export_sample paje random $seed >trace.paje
        pj_dump trace.paje >dump
        has_times 100 dump '^Link, '
        jq -r '.traceEvents[] | select(.cat == "region") | "\(.name) \(.ts / 1e3) \((.ts + .dur) / 1e3)"' \
            report.json | sort - wanted >all
        equal "$(wc -l <all)" 1000 slices
        LC_ALL=C awk -F ', ' '$1 == "State" { printf "%s %.0f %.0f\n", $8, $4, $5 }' dump | sort | diff all -
    done
    vite_accepts trace.paje
}

test_a_decimal_comma_changes_nothing() {
    need localedef
    localedef -i de_DE -f UTF-8 ./comma || skip "the sources of locales are not installed"
    equal "$(LOCPATH=$PWD LC_ALL=comma locale decimal_point)" ,
    export ASAN_OPTIONS=detect_leaks=0 # glibc's newlocale leaks its copy of LOCPATH
    local format
    for format in paje perfetto csv dot; do
        LC_ALL=C export_sample $format ranks >plain
        LOCPATH=$PWD LC_ALL=comma export_sample $format ranks | cmp plain -
    done
}

test_a_full_disk_is_an_error() {
    local format
    for format in paje perfetto csv dot; do
        exits 1 env LC_ALL=C sh -c "export_sample $format random 1 >/dev/full"
        has err 'No space left'
    done
}

# The solver runs 20 tasks in its window, and 21 regions.
test_the_formats_agree_on_a_real_run() {
    need jq pj_dump
    run starprof run -o profile --trace -- example_marked_solver
    local format origin
    for format in paje perfetto csv; do
        run starprof export profile --to $format -o trace.$format
    done
    LC_ALL=C awk -F , 'NR > 1 { printf "%s %.0f %.0f\n", $4, $7 * 1e9, $9 * 1e9 }' trace.csv | sort >wanted
    has_times 20 wanted '^affine '
    has trace.csv ',200000,800000,9,solve/feed,'

    jq -r '.traceEvents[] | select(.cat == "task") | "\(.name) \(.ts * 1e3 | round) \(.dur * 1e3 | round)"' \
        trace.perfetto | sort | diff wanted -
    holds '[.traceEvents[] | select(.cat == "region")] | length == 21' trace.perfetto

    pj_dump trace.paje >dump
    has_times 21 dump '^State, regions [0-9]+, region, '
    has dump '^State, .*, 0\.000000, [0-9.]+, [0-9.]+, 0\.000000, '
    origin=$(sed -n 's/^Container, 0, Run, .* from \(.*\) ms$/\1/p' dump)
    LC_ALL=C awk -F ', ' -v origin="$origin" '$3 == "task" { printf "%s %.0f %.0f\n", $8, ($4 + origin) * 1e6, $6 * 1e6 }' \
        dump | sort | diff wanted -
    vite_is_content trace.paje
}
