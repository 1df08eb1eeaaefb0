# shellcheck shell=bash
# starprof import. The fixture is a diamond whose two sides meet in an untimed task.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

diamond=$SOURCE/testing/fixtures/tasks.rec
paje=$SOURCE/testing/fixtures/transfers.paje

imported() {
    rm -rf p
    run starprof import "$@" -o p
    opened p
}

test_times_and_dependencies_are_derived() {
    imported "$diamond"
    holds '.complete and .ranks == 1 and (.wall_s | near(0.008; 1e-9))'
    holds '[.kernels[] | [.name, .count, .flops, .bytes]] == [["update", 3, null, null], ["factor", 1, 4e6, 1024]]'
    holds 'kernel("factor").workers[0].gflops_mean | near(2; 1e-9)'
    holds '[.iterations[] | [.path, .tasks]] == [[[0], 3], [[1, 7], 1]]'
    holds '.workers[0] | (.efficiency | near(5 / 8; 1e-9)) and .sleeping_s == null'
    holds '.analysis | .longest_chain == 3 and (.critical_path_s | near(0.006; 1e-9))'
    holds '.analysis.time_s | .runtime == null and .transfers == null'
    run starprof export p --to csv
    query out 'select round(ready_s * 1e3, 6) as ready from t order by 1'
    holds 'map(.ready) == [0, 2.5, 2.75, 6]'
}

# The fixture is starpu_fxt_tool's for `starprof-testing -o dpotrf -n 2304 -b 384` on two workers, less its source
# lines. The times below were summed from its StartTime, EndTime and DependsOn without starprof.
test_a_real_cholesky() {
    local data=$SOURCE/testing/fixtures/cholesky.rec file
    sed 's/$/\r/' "$data" >crlf.rec
    for file in "$data" crlf.rec; do
        imported "$file"
        holds '.complete and ([.kernels[] | {(.name): [.workers[].count]}] | add) ==
            {dgemm: [14, 6], dsyrk: [11, 4], dtrsm: [4, 11], dpotrf: [1, 5]}'
        holds '[.kernels[].time_s] | add | near(0.2577415; 1e-5)'
        holds '.analysis | .longest_chain == 16 and (.critical_path_s | near(0.0649701; 3e-5))'
        holds '.analysis.makespan_s | near(0.1391231; 1e-5)'
    done
}

# record JOB START END [LINE...]: a task of the model "generic" on worker 0.
record() {
    printf '%s\n' "${@:4}" 'Model: generic' "JobId: $1" "SubmitOrder: $1" 'WorkerId: 0' 'SubmitTime: 0' \
        "StartTime: $2" "EndTime: $3" "MPIRank: ${RANK:--1}" ''
}

test_names_priorities_and_commuting_writes_are_kept() {
    {
        record 1 0 10 'Name: assemble' 'Priority: 3' 'Handles: a0 b0' 'Modes: R RWC'
        record 2 10 20 'Name: assemble' 'Priority: 4294967295' 'Handles: b0' 'Modes: RWC'
        record 3 20 25 'Name: solve' 'Priority: -2' 'Handles: a0' 'Modes: R'
    } >named.rec
    imported named.rec
    holds 'kernel("generic") | .count == 3 and [.names[] | [.name, .count]] == [["assemble", 2], ["solve", 1]]'
    holds '.analysis.critical_path_s | near(0.02; 1e-9)'
    run starprof export p --to csv
    query out 'select priority + 0 as priority from t order by start_s + 0'
    holds 'map(.priority) == [3, -1, -2]'
}

# Two workers take turns on one handle, with no dependency among the tasks.
test_commuting_writes_are_a_chain() {
    local i
    for i in {0..9}; do
        record $((i + 1)) $((10 * i)) $((10 * i + 10)) 'Handles: a0' 'Modes: RWC' | sed "s/^WorkerId.*/WorkerId: $((i % 2))/"
    done >turns.rec
    imported turns.rec
    holds '.analysis | .longest_chain == 10 and .time_s.scheduling == 0 and (.time_s.dependencies | near(0.09; 1e-9))'
    holds '.analysis.findings[0] | .kind == "dependencies" and (.text | contains("STARPU_COMMUTE"))'
    sed -i 's/RWC/R/' turns.rec
    imported turns.rec
    holds '.analysis | .longest_chain == 1 and .findings[0].kind == "scheduling"'
}

# Before 1.4, StarPU records nothing once the program has stopped FxT, not even its workers' end.
test_a_recording_that_the_program_stopped_is_whole() {
    local events complete
    while IFS=: read -r complete events; do
        { sed '/^8 /d' "$paje" && printf '%b\n' "$events"; } >ended.paje
        imported ended.paje
        holds ".complete == $complete and any(.notes[]; test(\"cut short\")) != $complete"
    done <<'END'
true:9 14.0 prog_event 0_p "stop_profiling"\n9 14.0 prog_event 1_p stop_profiling
true:9 14.0 prog_event 0_p "stop_profiling"\n8 14.0 1_t72 T
false:9 14.0 prog_event 0_p "stop_profiling"
false:9 14.0 prog_event 0_p "stop_profiling"\n9 15.0 prog_event 0_p "start_profiling"\n8 14.0 1_t72 T
END
}

# The fixture is what the tool of StarPU 1.3.10 wrote, less the lines that an import passes over. Two ranks take
# turns at six tasks, each of which reads what the one before it wrote.
test_messages_link_tasks_without_comms_rec() {
    cp -r "$SOURCE/testing/fixtures/turns-on-starpu-1.3" files
    mv files/turns.paje files/paje.trace
    local time without
    time=$(awk '/^StartTime/ { sum -= $2 } /^EndTime/ { sum += $2 } END { printf "%.9f", sum / 1e3 }' files/tasks.rec)
    for without in nothing dag.dot data.rec; do
        cp -r files $without
        rm -f $without/$without
        imported $without
        holds ".analysis | .longest_chain == 6 and (.critical_path_s | near($time; 1e-6))"
        holds '.analysis | .time_s.communication > 0.5 * .makespan_s and all(.findings[]; .kind != "submission")'
        holds 'all(.notes[], .analysis.caveats[]; test("messages") | not)'
    done
    imported files/{tasks.rec,paje.trace}
    holds '.analysis.longest_chain == 3 and .analysis.time_s.communication == null'
    holds 'any(.notes[]; test("some messages are not known: import the whole folder"))'
}

# Ten tasks of 10 ms on alternate ranks, with a message of 30 ms before each but the first. The messages' ends are
# rounded up, past the releases of their data. Both ranks use their tag for other data later.
test_the_cost_of_messages_is_found_from_their_tags() {
    mkdir files
    local i rank start
    sed '/^7 /,$d; /PajeStartLink 23/,/EndEventDef/s/^% Key.*/&\n% MPITAG string/' "$paje" >files/paje.trace
    for rank in 0 1; do
        printf '%s\n' "Handle: "{a,b}0$'\n'"MPIRank: $rank"$'\nMPITag: 7\n' >>files/data.rec
        printf '%s\n' "9 0.5 register ${rank}_p a0" "9 2000 register ${rank}_p b0" >>files/paje.trace
    done
    for i in {0..9}; do
        rank=$((i % 2)) start=$((1000 + 40 * i))
        local needs=()
        if ((i)); then
            needs=("DependsOn: $((3 * i + 2))")
            printf '%s\n' "JobId: $((3 * i + 1))" 'SubmitOrder: 1' 'SubmitTime: 1000' "MPIRank: $rank" '' \
                "JobId: $((3 * i + 2))" 'SubmitOrder: 1' "DependsOn: $((3 * i + 1))" 'DepLabels: ghost' \
                "SubmitTime: $start" "MPIRank: $rank" ''
            printf '%s\n' "23 $((start - 30)) MPIL MPIroot 8 $((1 - rank))_mpict mpicom_$i 7" \
                "19 $start.00003 MPIL MPIroot 8 ${rank}_mpict mpicom_$i" >>files/paje.trace
        fi
        RANK=$rank record $((3 * i + 3)) $start $((start + 10)) "${needs[@]}" 'Handles: a0' 'Modes: RW' |
            sed 's/^SubmitTime.*/SubmitTime: 1000/'
    done >files/tasks.rec
    imported files
    holds '.analysis | .longest_chain == 10 and (.makespan_s | near(0.37; 1e-6))'
    holds '.analysis.findings[0] | .kind == "communication" and (.cost_s | near(9 * 0.03; 1e-3))'
}

test_a_task_that_lacks_fields_is_not_lost_in_silence() {
    sed 's/back solve 1048576 1_9/solve/' "$paje" >short.paje
    imported short.paje
    holds '[.kernels[].name] == ["gemm"] and any(.notes[]; test("line [0-9]+ and 0 more cannot be read"))'
}

# What the tool of 1.4 makes of the files of 1.3, and the reverse: with CPU workers, and with GPUs alone.
test_files_that_the_wrong_tool_converted_are_refused() {
    head -c 100 /dev/zero | tee prof_file_0 >prof_file_1
    printf '#!/bin/sh\ncp "%s" tasks.rec\ncp "%s" paje.trace\n' "$diamond" "$PWD/wrong.paje" >tool
    chmod +x tool
    local change
    for change in s/1_CPU0/1_CUDA0_0/ s/1_CPU0/1_APPS0/ '/ 1_w0 /d; s/CUDA0_0/CPU0/' \
        '/ 1_w0 /d; s/CUDA0_0/OPENCL0/; s/"gemm"/""/'; do
        sed "$change" "$paje" >wrong.paje
        not_imported 'wrong.paje has wrong workers .* --fxt-tool' wrong.paje
        not_imported 'made from prof_file_0 has wrong workers' --fxt-tool ./tool prof_file_{0,1}
    done
    sed '/ 1_w0 /d' "$paje" >gpu.paje
    imported gpu.paje
    holds '[.workers[].name] == ["CUDA 0_0"]'
}

test_the_lines_that_submitted_tasks_are_kept() {
    {
        record 1 0 10 'File: src/solver.c' 'Line: 12'
        record 2 10 20 'File: src/solver.c' 'Line: 12'
        record 3 20 25 'File: src/solver.c' 'Line: 40'
        record 4 25 30 'File: starpu_mpi_task_insert.c' 'Line: 769'
        record 5 30 35 'File: src/solver.c' 'Line: -1'
    } >lines.rec
    imported lines.rec
    holds '[kernel("generic").submitted_at[] | [.source, .count]] == [["src/solver.c:12", 2], ["src/solver.c:40", 1]]'
}

test_the_highest_rank_that_is_imported_can_be_read() {
    RANK=16777215 record 1 0 10 >high.rec
    imported high.rec
    holds '.processes[0].complete and .workers[0].rank == 16777215 and .analysis.longest_chain == 1'
    RANK=16777216 record 1 0 10 >high.rec
    refused 'MPIRank must be a whole number below 16777216' import high.rec -o q
}

test_files_as_people_save_them() {
    imported "$diamond"
    local figures='del(.run, .notes)' change
    jq "$figures" report.json >clean
    # shellcheck disable=SC2016 # sed's last line
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/$/ \t/' 's/\./,/' '/^$/d' '$d' 's/^$/\n\n/' \
        '1s/^/%rec: Task\n# a comment\n\n/' '/^MPIRank/d' 's/^Tag.*/&\nNewKey: 1/'; do
        sed "$change" "$diamond" >changed.rec
        imported changed.rec
        jq "$figures" report.json | diff clean - || fail "the result differs after: $change"
    done
    imported <(printf %s "$(<"$diamond")")
    jq "$figures" report.json | diff clean -
}

test_a_cut_file_is_saved_as_incomplete() {
    sed '/^EndTime: 104/q' "$diamond" >cut.rec
    local bytes
    for bytes in 0 9; do
        truncate -s -$bytes cut.rec
        imported cut.rec
        holds '.complete == false and kernel("update").count == 2 and any(.notes[]; test("cut.rec is cut short"))'
    done
}

# not_imported MESSAGE ARGUMENT...
not_imported() {
    refused "$1" import "${@:2}" -o p
    [[ ! -d p || -z $(ls -A p) ]] || fail "a failed import leaves: $(ls -A p)"
}

test_bad_files_are_named_with_the_cause() {
    not_imported 'cannot open absent.rec' absent.rec
    : >empty.rec
    not_imported 'empty.rec is empty' empty.rec
    head -n 7 "$diamond" >idle.rec
    not_imported 'idle.rec has no task that ran' idle.rec
    not_imported "LICENSE is not StarPU's tasks.rec: line 1" "$SOURCE/LICENSE"
    not_imported 'rank-0.trace is part of a stored run' "$SOURCE/testing/fixtures/version-1/run-1/rank-0.trace"
    not_imported 'holds no tasks.rec' .
    gzip -c "$diamond" >tasks.rec.gz
    not_imported 'tasks.rec.gz is compressed' tasks.rec.gz
    sed 's/^EndTime: 102.5/EndTime: 1o2.5/' "$diamond" >typo.rec
    not_imported 'typo.rec, line 18: EndTime must be a number.*"1o2.500000"' typo.rec
    sed 's/^EndTime: 102.5/EndTime: 2.5/' "$diamond" >backwards.rec
    not_imported 'backwards.rec, line 18: EndTime must be no earlier than StartTime' backwards.rec
    cat "$diamond" "$diamond" >twice.rec
    not_imported 'twice.rec, line [0-9]+: job 2 was described before' twice.rec
}

test_a_crash_of_the_tool_is_explained() {
    head -c 100 /dev/zero >prof_file_0
    printf '#!/bin/sh\necho "its last words"\nkill -SEGV $$\n' >tool
    chmod +x tool
    not_imported 'starpu_fxt_tool crashed \(Segmentation fault\) on prof_file_0, saying "its last words"' \
        --fxt-tool ./tool prof_file_0
    not_imported 'cannot run absent-tool .*a StarPU that has FxT' --fxt-tool absent-tool prof_file_0
    [[ $HAVE_FXT == 0 ]] || not_imported 'starpu_fxt_tool (failed|crashed) .* on prof_file_0' prof_file_0
}

test_raw_fxt_tells_more_than_tasks_rec() {
    need FXT
    run env STARPU_FXT_TRACE=1 unchanged tags 6
    imported "$(fxt_file)"
    holds '[.workers[].name] == ["CPU 0", "CPU 1"] and kernel("tagged").count == 6'
    local left_out='.analysis.longest_chain == 1 and any(.notes[]; test("between tags are left out")) and
                    all(.analysis.findings[]; .kind != "healthy")'
    local chained='.analysis.longest_chain == 6 and all(.notes[]; test("between tags") | not)'
    # Master gives FxT an address in place of each tag.
    [[ $RELEASE != 1.4.99 ]] || chained=$left_out
    holds "$chained"
    mv p/run-1/fxt converted
    imported converted
    holds "$chained"
    sed -i -E 's/"tag_[0-9a-f]+"->/"tag_7ffc0010"->/; s/->"tag_[0-9a-f]+"/->"tag_7ffc0010"/' converted/dag.dot
    imported converted
    holds "$left_out"
    imported converted/tasks.rec
    holds 'kernel("tagged").count == 6 and any(.notes[]; test("dependencies between tags"))'
}

test_dag_dot_links_the_ranks_as_comms_rec_does() {
    need FXT MPI
    export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
    run ranks 2 starprof run --fxt -o ring -- unchanged_ring
    local figures='.analysis | [.longest_chain, .critical_path_s, .time_s.communication > 0]'
    imported ring/run-1/fxt
    jq -c "$figures" report.json >whole
    rm ring/run-1/fxt/comms.rec
    imported ring/run-1/fxt
    equal "$(jq -c "$figures" report.json)" "$(<whole)"
    holds '.analysis.longest_chain == 4'
}

test_files_converted_apart_become_ranks() {
    cp "$diamond" other.rec
    imported "$diamond" other.rec
    holds '.complete and .ranks == 2 and kernel("update").count == 6 and .iterations[0].tasks == 6'
    holds '.analysis.time_s | has("communication") and .communication == null'
}

test_a_cut_raw_file_is_saved_as_incomplete() {
    need FXT
    run env STARPU_FXT_TRACE=1 unchanged chains 50
    imported "$(fxt_file)"
    holds '.complete'
    head -c $(($(stat -c %s "$(fxt_file)") - 10000)) "$(fxt_file)" >prof_file_cut
    imported prof_file_cut
    holds '.complete == false and any(.notes[]; test("prof_file_cut.*cut short"))'
}

# A kernel may touch one byte of a large buffer.
test_the_size_of_buffers_gives_no_rate() {
    run starprof import "$SOURCE/testing/fixtures/tasks.rec" -o profile
    local format
    for format in text csv html; do
        run starprof report profile --format $format -o -
        has out factor
        lacks out '"GB/s"|GB/s$|GB/s  |[",]gbytes_per_s'
    done
}
