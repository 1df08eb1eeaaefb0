# shellcheck shell=bash
# starprof sweep. Its statistics are in the unit test `statistics`.
# shellcheck disable=SC2016 # the programs are shell commands

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

test_every_combination_runs_in_rounds() {
    need_plain_build
    run starprof sweep -o s --repeat 2 --set N=12,2 --set STARPU_SCHED=eager,lws --format json -- \
        sh -c 'echo {N} $STARPU_SCHED "${N-unset}" >>order; echo chatter; exec fault chain {N}'
    equal "$(xargs <order)" "$(echo {12,2}\ {eager,lws}\ unset {2,12}\ {lws,eager}\ unset)"
    has_times 8 err '^starprof: run [1-8] of 8, N=[0-9]+ STARPU_SCHED=[a-z]+: [0-9]'
    has s/sweep-1/configuration-4/output-2.txt chatter
    mv out sweep.json
    holds '.complete and (.configurations | length == 4 and map(.time_s) == (map(.time_s) | sort))' sweep.json
    holds '.configurations[] | .runs == 2 and .time_s >= 0.01 * (.settings.N | tonumber)' sweep.json
    holds '.configurations[] | select(.settings.N == "12") | .loss | type == "string"' sweep.json

    # The table's figure is the mean of what each run's own report gives.
    local folder=s/sweep-1/configuration-2 first second
    first=$(starprof report $folder/run-1 --format json | jq .analysis.makespan_s)
    second=$(starprof report $folder/run-2 --format json | jq .analysis.makespan_s)
    holds ".configurations[] | select(.settings == {N: \"12\", STARPU_SCHED: \"lws\"}) |
        (.time_s | near(($first + $second) / 2; 1e-6)) and (.margin_s | near(6.3531 * ($first - $second | fabs); 1e-2))" \
        sweep.json
    starprof report s --format json | cmp - sweep.json
    run starprof diff s/sweep-1/configuration-{1,2} --format json
    holds '.run.before_runs == 2 and (.settings | any(.name == "STARPU_SCHED"))' out
}

# stored_sweep REPEATS LINE...: a sweep of N=a,b,c in the folder s, whose runs are "CONFIGURATION SECONDS".
stored_sweep() {
    mkdir -p s
    printf '{"starprof_sweep": 1, "repeats": %d, "settings": [{"name": "N", "values": ["a", "b", "=c"]}]}\n' "$1" \
        >s/sweep.jsonl
    printf '%s\n' "${@:2}" |
        awk '{ printf "{\"configuration\": %d, \"wall_s\": %s, \"makespan_s\": %s}\n", $1, $2, $2 }' >>s/sweep.jsonl
}

test_the_table_says_which_differences_are_real() {
    stored_sweep 3 1\ 2.{0,1,2} 2\ 1.{0,1,2} 3\ 1.{1,2,3}
    run starprof report s
    has out '^  2  b +1.10 s +248 ms +- +fastest +3$'
    has out '^  3  =c +1.20 s .* 9.1% +noise'
    has out '^  1  a +2.10 s .* 90.9% +slower'
    has out 'N=b took the least time. Its lead is real over the 1 marked slower'
    run starprof report s --format csv
    has out "^3,'=c,1.2,"

    stored_sweep 1 '1 2' '2 1' '3 9'
    run starprof report s
    has out 'cannot know'
    lacks out slower
}

test_a_failed_run_is_a_row() {
    need_plain_build
    run starprof sweep -o s --repeat 1 --set 'DO=exit 3,kill -ABRT $$,exit 0,exec fault healthy 0,:' -- \
        sh -c 'ulimit -c 0; {DO}; exec fault healthy 2'
    has out '#1 failed in 1 of 1 runs'
    run starprof report s --format json
    holds '[.configurations[] | .failure] == [null, "exit status 3", "Aborted", "no StarPU ran", "no task ran"]' out
    holds '[.configurations[] | .time_s | type] == ["number", "null", "null", "null", "null"]' out

    run starprof sweep -o s --repeat 1 --set PROGRAM=./missing,fault -- '{PROGRAM}' healthy 2
    has out 'missing .* failed .* cannot be started'
    exits 1 starprof sweep -o s --repeat 1 --set N=1 -- false
    exits 127 starprof sweep -o s --set N=1,2 -- ./missing
    has_times 1 err 'cannot run ./missing'
    run starprof report s
    has err 's holds 4 sweeps'
}

test_an_interrupted_sweep_keeps_what_it_has() {
    need_plain_build
    # The third run has the sweep told to stop, and itself ends well.
    exits 143 starprof sweep -o s --set N=2,4,6 -- \
        sh -c 'if [ {N} = 6 ]; then trap "" TERM; kill $PPID; fi; exec fault healthy {N}'
    has out 'incomplete: it has 2 of its 15 runs'
    has out ' 6 .* not run'
    starprof report s | cmp - out

    exits 137 starprof sweep -o k --set N=2,4 -- sh -c '[ {N} = 2 ] || kill -KILL $PPID; exec fault healthy 2'
    printf '{"configuration": 2, "wal' >>k/sweep-1/sweep.jsonl
    run starprof report k --format json
    holds '.complete == false and [.configurations[].runs] == [1, 0]' out
}

test_values_as_people_type_them() {
    need_plain_build
    echo input >file
    exits 1 starprof sweep -o s --repeat ' 1 ' --set ' {A} = x , {B},x, ' --set 'B=0\,1' --set 'A=$(y) z' -- \
        sh -c 'echo "$1 ${B} $(cat)" >>seen' - '<{A}{A}>' '{C}' <file
    diff - seen <<'END'
<xx> 0,1 input
<{B}{B}> 0,1 input
<$(y) z$(y) z> 0,1 input
END
    has err 'no --set names \{C\}'
}

test_a_row_is_what_really_ran() {
    run starprof sweep -o s --repeat 1 --set STARPU_SCHED=eager,eagre --format json -- fault healthy 2
    holds '[.configurations[] | .settings.STARPU_SCHED, .failure] == ["eager", null, "eagre", "StarPU ran another scheduler"]' out
    run starprof sweep -o s --repeat 1 --set N=1,2 -- sh -c 'fault healthy 1; fault healthy 2'
    has_times 1 err 'stored 2 runs, and only its last one counts'
    refused 'only stats and trace' sweep --set STARPROF_MODE=stats,off -- true
}

test_stats_mode_ranks_by_wall_time() {
    STARPROF_MODE=stats run starprof sweep -o s --repeat 1 --set N=2 --format json -- fault healthy '{N}'
    holds '.measure == "wall" and (.configurations[0] | .time_s == .wall_s and .time_s > 0.01)' out
    [[ ! -e s/sweep-1/configuration-1/run-1/rank-0.trace ]] || fail "the run was traced"
}

test_ranks_are_swept_with_the_launcher_inside() {
    need MPI mpirun
    need_plain_build
    export SOURCE BUILD
    export -f ranks
    run starprof sweep -o s --repeat 1 --set P=2 --format json -- \
        bash -c 'ranks {P} starprof run -- example_ring'
    holds '.configurations[0].runs == 1' out
    opened s/sweep-1/configuration-1
    holds '.complete and ([.workers[].rank] | unique == [0, 1])'
    PMI_RANK=0 PMI_SIZE=2 refused 'put the launcher inside' sweep --set N=1 -- true
}

test_bad_requests() {
    refused 'sweep needs a --set' sweep -- true
    local value
    for value in N N= 'N= , ' =1 '1=2' 'A B=1'; do
        refused 'takes a name and its values' sweep --set "$value" -- true
    done
    refused 'in capitals' sweep --set starpu_sched=lws -- true
    refused 'has nb; spell both alike' sweep --set nb=1 -- true '{NB}'
    refused 'write \{tile-size\}' sweep --set tile-size=1 -- true
    refused 'choose its folder with -o' sweep --set STARPROF_OUTPUT=a -- true
    refused 'UTF-8' sweep --set $'N=\xff' -- true
    refused 'more than 16 settings' sweep --set={A..Q}=1 -- true
    refused '10000 configurations' sweep --set={A..N}=1,2 -- true
    refused 'whole number' sweep --repeat 0 --set N=1 -- true
    [[ ! -e starprof-sweeps ]] || fail "a refused sweep leaves a folder"
    touch file
    refused 'cannot store a sweep in file' sweep -o file --set N=1 -- true

    stored_sweep 1 '1 1' '4 1'
    refused 'damaged in line 3' report s
    refused 'one table' report s --per-rank
    sed -i 's/"starprof_sweep": 1/"starprof_sweep": 2/' s/sweep.jsonl
    refused 'newer starprof' report s
}
