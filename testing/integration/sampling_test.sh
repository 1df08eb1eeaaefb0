# shellcheck shell=bash disable=SC2016 # jq's variables
# starprof run --sample. Samples count time on a core, so busy neighbours change none of these figures.

read_report() {
    starprof report profile --format json "$@" >report.json 2>report.err || fail "starprof report: $(<report.err)"
}

sample() {
    need_samples
    run starprof run --sample -o profile -- "$@"
    read_report
}

# As holds; the filter may also call function(name) and owner(name).
samples_hold() {
    holds 'def function($name): (.functions[] | select(.name == $name)) // error("no function \($name)");
           def owner($name): .sampling.owners[] | select(.name == $name);'" $1"
}

# The text on one line, in the file said.
said() {
    tr -s ' \n' ' ' <"$1" >said
}

# For perf events, root without its capabilities is an ordinary user.
as_ordinary_user() {
    if ((EUID == 0)); then setpriv --bounding-set -all --inh-caps -all "$@"; else "$@"; fi
}

test_shares_are_right_for_an_ordinary_user_behind_a_script() {
    need_samples
    need setpriv
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "ordinary users get no perf events here"
    as_ordinary_user true || skip "root cannot drop its capabilities here"
    printf '#!/bin/sh\ncd / && ls >/dev/null && sampled_solver shares\nexit $?\n' >wrapper
    chmod +x wrapper
    run as_ordinary_user starprof run --sample -o profile -- ./wrapper
    read_report
    samples_hold 'kernel("split") | (function("heavy").share - 0.75 | fabs) < 0.03 and (function("light").share - 0.25 | fabs) < 0.03'
    samples_hold 'kernel("split").functions[0] | .library == "sampled_solver" and (.source | test("/sampled_solver.c:[0-9]+$"))'
    samples_hold '(kernel("plain") | function("light").time_s) / (kernel("split") | function("light").time_s) | near(2; 0.2)'
    samples_hold 'kernel("plain") | function("light").share > 0.97 and all(.functions[]; .name != "heavy")'
    holds 'kernel("brief").too_few_samples and (kernel("split").too_few_samples | not) and .sampling.lost == 0'
    has err '^    heavy +7[2-8]\.[0-9]% +[0-9,]+ .* sampled_solver +sampled_solver\.c:[0-9]+$'
    has err '^  brief +- +[0-9] +- +\(too few samples\)$'

    run starprof export profile --to folded
    lacks out '[^0-9]$'
    has out '^stage 1;split;(.*;)?heavy [0-9]+$'
    has out '^stage 2;plain;(.*;)?plain_kernel;light [0-9]+$'
    holds "kernel(\"split\").samples == $(awk '/^stage 1;split;/ { sum += $NF } END { print sum }' out)"

    local whole middle
    whole=$(jq '.kernels[] | select(.name == "split").samples' report.json)
    middle=$(jq '.analysis.stages[0] | (.start_s + .end_s) / 2' report.json)
    read_report --stage 2
    samples_hold 'owner("kernel") | .samples > 150 and all(.functions[]; .name != "heavy")'
    read_report --to "$middle"
    holds "kernel(\"split\") | .samples / $whole - .count / 100 | fabs < 0.05"
}

test_shares_agree_with_perf_report() {
    need_samples
    need perf
    perf record -q -N -e cpu-clock:u -o probe.data true 2>err || skip "perf does not record here"
    run perf record -q -N -e cpu-clock:u -F 1500 -o perf.data -- starprof run --sample -o profile -- sampled_solver shares
    read_report
    perf report -i perf.data --stdio -n --sort symbol >perf.txt 2>err
    local share
    share=$(awk '$NF == "heavy" { heavy = $2 } $NF == "light" { light = $2 } END { print heavy / (heavy + light) }' perf.txt)
    samples_hold 'owner("kernel") | function("heavy").time_s / (function("heavy").time_s + function("light").time_s)'" - $share | fabs < 0.03"
}

test_libraries_and_programs_of_every_kind_resolve() {
    local program
    for program in sampled_solver fixed_solver; do
        sample env PLUGIN="$BUILD/testing/integration/programs/libsampled_plugin.so" "$program" libraries
        samples_hold 'kernel("solver::assemble<double>") | function("hidden_in_plugin") |
                      .library == "libsampled_plugin.so" and .share > 0.45 and (.source | test("sampled_plugin.c:3$"))'
        samples_hold '.kernels[0] | function("mesh::refine") | .share > 0.25 and .library == "'$program'"'
    done
}

test_a_stripped_file_shows_as_its_library_unless_its_symbols_lie_beside_it() {
    need objcopy
    local plugin=$BUILD/testing/integration/programs/libsampled_plugin.so
    objcopy --only-keep-debug "$plugin" bare.debug
    objcopy --strip-all --add-gnu-debuglink bare.debug "$plugin" "lib;bare.so"
    sample env PLUGIN="$PWD/lib;bare.so" sampled_solver libraries
    samples_hold '.kernels[0] | function("hidden_in_plugin").source | test("sampled_plugin.c:3$")'

    # Another build's symbols would give wrong names.
    objcopy --only-keep-debug "$(command -v sampled_solver)" bare.debug
    sample env PLUGIN="$PWD/lib;bare.so" sampled_solver libraries
    rm "lib;bare.so"
    read_report
    holds '.kernels[0].functions[0] | .name == "[lib;bare.so]" and .library == "lib;bare.so" and .source == null'
    run starprof export profile --to folded
    has out ';\[lib\\x3[bB]bare\.so\] [0-9]+$'
}

test_the_programs_own_code_is_named() {
    sample env STARPU_NCPU=1 sampled_solver slow_program
    holds '.sampling.program[] | select(.region == ["input"]) | .period == "before stage 1" and .functions[0].name == "read_mesh"'
    holds 'any(.sampling.program[]; .region == [] and .period == "stage 1" and .functions[0].name == "prepare")'
    holds '.analysis.findings[] | select(.kind == "submission") | .text | test("mostly in prepare ")'
    said err
    has said 'before stage 1 \([^)]*\)[^.]* mostly in read_mesh '
    run starprof export profile --to folded
    has out '^before stage 1;\(program\);input;(.*;)?read_mesh [0-9]+$'
}

test_threads_and_callbacks_have_their_owners() {
    sample sampled_solver threads
    samples_hold 'kernel("threaded") | function("helping").share > 0.9 and all(.functions[]; .name != "standing_by")'
    samples_hold 'owner("other") | function("standing_by").share > 0.9'
    samples_hold 'owner("runtime") | function("in_callback").samples > 20'
}

test_an_openmp_team_works_for_its_leaders_kernel() {
    need_samples
    local status=0
    env STARPU_NCPU=1 OMP_WAIT_POLICY=passive starprof run --sample -o profile -- sampled_solver openmp 2>err || status=$?
    ((status != 77)) || skip "the compiler has no OpenMP"
    ((status == 0)) || fail "the run fails"
    read_report
    samples_hold '(kernel("second") | function("light").samples) / (kernel("first") | function("heavy").samples) | near(1; 0.35)'
    samples_hold 'kernel("first") | all(.functions[]; .name != "light")'
    samples_hold 'owner("other").samples < 0.15 * owner("kernel").samples'
}

test_faults_and_switches_are_those_that_getrusage_counts() {
    export STARPROF_REPORT=functions
    sample sampled_solver counters
    local faults switches
    read -r faults switches <out
    holds "kernel(\"faulting\").page_faults | near($faults; 0.02)"
    holds "kernel(\"napping\") | (.context_switches | near($switches; 0.05)) and .page_faults < 100"
    if ! compgen -G '/sys/bus/event_source/devices/@(cpu|armv)*' >/dev/null; then
        holds '.kernels[] | has("cache_misses") and .cache_misses == null and .instructions_per_cycle == null'
        has err 'Instructions a cycle and cache misses are unknown'
    fi
}

test_only_windows_count() {
    sample sampled_solver windows
    samples_hold 'owner("program") | function("prepare").samples > 20 and all(.functions[]; .name != "read_mesh")'
}

test_a_run_shows_its_samples_while_it_runs_and_after_its_group_is_killed() {
    need_samples
    need setsid
    setsid starprof run --sample -o profile -- sampled_solver stuck >out 2>err &
    local group=$! tries=0
    until starprof export profile --to folded 2>/dev/null | awk '/;endless;.*heavy/ && $NF > 40 { found = 1 } END { exit !found }'; do
        ((++tries < 150)) || { kill -KILL -- -"$group" && fail "the running kernel gets no samples"; }
        sleep 0.2
    done
    kill -KILL -- -"$group"
    wait "$group" 2>/dev/null || true
    read_report
    samples_hold '(.complete | not) and (kernel("plain") | function("light").samples > 40)'
    samples_hold '(owner("kernel") | function("heavy").samples > 40) and owner("idle").samples == 0'
    run starprof report profile --sections functions
    has out '^  endless +- +[0-9]'
}

test_lost_samples_are_counted() {
    need pgrep taskset
    local cpu
    cpu=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
    sample bash -c 'sampler=$(pgrep -P $PPID -x starprof-sample); kill -STOP "$sampler"; TIMEFORMAT=%U
                    { time STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1 taskset -c "$0" sampled_solver shares; } 2>used
                    kill -CONT "$sampler"' "$cpu"
    holds ".sampling | .lost > 100 and ((.lost + ([.owners[].samples] | add)) * 0.002236 | near($(tail -n 1 used); 0.25))"
    holds 'any(.notes[]; test("^[0-9]+ samples were lost"))'
}

test_the_program_outlives_the_sampler() {
    need_samples
    need pgrep
    run starprof run --sample -o profile -- bash -c 'kill -KILL "$(pgrep -P $PPID -x starprof-sample)"; sampled_solver few_tasks'
    has err 'the sampler ended early'
    read_report
    holds '.complete and .sampling == null and kernel("plain").count == 30'
}

test_a_refusal_is_one_message_and_the_runs_go_on() {
    without_perf_events true || skip "this kernel has no seccomp"
    run without_perf_events starprof run --sample --repeat 2 -o profile -- sampled_solver few_tasks
    has_times 1 err 'without samples: .*(perf_event_open|perf_event_paranoid=2|libdw-dev)'
    lacks err '^Functions'
    read_report
    holds '.complete and .sampling == null and (kernel("plain") | has("functions") and .functions == null and .context_switches == null)'
    exits 2 starprof export profile --to folded
    has err 'has no samples; record them with: starprof run --sample'
    run without_perf_events starprof info
    has out '^Sampling  (yes, but not here|no): '
}

test_diff_names_the_function_that_grew() {
    need_samples
    run starprof run --sample --repeat 4 -o before -- sampled_solver shares 1
    run starprof run --sample -o after -- sampled_solver shares 12
    run starprof diff before after
    said out
    has said 'The function that grew most is light, in split: '
    starprof diff before after --format json >report.json
    holds '.functions[0] | .name == "light" and .kernel == "split" and .significant and (.delta_s | near(1.1; 0.35))'

    # What was not sampled did not shrink.
    truncate -s $(($(stat -c %s after/run-1/rank-0.samples) / 2)) after/run-1/rank-0.samples
    run starprof diff before after
    said out
    has said 'Functions are not compared, as the second run lacks some of its samples'
    lacks out 'By function'
    rm after/run-1/rank-0.samples
    run starprof diff before after
    has out 'Functions need samples of both runs'
    lacks out 'By function'
}

test_a_function_that_lost_its_name_is_not_said_to_have_changed() {
    need_samples
    need strip
    strip -o stripped "$(command -v sampled_solver)"
    run starprof run --sample -o before -- ./stripped few_tasks
    run starprof run --sample -o after -- sampled_solver few_tasks
    run starprof diff before after
    said out
    has said 'Only the (second run has samples of light|first run has samples of \[stripped\]), in plain: '
}

test_a_program_that_outlives_its_script_has_a_note() {
    need_samples
    mkfifo ended
    run starprof run --sample -o profile -- sh -c '(sampled_solver shares; echo >ended) >/dev/null 2>&1 &
                                                   until [ -s profile/run-1/rank-0.samples ]; do sleep 0.05; done'
    read -r <ended
    read_report
    holds '.complete and any(.notes[]; test("rank-0.samples ends early"))'
}

test_each_rank_is_sampled() {
    need MPI
    need_samples
    STARPROF_REPORT=functions run ranks 2 starprof run --sample -o profile -- sampled_solver few_tasks
    has_times 1 err '^Functions in kernels$'
    read_report
    samples_hold '.ranks == 2 and .notes == [] and (kernel("plain") | function("light").samples > 120)'
    rm profile/run-1/rank-0.samples
    read_report
    holds 'any(.notes[]; test("Only 1 of the 2 ranks have samples"))'

    export -f ranks
    run starprof run --sample -o profile -- bash -c 'ranks 2 starprof run -- sampled_solver few_tasks'
    read_report
    samples_hold '.ranks == 2 and .notes == [] and (kernel("plain") | function("light").samples > 120)'
}

test_damaged_samples_cost_only_themselves() {
    sample sampled_solver few_tasks
    local file=profile/run-1/rank-0.samples
    truncate -s -9 $file
    read_report
    holds '.complete and any(.notes[]; test("rank-0.samples is cut short"))'
    echo text >$file
    read_report
    holds '.complete and .sampling == null and any(.notes[]; test("rank-0.samples is left out"))'
    exits 2 starprof export profile --to folded
    has err 'cannot be used; the notes of starprof report say why'
    run starprof run --sample -o other -- sampled_solver few_tasks
    cp other/run-1/rank-0.samples $file
    read_report
    holds '.sampling == null and any(.notes[]; test("from another run"))'
}

test_a_trace_has_the_line_that_submitted_a_task() {
    export STARPROF_REPORT=functions
    need FXT
    [[ $SERIES != 1.3 ]] || skip "StarPU 1.3 notes no lines"
    run starprof run --trace -o profile -- sampled_solver shares 0
    read_report
    holds 'kernel("brief").submitted_at | length == 1 and .[0].count == 1 and (.[0].source | endswith("/sampled_solver.c:'"$(<out)"'"))'
    has err "^  brief +sampled_solver.c:$(<out) +1 "
    local line
    line=$(<out)
    run starprof export profile --to csv
    has_times 1 out ",brief,.*/sampled_solver.c:$line(,|\$)"
}

# StarPU-MPI overwrites the line with one of its own.
test_a_task_inserted_into_starpu_mpi_has_the_programs_line() {
    need FXT MPI
    [[ $SERIES != 1.3 ]] || skip "StarPU 1.3 notes no lines"
    run ranks 2 starprof run --trace -o profile -- mpi_tasks
    read_report
    holds '[.kernels[] | select(.count > 1) | .count as $count | .submitted_at |
            length == 1 and .[0].count == $count and (.[0].source | test("/mpi_tasks.c:[0-9]+$"))] | length > 0 and all'
}

test_the_call_that_a_kernel_sleeps_in_is_named() {
    local scope=/proc/sys/kernel/yama/ptrace_scope
    [[ ! -e $scope || $(<$scope) == 0 ]] || skip "no process may look at its sibling here"
    [[ $(uname -m) == x86_64 ]] || skip "callers are found only on x86-64"
    sample optimised_solver sleeps
    holds 'kernel("polling").sleeps_in == "poll" and kernel("waiting").sleeps_in == "pthread_cond_timedwait"'
    holds 'kernel("computing") | has("sleeps_in") and .sleeps_in == null'
    run starprof report profile --sections functions
    has out '^  polling +poll +libc\.so\.6 +polling_kernel$'
}

test_code_that_is_not_optimised_is_told() {
    sample slow_solver computes
    samples_hold 'kernel("computing") | function("compute").unoptimised == true'
    run starprof report profile --sections functions
    said out
    has said 'of the samples of computing are in code that was compiled without optimisation'

    sample optimised_solver computes
    samples_hold 'kernel("computing") | function("compute") | .samples > 0 and has("unoptimised") and .unoptimised == null'
}
