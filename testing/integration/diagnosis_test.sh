# shellcheck shell=bash disable=SC2016 # jq's variables
# The diagnosis of real runs.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

# names_first KIND WORDS: the traced run's first finding, in JSON and in text; and its time adds up. Kernels that
# sleep rightly get blocked too, and a run beside other work shared_cores or serial. The unit tests pin the order and the gains.
names_first() {
    holds ".analysis.findings | length <= 3 and map(select(.kind | IN(\"shared_cores\", \"blocked\", \"serial\") | not))[0].kind == \"$1\""
    holds '(.workers | length) as $workers | .analysis | .makespan_s as $makespan |
           ([.time_s[] | numbers] | add | near($workers * $makespan; 1e-9)),
           (.workers[] | [.time_s[] | numbers] | add | near($makespan; 1e-9)),
           (.critical_path_s, .area_bound_s | . > 0 and . <= $makespan)'
    run starprof report report
    sed -n '/^Diagnosis$/,/^$/p' out | sed 's/In stage [^:]*: //' >first
    has first "$2"
    fits_the_page out
}

test_a_serial_chain() {
    traced report fault chain 40
    holds ".analysis.makespan_s >= $(<out) - 1e-5"
    holds '.analysis.longest_chain == 40'
    holds 'kernel("link").time_s as $time | .analysis.critical_path_s | near($time; 1e-4)'
    names_first dependencies '^  (A serial chain|Dependencies)'
}

test_a_slow_submitter() {
    traced report fault submitter
    names_first submission '^  Slow submission'
}

test_tasks_pinned_to_one_worker() {
    traced report fault pinned 40
    names_first scheduling 'CPU 1 ran 40 tasks and CPU 0 ran 0'
}

test_no_other_scheduler_is_advised_for_pinned_tasks_without_a_trace() {
    run starprof run -o report -- fault pinned
    starprof report report --format json >report.json
    holds '.analysis.findings[] | select(.kind == "scheduling") | .try == {} and (.text | contains("pins 100.0%"))'
}

test_tiny_tasks() {
    traced report fault tiny
    names_first runtime '^  Tasks are too small'
}

test_a_few_spikes() {
    traced report fault spikes
    holds '[.analysis | .outliers[], .warm_ups[] | select(.kernel == "work" and .time_s >= 0.3)] | length >= 3'
    holds '.analysis.kernels[0] | .median_s < 0.3 and .p99_s >= 0.3'
    names_first outliers '^  Outliers'
}

# With one queue for all workers, the first task is the first call on its worker.
test_a_slow_first_call() {
    STARPU_SCHED=eager traced report fault warm_up
    holds '.analysis.warm_ups[0].time_s >= 0.6'
    names_first warm_up '^  Warm-up'
}

test_a_wait_after_each_task() {
    traced report fault waits
    names_first waits "^  The program's waits"
}

test_a_limit_on_submitted_tasks() {
    STARPU_LIMIT_MAX_SUBMITTED_TASKS=2 STARPU_LIMIT_MIN_SUBMITTED_TASKS=1 traced report fault chains
    names_first throttle '^  A limit on submitted tasks'
    holds '.analysis.findings[] | select(.kind == "throttle").text | contains("STARPU_LIMIT_MAX_SUBMITTED_TASKS=2")'
}

test_two_workers_on_one_core_are_never_healthy() {
    STARPU_WORKERS_CPUID="0 0" traced report fault computing
    [[ $(jq '.workers[0].off_cpu_s' report.json) != null ]] || skip "this system does not tell the time off a core"
    holds '.analysis.findings[0] | .kind == "shared_cores" and (.text | test("other (workers|processes)"))'
    run starprof predict report --workers 4 --format json
    holds 'any(.caveats[]; test("kept off their cores"))' out
}

test_a_slow_task_has_the_number_and_the_start_of_the_export() {
    traced report fault spikes
    run starprof export report --to csv -o tasks.csv
    local task start
    read -r task start < <(awk -F , 'NR > 1 && $9 > longest { longest = $9; row = $1 " " $7 } END { print row }' tasks.csv)
    holds "[.analysis | .outliers[], .warm_ups[] | select(.task == $task).start_s | near($start; 1e-7)] == [true]"
}

test_stages_have_their_own_verdicts_and_narrow_a_report() {
    traced report fault stages
    holds '.analysis | [.stages[].tasks] == [20, 40, 60] and .stages[2].longest_chain == 60 and
           .stages[1].start_s - .stages[0].end_s >= 0.02'
    holds '.analysis.findings[] | select(.kind == "dependencies") | .stage == 3 and (.text | startswith("In stage 3 "))'
    run starprof report report --sections diagnosis
    has out '^  between '
    fits_the_page out

    starprof report report --stage 3 --format json >stage.json
    holds '[.kernels[] | [.name, .count]] == [["link", 60]]' stage.json
    holds '.analysis.stages | length == 1' stage.json
    # The two add their kernels' times in different orders.
    local figures='del(.findings) | (.efficiency | .. | numbers) |= (. * 1e6 | round)'
    equal "$(jq -c ".analysis.stages[0] | $figures" stage.json)" \
        "$(jq -c ".analysis.stages[2] | $figures" report.json)" "the third stage"

    local from to
    read -r from to < <(jq -r '.analysis.stages[1] | "\(.start_s) \(.end_s)"' report.json)
    starprof report report --from "$from" --to "${to}s" --format json >part.json
    holds '[.kernels[] | [.name, .count]] | sort == [["flux", 20], ["update", 20]]' part.json
    run starprof report report --stage 2 --format html -o stage.html
}

test_a_wrong_part_is_refused() {
    diamond report
    local options words
    while IFS=: read -r options words; do
        read -ra options <<<"$options"
        exits 2 starprof report report "${options[@]}"
        has err "$words"
    done <<'END'
--stage 0:the number of a stage, from 1
--stage 1.5:the number of a stage, from 1
--stage 2:has only 1 stage
--from soon:seconds from the start of the run
--to -1:seconds from the start of the run
--from 2 --to 1:is not before
--from 1e30:its tasks ran from 0.000000 to 0.100000 seconds
END
    run starprof run -o untraced -- fault healthy 2
    exits 2 starprof report untraced --stage 1
    has err 'has no trace'
}

test_a_late_rank() {
    need MPI mpirun
    run ranks 3 starprof run --trace -o report -- fault_late_rank 2
    starprof report report --format json >report.json
    holds '.analysis | .time_s.communication > 1.5 and .longest_chain == 4 and (.caveats | all(test("depend|matched|partial") | not))'
    names_first communication '^  Rank 2 is late'
}

test_cholesky_has_a_chain_of_3t_minus_2() {
    need BLAS
    local tiles
    for tiles in 1 2 7; do
        traced report starprof-testing -o dpotrf -n $((tiles * 64)) -b 64 --profile
        holds ".analysis.longest_chain == 3 * $tiles - 2"
    done
    holds '.analysis | (.iterations | length) == 7 and (.regions | length) > 0'
    holds '([.kernels[].time_s] | add) as $time | [.analysis.iterations[].time_s.executing] | add | near($time; 1e-4)'
}

# The two tracers read their clocks at different places, so only the graph is the same to the digit. With our
# times on FxT's edges, awk must find our critical path.
test_the_critical_path_is_that_of_fxt() {
    need FXT
    local seed
    for seed in 1 2; do
        run starprof run --trace --fxt -o "ours$seed" -- fault graph "$seed"
        starprof report "ours$seed" --format json >report.json
        run starpu_fxt_tool -i "ours$seed"/run-1/prof_file*
        run starprof export "ours$seed" --to csv -o ours.csv
        awk -F , 'NR > 1 { print $5, $9 }' ours.csv | sort -g | cut -d ' ' -f 2 >durations
        awk -v RS= -F '\n' '{
            split("", field)
            for (i = 1; i <= NF; i++)
                field[substr($i, 1, index($i, ":") - 1)] = substr($i, index($i, ":") + 2)
            if (!("Control" in field))
                print field["JobId"], field["Name"] ~ /^(solve|copy)$/, field["DependsOn"]
        }' tasks.rec | sort -n >graph
        awk 'function visit(job,    count, before, i) {
                 if (job in path)
                     return
                 path[job] = chain[job] = 0
                 count = split(needs[job], before, " ")
                 for (i = 3; i <= count; i++) {
                     visit(before[i])
                     if (path[before[i]] > path[job]) path[job] = path[before[i]]
                     if (chain[before[i]] > chain[job]) chain[job] = chain[before[i]]
                 }
                 path[job] += time[job]
                 chain[job] += before[2]
             }
             { needs[$1] = $0; if ($2) getline time[$1] <"durations" }
             END {
                 for (job in time) {
                     visit(job)
                     if (path[job] > heaviest) heaviest = path[job]
                     if (chain[job] > longest) longest = chain[job]
                 }
                 printf "%.9f %d\n", heaviest, longest
             }' graph >wanted
        read -r path chain <wanted
        holds ".analysis | (.critical_path_s | near($path; 1e-5)) and .longest_chain == $chain and $chain > 10"

        run starprof import tasks.rec -o "theirs$seed"
        starprof report "theirs$seed" --format json >report.json
        holds ".analysis.longest_chain == $chain"
    done
}

test_a_real_cholesky_is_healthy() {
    run starprof import "$SOURCE/testing/fixtures/cholesky.rec" -o report
    starprof report report --format json >report.json
    holds '.analysis | (.time_s.executing | near(0.2577415; 1e-4)) and (.makespan_s | near(0.1391231; 1e-4)) and
           (.critical_path_s | near(0.0649701; 1e-4)) and .longest_chain == 16'
    names_first healthy '^  The run is healthy'
}

test_an_import_says_what_it_cannot_know() {
    diamond report '<b>=1+1 %s'
    starprof report report --format json >report.json
    holds '.analysis | (.critical_path_s | near(0.04; 1e-9)) and (.parallelism | near(2.5; 1e-9)) and
           .time_s.runtime == null and .time_s.transfers == null and (.caveats[0] | test("imported"))'
    holds '.analysis.findings[0].text | contains("<b>=1+1 %s")'
    run starprof report report --format csv --table bounds
    has out '^0\.1[0-9]*,0\.04'
}

test_a_run_without_a_trace_has_what_needs_none() {
    run starprof run -o report -- fault healthy 4
    has err '^Diagnosis'
    has err '^Efficiency'
    starprof report report --format json >report.json
    holds '.analysis | (.time_s.executing | numbers) > 0 and .efficiency.factors.balance == 1 and
           ([.makespan_s, .stages, .critical_path_s] == [null, null, null]) and has("stages")'
}

test_a_trace_without_a_task_says_so() {
    traced report fault healthy 0
    holds '.analysis | has("makespan_s") and .makespan_s == null and .stages == []'
    run starprof report report --sections all
    has out 'holds no task'
    lacks out 'critical path'
    exits 2 starprof predict report
    has err 'no task'
}

# The same program gets the same findings from its sums alone and from a trace.
test_every_mode_has_factors_that_multiply_and_a_verdict() {
    local trace
    for trace in "" --trace; do
        run starprof run $trace -o report -- fault waits 8
        has err '^Efficiency'
        starprof report report --format json >report.json
        holds '.analysis.efficiency | .overall as $overall | (.factors | length) == 11 and .factors.scaling == null and
               (.factors.parallelism | numbers) < 0.75 and (.factors.computing | numbers) < 0.5 and
               (reduce (.factors[] | numbers) as $factor (1; . * $factor) - $overall | fabs) < 1e-9'
        holds '.analysis.findings | any(.kind == "blocked") and any(.kind == "waits") and all(.try | type == "object")'
    done
    holds '.analysis.stages[0].efficiency.factors.serial == 1'
}
