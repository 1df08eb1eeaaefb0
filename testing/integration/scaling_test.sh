# shellcheck shell=bash
# Scaling in sweep, diff and predict, on imported runs whose times are exact. The rules are in the unit test `scaling`.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

# spread FOLDER WORKERS MILLISECONDS: a series of one run, with 24 independent tasks of that length.
spread() {
    local i
    for i in {0..23}; do
        rec_task $((i + 1)) tally $((i % $2)) $(($3 * (i / $2))) $(($3 * (i / $2) + $3))
    done >tasks.rec
    run starprof import tasks.rec -o "$1"
    echo 0123456789abcdef >"$1/run-1/series"
}

# The sweep s, over a layout and 1, 2 or 4 workers. With the first layout, tasks take 10, 20 and 60 ms.
swept_workers() {
    mkdir s
    jq -nc '{starprof_sweep: 1, repeats: 1, settings: [{name: "LAYOUT", values: ["a b", "padded"]},
        {name: "T", values: ["1", "2", "4"]}]}' >s/sweep.jsonl
    local number=0 pair workers time
    for pair in 1:10 2:20 4:60 1:100 2:100 4:100; do
        workers=${pair%:*} time=${pair#*:} number=$((number + 1))
        spread "s/configuration-$number" "$workers" "$time"
        jq -nc "(0.024 * $time / $workers) as \$time | {configuration: $number, wall_s: \$time, makespan_s: \$time}" \
            >>s/sweep.jsonl
    done
}

test_a_sweep_compares_configurations_that_differ_only_in_workers() {
    swept_workers
    run starprof report s --format json
    holds '.configurations | sort_by(.configuration) | map(.efficiency.factors.scaling * 600 | round) ==
        [600, 300, 100, 600, 600, 600] and map(.cpu_workers) == [1, 2, 4, 1, 2, 4]' out
    holds '[.configurations[] | select(.loss == "contention").configuration] == [2, 3]' out
    holds '.findings | length == 1 and (.[0] | .kind == "contention" and
        (.text | test("^With LAYOUT=.a b.: .*tally takes 6.00 times.*Past 1 worker")))' out
    run starprof report s
    has out '^  scaling +100.0% +50.0% +16.7%$'
    has out '^  tally +1.00 +2.00 +6.00$'
    fits_the_page out
    run starprof report s --format csv
    has out ',kernel_speed,scaling,overall$'
    has out '^2,a b,2,.*,0\.5,[^,]*$'
    run starprof report s -o sweep.html
    has sweep.html 'tally takes 6.00 times'

    rm -r s/configuration-*
    run starprof report s --format json
    holds '.findings == [] and (.configurations | length == 6 and all(.efficiency.overall == null))' out
}

test_diff_says_the_same_in_either_order() {
    spread one 1 10
    spread two 2 16
    spread sound 2 10
    local pair
    for pair in one:two two:one; do
        run starprof diff "${pair%:*}" "${pair#*:}" --format json
        holds '(.scaling | near(0.625; 1e-6)) and .findings[0].kind == "contention" and
            (.findings[0].text | test("2 are 1.25 times as fast as 1"))' out
    done
    run starprof diff one sound --format json
    holds '(.scaling | near(1; 1e-6)) and .findings == []' out
    spread unclear 2 12
    run starprof diff one unclear
    has out 'On 2 workers no kernel is slower beyond noise'
    run starprof diff sound two --format json
    holds '.scaling == null and .findings == []' out
}

test_predict_uses_the_slow_down_as_far_as_it_was_measured() {
    swept_workers
    run starprof predict s --format json
    holds '.scaling | map([.workers, (.makespan_s * 1000 | round), .measured]) ==
        [[1, 240, true], [2, 240, true], [4, 360, true]]' out
    run starprof predict s
    has out 'stop helping: the kernels slow each other'
    # Halfway from 2 workers to 4, a task takes 40 ms.
    run starprof predict s --workers 3 --speedup tally=2 --format json
    holds '.measured and (.makespan_s | near(8 * 0.040 / 2; 1e-3))' out
    run starprof predict s --workers 8 --format json
    holds '.measured == false and any(.caveats[]; test("^Beyond"))' out
    run starprof predict s --workers 8
    has out 'The sweep ends at 4 workers'
    lacks out 'times as fast'

    run starprof predict s/configuration-1 --workers 2
    has out 'are a best case'
    has out '^    starprof sweep --set STARPU_NCPU=1,2 -- PROGRAM'
    rm -r s/configuration-[2356]
    exits 2 starprof predict s
    has err 'sweep STARPU_NCPU, or give one configuration'
}

# The program has a word that needs quotes, and the command must pass it on.
test_a_finding_gives_the_command_that_measures_it() {
    STARPU_NCPU=4 traced p fault chain 12 "it's \$HOME"
    local command
    command=$(jq -er '.analysis.findings[] | select(.kind == "dependencies").command' p.json)
    eval "set -- $command"
    equal "$(printf '<%s>' "$@")" "<starprof><tune><--range><NB=64:2048><--><fault><chain><12><it's \$HOME>"
    run starprof report p
    grep -qFx "    $command" out || fail "the text lacks the command"
    has out 'Write \{NB\} in place'
}
