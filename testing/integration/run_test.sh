# shellcheck shell=bash
# starprof run, on binaries that know nothing of starprof.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

test_prints_the_report_that_it_stores() {
    run starprof run -o p -- unchanged chains 10
    equal "$(<out)" 'counted 20'
    has_times 1 err '^starprof report'
    has err 'stored in .*/p/run-1$'
    grep -v '^starprof: ' err >printed
    run starprof report p
    diff printed out
    opened p
    holds '.complete and .ranks == 1 and kernel("increment").count == 20 and .analysis.makespan_s == null'
    holds '.processes[0] | .command == "unchanged chains 10" and .settings.STARPU_NCPU == "2"'
    holds ".processes[0] | .host == \"$(uname -n)\" and (.starpu_version | startswith(\"$SERIES\"))"
    holds '.processes[0] | .scheduler != null and .topology != null'
}

test_a_trace_adds_the_diagnosis() {
    run starprof run --trace unchanged chains 10
    grep -v '^starprof: ' err >printed
    run starprof report starprof-profiles
    diff printed out
    run starprof report starprof-profiles --sections diagnosis
    has out 'critical path'
    opened starprof-profiles
    holds '.analysis.longest_chain == 10'
}

test_passes_on_arguments_input_and_exit_status() {
    need_plain_build
    # shellcheck disable=SC2016 # the inner shell expands it
    exits 7 starprof run -o p sh -c 'cat; printf "[%s]" "$@"; exit 7' sh 'a b' '' --help -o <<<input
    equal "$(<out)" $'input\n[a b][][--help][-o]'
    has err 'no StarPU ran'
    [[ ! -e p ]] || fail "a folder was made for nothing"
    run starprof run -o p -- env -u LD_PRELOAD unchanged chains 1
    has err 'nothing was measured.*environment cleared'
    exits 127 starprof run -- ./absent
    has err 'cannot run ./absent: No such file'
    touch plain
    exits 126 starprof run -- ./plain
}

test_an_exit_without_shutdown_keeps_its_profile() {
    exits 3 starprof run -o p -- unchanged chains 5 fork 0 cd / exit 3
    has_times 1 err '^starprof report'
    equal "$(ls p)" run-1
    opened p
    holds 'kernel("increment").count == 10'
}

test_a_killed_program_is_reported_as_incomplete() {
    exits 137 starprof run --trace -o p -- unchanged chains 5 die 9
    has err 'incomplete'
    lacks err 'measuring window'
    opened p
    holds '.complete == false and (.workers | length) == 2'
    exits 137 starprof run -o p -- unchanged chains 5 die 9
    has err 'No task was saved'
    lacks err 'measuring window'
}

test_a_closed_output_does_not_lead_into_the_trace() {
    starprof run --trace -o p -- unchanged chains 5 >&- 2>err
    opened p
    holds '.complete and .analysis.longest_chain == 5'
}

test_the_trace_stays_out_of_the_programs_files() {
    run starprof run --trace -o p -- unchanged replace theirs chains 5
    [[ ! -s theirs ]] || fail "the trace is written into the program's file"
    has_times 1 err '^starprof: cannot store'
    opened p
    holds '.complete == false and kernel("increment").count == 10'
}

test_a_long_trace_gets_its_diagnosis_too() {
    run env STARPROF_REPORT=diagnosis starprof run --trace -o p -- unchanged many 1100000
    has err '1100000 tasks'
    has err '^Stages'
    has err 'read in slices'
    lacks err 'run: starprof report'
}

test_a_run_that_is_gone_is_not_called_stored() {
    need_plain_build
    run starprof run -o p -- sh -c 'unchanged chains 1; rm -r p'
    has err 'cannot open .*p/run-1'
    lacks err 'is stored'
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

# Not USR1: where StarPU loads PoCL, LLVM catches it.
test_passes_on_signals() {
    local signal status
    for signal in TERM ALRM KILL; do
        rm -f pid
        TMPDIR=$PWD starprof run -o p -- unchanged chains 1 hang pid >out 2>err &
        awaits test -s pid
        kill -$signal $!
        status=0
        wait $! || status=$?
        equal "$status" $((128 + $(kill -l $signal))) "exit status after $signal"
        awaits is_gone "$(<pid)"
        [[ $signal == KILL ]] || has err '^starprof report'
    done
}

# RTMIN, as two of them never merge into one. Each round ends with a signal to starprof alone, which comes last.
test_a_signal_to_the_group_arrives_once() {
    local signal wrapper
    for signal in TERM RTMIN; do
        for wrapper in env setsid; do
            rm -f ready
            setsid starprof run -o p -- $wrapper count_signals "$(kill -l $signal)" >out 2>err &
            awaits test -e ready
            kill -$signal -- -$!
            kill -RTMAX $!
            wait $!
            equal "$(<out)" 1 "$signal signals that a program under $wrapper got"
        done
    done
}

test_each_program_of_a_script_gets_a_run() {
    need_plain_build
    run starprof run -o p -- sh -c 'cd /; unchanged chains 1; unchanged chains 2 & unchanged chains 2; wait'
    has_times 3 err '^starprof report'
    opened p/run-1
    holds 'kernel("increment").count == 2'
    opened p/
    has err 'holds 3 runs; this is the newest, p/run-3'
    holds 'kernel("increment").count == 4'
}

test_an_unwritable_folder_gives_one_warning_and_the_report() {
    touch file
    run starprof run --trace -o file/p -- unchanged chains 3
    has_times 1 err '^starprof: '
    has err 'cannot store the profile in .*file/p: Not a directory'
    has_times 1 err '^starprof report'
    has err '6 tasks'
}

# A limit on the size of files stands in for a full disk. Output goes through a pipe, which has none.
test_a_full_disk_gives_one_warning_and_the_report() {
    run unchanged chains 1
    local mode
    for mode in stats trace; do
        (ulimit -f 1 && STARPROF_MODE=$mode starprof run -o $mode -- unchanged chains 300) 2>&1 | cat >err
        has_times 1 err '^starprof: '
        has err "^starprof: .*$mode/run-1.*File too large"
        has err '600 tasks'
        [[ ! -e $mode/run-1/rank-0.json.part ]] || fail "a draft is left"
    done
}

test_works_from_a_folder_with_a_space() {
    mkdir -p 'my tools'/{bin,lib}
    cp "$BUILD/bin/starprof" 'my tools/bin'
    cp -P "$BUILD"/lib/libstarprof.so* 'my tools/lib'
    run 'my tools/bin/starprof' run -o 'my runs' -- unchanged chains 1
    opened 'my runs'
    holds 'kernel("increment").count == 2'
}

test_ranks_share_a_run() {
    need MPI
    export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
    run ranks 3 starprof run --trace -o p -- unchanged_ring
    has_times 1 err '^starprof report'
    has err '3 of 3 ranks'
    has_times 1 err 'stored in'
    run ranks 2 starprof run -o p -- unchanged_ring
    opened p/run-1
    holds '.complete and .ranks == 3 and [kernel("pass").workers[] | [.rank, .count]] == [[0,2],[1,2],[2,2]]'
    opened p
    holds '.complete and .ranks == 2 and kernel("pass").count == 4'
}

# Rank 0 of the first launch and rank 1 of the second come first. Launch N runs 2 N tasks on each rank.
test_two_launches_at_once_are_two_runs() {
    local launcher turn number
    for launcher in 'SLURM_JOB_ID=7 PMI_SIZE=2 PMI_RANK=@ SLURM_STEP_ID=' 'PBS_JOBID=7 PMI_SIZE=2 PMI_RANK=@ PALS_APID=' \
        'PALS_RANKID=@ PALS_APID=' 'PMI_SIZE=2 PMI_RANK=@ FLUX_JOB_ID=' 'FLUX_JOB_SIZE=2 FLUX_TASK_RANK=@ FLUX_JOB_ID='; do
        rm -rf p
        for turn in 1:0 2:1 2:0 1:1; do
            # shellcheck disable=SC2086 # several variables
            run env ${launcher/@/${turn#*:}}${turn%:*} starprof run -o p -- unchanged chains "${turn%:*}"
        done
        for number in 1 2; do
            opened p/run-$number
            holds ".complete and .ranks == 2 and kernel(\"increment\").count == 4 * $number"
        done
    done
}

test_an_idle_helper_yields_its_place_but_an_idle_rank_keeps_it() {
    local as=(env PMI_SIZE=2 SLURM_STEP_ID=0)
    cp "$(command -v unchanged)" helper
    run "${as[@]}" PMI_RANK=0 starprof run --trace -o p -- ./helper
    run "${as[@]}" PMI_RANK=1 starprof run --trace -o p -- unchanged
    run "${as[@]}" PMI_RANK=0 starprof run --trace -o p -- unchanged chains 3
    run "${as[@]}" PMI_RANK=1 starprof run --trace -o p -- unchanged chains 1
    opened p/run-1
    holds '.complete and [.processes[].command] == ["unchanged chains 3", "unchanged"] and .analysis.longest_chain == 3'
}

test_works_around_a_launcher() {
    need MPI
    need_plain_build
    export -f ranks
    run starprof run -o p -- bash -c 'ranks 2 unchanged_ring'
    has_times 1 err '^starprof report'
    has err '2 of 2 ranks'
}

test_fxt_needs_a_starpu_that_has_it() {
    [[ $HAVE_FXT == 0 ]] || skip "this build has FxT"
    refused 'use --trace' run --fxt -- unchanged
}

# tasks_of DIR: each task's rank, worker, kernel and size.
tasks_of() {
    starprof export "$1" --to csv | cut -d , -f 2-4,11 | sort >"$1.tasks"
}

test_our_trace_equals_fxts() {
    need FXT
    run starprof run --trace --fxt -o ours -- unchanged chains 20 tags 25
    has ours/run-1/fxt/paje.trace increment
    run starprof import ours/run-1/prof_file* -o theirs
    local dir shape='[[.workers[] | [.id, .name]], (.kernels | sort_by(.name)[] | [.name, .count, .flops])]'
    for dir in ours theirs; do
        tasks_of $dir
        opened $dir
        holds '.complete and kernel("increment").count == 40'
        # Master gives FxT an address in place of each tag.
        [[ $dir == theirs && $RELEASE == 1.4.99 ]] || holds '.analysis.longest_chain == 25'
        jq -c "$shape" report.json >>$dir.tasks
    done
    diff ours.tasks theirs.tasks
}

test_the_last_rank_converts_fxts_traces() {
    need FXT MPI
    export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
    run ranks 2 starprof run --fxt -o p -- unchanged_ring
    has_times 1 err 'converted'
    equal "$(cd p/run-1 && echo prof_file* rank-*)" "$(echo "prof_file_$USER"_{0,1} rank-{0,1}.json)"
    run starprof import p/run-1/prof_file* -o raw
    run starprof import p/run-1/fxt/{tasks,comms}.rec -o records
    local dir
    for dir in raw records; do
        opened $dir
        holds '.ranks == 2 and [kernel("pass").workers[] | [.rank, .count]] == [[0,2],[1,2]]'
        holds '.analysis.longest_chain == 4 and [.traffic[] | [.rank, .messages, .bytes]] == [[0,2,8],[1,2,8]]'
    done
}
