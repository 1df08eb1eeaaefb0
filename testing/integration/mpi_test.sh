# shellcheck shell=bash disable=SC2016
# Merged reports under real mpirun. Expected figures follow from the programs in mpi/.

programs=$BUILD/testing/integration/programs
export STARPU_PROFILING=1 STARPROF_OUTPUT=profile
export STARPU_MPI_THREAD_MULTIPLE_SEND=0 # else master starts MPI at MPI_THREAD_MULTIPLE
export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks, in modules that it has unloaded by then

mpi() {
    need MPI mpirun
    run ranks "$@"
}

one_report() {
    has_times 1 "${1:-err}" '^starprof report$'
}

load() {
    starprof report profile --format json >report.json 2>report.err || fail "starprof report: $(<report.err)"
}

# The one report that was printed is the stored run's, to the letter.
printed_is_stored() {
    one_report "${1:-err}"
    starprof report profile >stored
    # The ranks may take more memory between a collective report and their end.
    diff -I '^  Peak memory' <(grep -v '^starprof: the profile is stored' "${1:-err}") stored ||
        fail "the stored report differs"
    load
}

# ring_is_right ROUNDS: on four ranks, rank r sends 800 (r + 1) bytes to the next in each of five steps.
ring_is_right() {
    holds '.complete and .ranks == 4 and ([.kernels[] | [.name, .count]] | sort) == [["even", 10 * '"$1"'], ["odd", 10 * '"$1"']]'
    holds '[.traffic[] | [.rank, .destination, .messages, .bytes]] ==
        [range(4) | [., (. + 1) % 4, 5 * '"$1"', 4000 * (. + 1) * '"$1"']]'
}

test_regions_of_different_ranks_merge_by_path() {
    mpi 4 mpi_regions times
    printed_is_stored
    holds '[.regions[] | [.path, .calls]] | sort == [[["first"], 1], [["solve"], 4], [["solve", "first"], 4],
        [["solve", "odd ranks"], 2], [["solve", "second"], 4], [["write"], 4]]'
    holds 'region(["write"]) | .work == 6000 and .unit == "cells"'

    # Mean, least and most are over the two ranks that have the region.
    jq -s 'map(select(.name == "odd ranks"))' out >own.json
    starprof report profile --format csv --table region_ranks >table.csv
    jq -Rs --slurpfile own own.json '{own: $own[0], rows: (split("\n") | map(select(. != "") | rtrimstr("\r") | split(",")))} |
        .row = ([.rows[0], (.rows[] | select(.[0] | test("odd ranks")))] | transpose | map({(.[0]): (.[1] | tonumber? // .)}) | add)' \
        table.csv >table.json
    holds '.row as $row | def own($rank): .own[] | select(.rank == $rank);
        $row.ranks == 2 and $row.min_s >= own($row.min_rank).least * 0.99 and $row.min_s <= own($row.min_rank).most * 1.01 and
        $row.max_s >= own($row.max_rank).least * 0.99 and $row.max_s <= own($row.max_rank).most * 1.01 and
        $row.min_rank + $row.max_rank == 4 and ($row.mean_s | near(($row.min_s + $row.max_s) / 2; 1e-4))' table.json
}

test_any_number_of_ranks_gives_one_report() {
    local count
    for count in 1 2 3 7; do
        mpi "$count" mpi_regions
        printed_is_stored
        holds ".ranks == $count and region([\"solve\"]).calls == $count"
    done
}

test_start_waits_for_all_ranks_and_discards_the_rest() {
    mpi 3 mpi_regions start
    jq -s . out >times.json
    holds 'length == 6 and (map(.arrived // empty) | max) <= (map(.started // empty) | min)' times.json
    printed_is_stored
    holds '[.regions[].path[0]] | index("discarded") == null and index("solve") != null'
}

test_collective_report_is_printed_once_and_replaces_the_last() {
    STARPROF_PER_RANK=1 mpi 4 mpi_regions stop report
    equal "$(<err)" ""
    printed_is_stored out
    has out '^ +solve +3 +1 +1 '

    mpi 4 mpi_regions stop twice
    has_times 2 out '^starprof report$'
    half=$(($(wc -l <out) / 2))
    diff -I '^  Peak memory' <(head -n $half out) <(tail -n $half out) || fail "the second report differs"
}

test_report_on_a_part_of_the_ranks() {
    STARPROF_REPORT=full mpi 4 mpi_regions halves
    lacks err 'starprof report'
    one_report even
    has even 'Missing .* ranks 1, 3\.'
    lacks even 'odd ranks'
    has odd '^ +odd ranks +2 '
    has odd '^ +write +4000 '
}

test_report_after_mpi_has_ended() {
    mpi 3 mpi_regions early late
    printed_is_stored out
    holds 'region(["before MPI"]).calls == 3 and region(["solve"]).calls == 3'
    mpi 4 mpi_tasks late
    printed_is_stored out
    ring_is_right 1
}

test_misuse_and_a_full_disk_reach_every_rank() {
    mpi 4 mpi_regions misuse
    has err 'needs an intra-communicator'
    mpi 2 mpi_tasks in-task
    has err 'a task cannot make'
}

test_report_outlives_a_failing_rank() {
    need MPI mpirun
    exits 7 ranks 3 mpi_regions fail
    one_report
    has err '^ +solve +3 '
    exits 7 ranks 3 starprof run -- mpi_regions fail
    one_report
    load
    holds '.complete and region(["solve"]).calls == 3'
}

# The other ranks wait for the last one as they shut down, until the launcher ends them.
test_a_rank_that_ends_early_still_leaves_one_report() {
    need MPI
    local how status
    for how in killed quits; do
        status=0
        ranks 3 starprof run -- unlinked_mpi_tasks $how >out 2>err || status=$?
        ((status != 0)) || fail "the job has lost its exit status"
        one_report
        has err '3 of 3 ranks'
        [[ $how != killed ]] || has err incomplete
    done
}

test_ranks_with_nothing_to_report() {
    mpi 3 mpi_regions first-is-idle
    printed_is_stored
    holds '.complete and .ranks == 3 and region(["solve"]).calls == 2'
    mpi 3 mpi_regions idle
    printed_is_stored
    # On master this program hangs without starprof too.
    [[ $RELEASE != 1.4.99 ]] || return 0
    mpi 3 mpi_tasks multiple first-has-no-starpu
    printed_is_stored
    holds '.ranks == 3 and [.workers[].rank] == [1, 2] and [.traffic[] | [.rank, .destination]] == [[1, 2], [2, 1]]'
}

test_ranks_that_have_starprof_off() {
    local word
    for word in report nothing; do
        mpi 1 env STARPROF_MODE=off mpi_regions $word : -np 1 mpi_regions $word : \
            -np 1 env STARPU_PROFILING=0 mpi_regions $word : -np 1 mpi_regions $word
        cat out err >both
        one_report both
        has both '^ +solve +2 '
        has both 'Missing .* ranks 0, 2\.'
    done
    rm -r profile
    STARPU_PROFILING=0 mpi 3 mpi_tasks report late
    equal "$(cat out err)" ""
    [[ ! -e profile ]] || fail "a run with starprof off is stored"
}

test_while_off_no_rank_meets_another() {
    [[ -z $SANITIZE ]] || skip "a sanitizer's library must be loaded first"
    local watched=(env "LD_PRELOAD=$programs/libno_collectives.so")
    STARPU_PROFILING=0 mpi 2 "${watched[@]}" mpi_regions
    mpi 1 "${watched[@]}" STARPROF_MODE=off mpi_regions : -np 2 mpi_regions
    one_report
    ! ranks 2 "${watched[@]}" mpi_regions >out 2>err || fail "ranks that measure meet unseen by this test"
}

# Without the launcher's own folder, as over several machines.
elsewhere=(env -u OMPI_COMM_WORLD_LOCAL_SIZE -u MPI_LOCALNRANKS)

test_ranks_that_lack_the_library() {
    local how
    for how in env "${elsewhere[*]}"; do
        # shellcheck disable=SC2086 # the words of a command
        mpi 1 $how starprof run -- unlinked_mpi_tasks : -np 3 $how unlinked_mpi_tasks
        one_report
        has err 'Rank 0 of 4'
        has err '^ +0 +1 +5 +4.00 kB'
        # shellcheck disable=SC2086
        mpi 1 $how unlinked_mpi_regions : -np 1 $how mpi_regions
        one_report
    done
}

# To Open MPI this is one command. The program is linked on even ranks, and knows nothing of starprof on odd ones.
test_one_script_starts_linked_and_plain_programs() {
    cat >either <<'END'
#!/bin/bash
(( ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} % 2 )) && exec unlinked_mpi_tasks "$@"
exec mpi_tasks "$@"
END
    chmod +x either
    STARPROF_MODE=trace mpi 4 "${elsewhere[@]}" ./either
    one_report
    has err 'Missing .* ranks 1, 3\.'
    has err '^ +even +10 '
    STARPROF_MODE=off mpi 2 "${elsewhere[@]}" ./either serialized
    equal "$(cat out err)" ""
    mpi 1 "${elsewhere[@]}" mpi_tasks multiple : -np 1 "${elsewhere[@]}" unlinked_mpi_tasks multiple
    one_report
}

test_ranks_find_each_other_over_several_machines() {
    mpi 4 "${elsewhere[@]}" starprof run -- unlinked_mpi_tasks
    printed_is_stored
    ring_is_right 1
    equal "$(echo profile/* profile/run-1/*)" "$(echo profile/run-1{,/{job,rank-{0..3}.json}})"
    mpi 2 "${elsewhere[@]}" mpi_tasks : -np 2 "${elsewhere[@]}" STARPROF_MODE=trace mpi_tasks
    one_report
    load
    ring_is_right 1
    mpi 3 "${elsewhere[@]}" mpi_regions as-fortran
    printed_is_stored
    STARPROF_OUTPUT='' STARPU_HOME=$PWD/home mpi 3 "${elsewhere[@]}" mpi_regions
    one_report
    has err '^ +solve +3 '
    equal "$(ls -A home/.starpu)" "" "what the roll call has left"
}

test_ranks_that_share_no_folder_report_apart() {
    local how
    for how in env 'starprof run --'; do
        # shellcheck disable=SC2086 # the words of a command
        mpi 2 "${elsewhere[@]}" STARPROF_OUTPUT=here $how mpi_regions : -np 2 "${elsewhere[@]}" $how mpi_regions
        has_times 2 err '^starprof report$'
        has err 'Missing .* ranks 0-1\.'
        has err 'Missing .* ranks 2-3\.'
    done
}

test_a_collective_call_corrects_what_the_launcher_says() {
    # Every rank is told that it is the first of two, in the variables of the other MPI.
    local lie=(env -u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_RANK PMI_RANK=0 PMI_SIZE=2)
    [[ $MPI_KIND == openmpi ]] || lie=("${elsewhere[@]}" OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2)
    STARPROF_MODE=trace mpi 4 "${lie[@]}" mpi_tasks window
    one_report
    load
    ring_is_right 1
    holds '.analysis.longest_chain == 20'
    equal "$(find profile -type f ! -name lines.json | wc -l) $(find profile -mindepth 1 -type d ! -name .jobs | wc -l)" "9 1" "files and runs"
}

test_the_programs_state_stays_its_own() {
    local mode
    for mode in stats trace; do
        STARPROF_MODE=$mode mpi 2 mpi_state
        one_report
    done
    mpi 2 starprof run --trace -- mpi_state report
    has_times 2 out '^starprof report$'
}

test_a_rank_knows_whether_it_awaits_a_message() {
    mpi 2 mpi_awaited
}

test_a_helper_in_the_script_of_one_rank() {
    local how helper
    need starpu_machine_display
    for how in env "${elsewhere[*]}"; do
        for helper in starpu_machine_display 'unchanged chains 1'; do
            rm -rf profile
            # shellcheck disable=SC2086 # the words of a command
            mpi 1 $how starprof run --trace -- sh -c "$helper && unlinked_mpi_tasks" : \
                -np 3 $how starprof run --trace -- unlinked_mpi_tasks
            has_times 1 err '4 of 4 ranks'
            load
            ring_is_right 1
            holds '.analysis.longest_chain == 20'
            [[ $helper == unchanged* ]] || equal "$(ls profile)" run-1
        done
    done
}

test_every_way_to_start_and_end() {
    local words
    for words in "" serialized multiple "multiple reversed"; do
        # shellcheck disable=SC2086
        mpi 4 mpi_tasks $words
        printed_is_stored
        [[ $words == *reversed ]] || ring_is_right 1
    done
    holds '[.traffic[] | [.rank, .destination, .bytes]] == [range(4) | [., (. + 3) % 4, 4000 * (4 - .)]]'
    mpi 4 mpi_tasks multiple restart
    printed_is_stored
    ring_is_right 2
}

test_the_wait_for_the_end_of_mpi_is_no_part_of_the_trace() {
    mpi 2 starprof run --trace -- unlinked_mpi_tasks multiple linger
    load
    holds '.complete and .analysis.longest_chain == 10'
    starprof report profile --format csv --table stages >stages.csv
    local after
    after=$(awk -F , '$1 == "after" { print $4 }' stages.csv)
    holds "${after:-0} + .analysis.makespan_s < .wall_s + 0.3"
}

test_tasks_after_mpi_has_ended_are_stored() {
    mpi 2 mpi_tasks multiple mpi-ends-first
    one_report
    has_times 2 err 'did after MPI_Finalize is not in the merged report'
    load
    holds '.complete and kernel("local").count == 2'
}

test_collective_calls_beside_the_progress_thread() {
    local level
    for level in "" serialized multiple; do
        mpi 4 mpi_tasks $level window midway report
        has_times 4 out '^starprof report$'
        load
        ring_is_right 1
    done
}

test_a_collective_call_lets_a_late_message_move_first() {
    mpi 2 mpi_pending
    one_report out
}

test_insertions_stand_in_for_decisions() {
    mpi 4 mpi_tasks
    load
    # A rank sends in 5 tasks, and drops its copy in each that updates the part before its own after it has one.
    holds '[.pruning[] | [.rank, .total, .exec, .comm, .changed, .pruned]] ==
        [range(4) | [., 20, 5, (if . == 0 then 10 else 9 end), null, null]]'
}

test_a_rank_out_of_memory_hangs_nobody() {
    [[ -z $SANITIZE ]] || skip "the sanitizer has its own allocator"
    local from starved=(env "LD_PRELOAD=$programs/libfailing_allocator.so" FAIL_COUNT=1000000)
    for from in 1 40 150; do
        mpi 2 mpi_regions : -np 1 "${starved[@]}" FAIL_FROM=$from mpi_regions : -np 1 mpi_regions
        one_report
        has err 'Missing from the run.s 4 ranks: ranks? (2|3|2-3)\.'
    done
}

test_clocks_of_other_machines_are_aligned() {
    local wrong=(env "LD_PRELOAD=$programs/libwrong_clock.so" "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0") start=$SECONDS
    STARPROF_MODE=trace mpi 1 mpi_tasks : -np 1 "${wrong[@]}" CLOCK_AHEAD=5000 mpi_tasks : \
        -np 1 "${wrong[@]}" CLOCK_AHEAD=1000 mpi_tasks : -np 1 "${wrong[@]}" CLOCK_AHEAD=9000 mpi_tasks
    one_report
    load
    holds ".analysis | .longest_chain == 20 and .makespan_s >= 0.04 and .makespan_s < $((SECONDS - start + 1))"
}

test_the_command_diagnoses_and_a_linked_program_names_it() {
    STARPROF_MODE=trace mpi 2 mpi_tasks multiple window report
    one_report out
    has out 'starprof report .*profile/run-1'
    mpi 2 starprof run --trace -- mpi_tasks
    printed_is_stored
    has err '^Diagnosis'
    lacks err 'starprof report .*profile/run-2'
    STARPROF_MODE=trace mpi 1 mpi_tasks : -np 1 env STARPROF_OUTPUT=elsewhere mpi_tasks
    one_report
    lacks err 'incomplete|cannot'
}

test_a_job_that_cannot_store_prints_one_report() {
    mpi 3 starprof run -o /dev/null/profile -- unlinked_mpi_tasks
    one_report
    has err '3 of 3 ranks'
}

test_a_closed_pipe_does_not_end_the_job() {
    mkfifo pipe
    mpi 1 bash -c 'exec 3<>pipe 2>pipe 3<&- env --default-signal=PIPE mpi_regions' : -np 1 mpi_regions
    load
    holds '.complete and .ranks == 2'
}

test_traces_export_as_one_timeline_with_messages() {
    mpi 4 starprof run --trace -- unlinked_mpi_tasks
    printed_is_stored
    ring_is_right 1
    holds '.analysis | .longest_chain == 20 and .time_s.communication > 0'

    # The ring runs one task at a time, from rank to rank.
    run starprof export profile --to csv -o tasks.csv
    equal "$(tail -n +2 tasks.csv | sort -t, -g -k7,7 | awk -F, '$7 >= end { printf "%s", $2 } { end = $8 }')" \
        01230123012301230123 "ranks in the order of their tasks"
    run starprof export profile --to paje -o timeline.paje
    need pj_dump
    run pj_dump timeline.paje
    has_times 20 out '^Link'
    vite_accepts timeline.paje
}

test_fxt_traces_convert_into_one_paje_file() {
    need FXT
    mpi 2 starprof run --fxt -- unlinked_mpi_tasks
    one_report
    has profile/run-1/fxt/paje.trace '^7\s.*\s1_w0\s'
    has profile/run-1/fxt/paje.trace '^7\s.*\s0_w0\s'
    vite_accepts profile/run-1/fxt/paje.trace
}

test_fxt_alone_gives_one_command_for_all_ranks() {
    need FXT
    STARPU_PROFILING=0 STARPU_FXT_TRACE=1 mpi 2 mpi_tasks
    has_times 1 err 'starpu_fxt_tool'
    command=$(grep starpu_fxt_tool err)
    run bash -c "${command%% && vite*}"
    has paje.trace '^7\s.*\s1_w0\s'
    vite_accepts paje.trace
}

test_debians_cholesky_runs_unchanged() {
    local example=$LIBDIR_OF_STARPU/starpu/mpi/mpi_cholesky
    [[ -x $example ]] || skip "this StarPU has no MPI examples (Debian: starpu-examples)"
    STARPU_COMM_STATS=1 mpi 4 starprof run -- "$example" -size 320 -nblocks 8
    mv err all
    grep -v '^\[starpu\|^$' all >err
    one_report
    load
    # On 8 x 8 tiles it factors 8, solves 28, and updates 84.
    holds '.complete and .ranks == 4 and ([.kernels[].count] | sort) == [8, 28, 84]'
    holds '([.pruning[].exec] | add) == 120 and all(.pruning[]; .total == 120 and .pruned == null)'
    sed -nE 's/^\[starpu_comm_stats\]\[([0-9]):([0-9])\]\s+([0-9]+)\.0+ B.*/[\1, \2, \3]/p' all | jq -sc sort >theirs
    holds '[.traffic[] | [.rank, .destination, .bytes]] | length > 0 and . == '"$(<theirs)"
}

test_preloading_changes_no_other_program() {
    need MPI mpirun
    readelf -d "$BUILD/lib/libstarprof_mpi.so" >dynamic
    lacks dynamic 'NEEDED.*lib(starpu|mpi)'
    printf '#!/bin/bash\nls / >/dev/null\n"$@"\n' >wrapper
    chmod +x wrapper
    LD_BIND_NOW=1 mpi 4 starprof run -- ./wrapper unlinked_mpi_tasks
    printed_is_stored
    ring_is_right 1
    mpi 2 starprof run -- other_mpi_user
    has err 'another MPI than starprof was built for'
}

test_example() {
    mpi 4 example_ring
    printed_is_stored out
    holds 'kernel("average").count == 40 and region(["solve"]).work == 4e6 and ([.traffic[].bytes] | add) == 32e6'
    holds '[.pruning[] | [.total, .exec, .comm, .changed, .pruned]] == [[40, 10, 20, 0, 10], (range(3) | [40, 10, 19, 0, 11])]'
}

test_example_builds_against_an_install() {
    need MPI mpirun pkg-config
    [[ -z $SANITIZE ]] || skip "the program would need the sanitizer's flags"
    run cmake --install "$BUILD" --prefix "$PWD/prefix"
    read -ra flags <<<"$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs starprof-mpi)"
    # This one calls nothing of starprof's, which --as-needed would then drop.
    run "$CC" -Wl,--as-needed -D_GNU_SOURCE -DSTARPROF_DISABLE "$SOURCE/testing/integration/mpi/mpi_tasks.c" "${flags[@]}" -o tasks
    mpi 4 ./tasks
    printed_is_stored
    ring_is_right 1
    run "$CC" "$SOURCE/testing/examples/ring.c" "${flags[@]}" -o ring
    mpi 1 ./ring
    one_report out
}
