# shellcheck shell=bash
# starprof tune, on programs whose times are sleeps. Its statistics are in the unit test `search`.
# shellcheck disable=SC2016 # the programs are shell commands

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

# A variable that is --set to its own value stays as it is. On a loaded machine these really matter, and would
# lengthen every search.
export STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1 STARPU_SCHED=eager OMP_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1
tune() {
    local name kept=()
    for name in STARPU_{NCPU,WORKERS_NOBIND,SCHED} OMP_NUM_THREADS OMPI_MCA_mpi_yield_when_idle; do
        kept+=(--set "$name=${!name}")
    done
    starprof tune "${kept[@]}" "$@"
}

test_a_finding_is_tried_and_proved() {
    STARPU_LIMIT_MAX_SUBMITTED_TASKS=1 STARPU_LIMIT_MIN_SUBMITTED_TASKS=0 STARPU_NCPU=2 \
        run tune -o s --format json -- fault chains 3
    holds '.ending == "finished" and (.settings.STARPU_LIMIT_MAX_SUBMITTED_TASKS // .settings.STARPU_LIMIT_MIN_SUBMITTED_TASKS
        | tonumber >= 9000)' out
    holds '.before_s >= 0.16 and .after_s >= 0.12 and .gain_low < 1 - .after_s / .before_s and .pairs >= 4' out
    holds '.trials[0].verdict == "original" and any(.trials[]; .reason == "throttle") and .loss != "throttle"' out
    has err '^starprof: run [0-9]+, at [0-9]+ s of at most 600 s, confirming #1 \(the original\): [0-9]'
    starprof report s --format json | cmp - out
}

test_the_lines_to_paste_run_the_winner() {
    need_plain_build
    local odd="it's \$(x) *"
    run tune -o s --set "HOW=$odd" --set SLOW=1 --set 'WORD=a b' -- \
        sh -c 'printf "%s|%s|%s\n" "$HOW" "$SLOW" "$1" >seen; echo "$LD_PRELOAD" >>preloaded
            [ "$HOW" ] || sleep 0.2; [ -z "$SLOW" ] || sleep 0.1; exec dozing_solver 0 0' - '{WORD}'
    has out 'a gain of [0-9.]+% \([0-9.]+% to [0-9.]+%'
    equal "$(grep -vc libstarprof preloaded)" "$(grep -c confirming err)" "runs without the profiler"
    sed -n '/^# For the job script$/,$p' out >script
    rm seen
    sh script
    equal "$(<seen)" "$odd||a b"
}

test_the_page_has_the_lines_to_paste() {
    need chromium node
    mkdir s
    printf '%s\n' '{"starprof_sweep": 2, "search": true}' '{"candidate": {}, "reason": "original"}' \
        '{"candidate": {"A": "<b>"}, "reason": "given"}' '{"configuration": '{1,1}', "wall_s": 2}' \
        '{"configuration": '{2,2}', "wall_s": 1}' '{"leader": 2, "ending": "finished", "proved": true, "pairs": 4,
        "before_s": 2, "after_s": 1, "gain_low": 0.4, "gain_high": 0.6, "script": "export A=\"<b>\"\n./solver"}' |
        sed '/,$/{N;s/\n//}' >s/sweep.jsonl
    run starprof report s -o tune.html
    node "$SOURCE/testing/integration/html/scenarios.js" tune || fail "the scenario fails"
}

test_only_marked_windows_count() {
    need_plain_build
    run tune -o s --set 'TIMES=0 150,160 10' --format json -- sh -c 'exec dozing_solver {TIMES} marked'
    holds '.settings.TIMES == "160 10" and .before_s >= 0.15 and .command_after_s >= .after_s + 0.16' out
}

test_a_slow_start_counts_without_windows() {
    need_plain_build
    run tune -o s --set 'TIMES=0 60,500 10' --format json -- sh -c 'exec dozing_solver {TIMES}'
    holds '.trials[] | select(.settings == {TIMES: "500 10"}) | .verdict == "lost" and .time_s >= 0.51' out
}

test_a_range_is_searched() {
    need_plain_build
    run tune -o s --range N=1:4 --set N=1 --format json -- \
        sh -c 'exec dozing_solver 0 $(({N} == 3 ? 10 : 150)) marked'
    holds '.settings.N == "3" and .before_s >= 0.15 and .trials[0].settings == {N: "1"}' out
}

test_a_runaway_ends_with_all_that_it_started() {
    need_plain_build
    need setsid
    run tune -o s --set DO=hang,fail --format json -- sh -c '
        case $DO in
        hang) (setsid sleep 50 & echo $! >>started); sleep 50 & echo $! >>started; wait ;;
        fail) sleep 50 & echo $! >>started; exit 3 ;;
        esac
        exec dozing_solver 0 30 marked'
    holds '[.trials[] | select(.verdict == "failed") | .failure] == ["ran too long", "exit status 3"]' out
    has_times 3 started .
    local process
    while read -r process; do
        [[ ! -e /proc/$process ]] || fail "process $process is left"
    done <started
}

test_the_budget_bounds_even_the_original() {
    need_plain_build
    exits 1 timeout 30 starprof tune -o s --budget 0.3 -- sleep 50
    has err 'the budget ended before the original had run'
    exits 1 tune -o s -- sh -c 'echo why; exit 4'
    has err 'the original failed \(exit status 4\); its output is in s/sweep-2/configuration-1/output-1.txt'
    has s/sweep-2/configuration-1/output-1.txt why
    exits 127 tune -o s -- no-such-program
}

test_variables_must_reach_the_ranks() {
    need_plain_build
    exits 1 tune -o s -- env -u STARPU_PERF_MODEL_DIR dozing_solver 0 0
    has err 'let the launcher pass on STARPU_PERF_MODEL_DIR'
}

test_models_are_calibrated_in_a_copy() {
    need_plain_build
    mkdir home
    export STARPU_HOME=$PWD/home
    STARPU_CALIBRATE=1 dozing_solver 0 0
    cp -r home before
    run tune -o s --set STARPU_SCHED=dmda -- sh -c '
        echo "$STARPU_SCHED $STARPU_CALIBRATE" >>runs
        [ "$STARPU_SCHED" = dmda ] && exec dozing_solver 0 10 marked; exec dozing_solver 0 150 marked'
    diff -r before home
    # Eight tasks a run are too few for StarPU's ten samples.
    equal "$(grep dmda runs | head -n 3 | xargs)" "dmda 1 dmda 1 dmda"
    cmp -s {home/.starpu/sampling,s/sweep-1/configuration-2/models}/codelets/*/dozing.* && fail "nothing is calibrated"
    has out '^export STARPU_SCHED=dmda$'
    has out 'STARPU_CALIBRATE=1'
}

test_an_interrupted_search_keeps_what_it_has() {
    need_plain_build
    # The fourth run of the fast one comes after its win and its diagnosis.
    local program='[ {MS} != 10 ] || echo >>fast; [ "$(cat fast 2>/dev/null | wc -l)" -lt "$LAST" ] || kill -$SIGNAL $PPID
        exec dozing_solver 0 {MS} marked'
    LAST=5 SIGNAL=TERM exits 143 tune -o s --set MS=200,10 -- sh -c "$program"
    has out 'The search is incomplete'
    has out '^# For the job script, unconfirmed'
    starprof report s | cmp - out
    rm fast
    LAST=5 SIGNAL=KILL exits 137 tune -o k --set MS=200,10 -- sh -c "$program"
    run starprof report k --format json
    holds '.ending == "interrupted" and .settings == {} and .trials[1].verdict == "leader"' out
}

test_a_launcher_goes_inside() {
    need MPI mpirun
    need_plain_build
    export SOURCE BUILD
    export -f ranks
    # The signal ends only the outer shell. Its launcher and the ranks are left to the search.
    RANK='echo $$ >>started; [ "$(wc -l <started)" -lt 2 ] || kill $SEARCH; exec sleep 50' \
        exits 143 tune -o s -- bash -c 'export SEARCH=$PPID; ranks 2 starprof run -- sh -c "$RANK"; exit'
    has_times 2 started .
    local process
    while read -r process; do
        [[ ! -e /proc/$process ]] || fail "rank $process is left"
    done <started
    exits 143 tune -o s --set A=1 --format json -- \
        bash -c '[ ! -e twice ] || kill $PPID; [ ! -e once ] || touch twice; touch once; ranks 2 starprof run -- example_ring'
    holds '.trials[0] | .runs == 1 and .verdict == "original"' out
    PMI_RANK=0 PMI_SIZE=2 refused 'put the launcher inside: starprof tune --' tune -- true
}

test_bad_requests() {
    local value
    for value in N N=1 N=5:1 N=3:3 N=a:b N=1.5:9 N=-1:4 N=1:1e18 =1:2 N=1:2:3; do
        refused 'takes a name and two whole numbers' tune --range "$value" -- true
    done
    for value in 0 -1 soon 5min; do
        refused 'positive number of seconds' tune --budget "$value" -- true
    done
    refused 'two ranges' tune --range N=1:4 --range N=2:8 -- true
    refused 'the one to start from' tune --range N=1:4 --set N=1,2 -- true
    refused 'range tile-size: .* write \{tile-size\}' tune --range tile-size=1:4 -- true
    refused 'spell both alike' tune --range nb=1:4 -- true '{NB}'
    refused 'tune sets STARPROF_MODE itself' tune --set STARPROF_MODE=trace -- true
    [[ ! -e starprof-sweeps ]] || fail "a refused search leaves a folder"

    mkdir s
    printf '%s\n' '{"starprof_sweep": 2, "search": true}' '{"candidate": {}, "reason": "original"}' \
        '{"leader": 2, "ending": "finished"}' >s/sweep.jsonl
    refused 'damaged in line 3' report s
}
