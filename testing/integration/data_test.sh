# shellcheck shell=bash
# Which data a task used: in findings, tables and exports, from traces and from imports.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

# tasks_of FOLDER SQL: queries the table t of its tasks, into report.json.
tasks_of() {
    run starprof export "$1" --to csv -o tasks.csv
    query tasks.csv "$2"
}

test_a_slow_task_is_named_with_its_tile_and_tag() {
    traced report named_data tiles
    holds '[.analysis | .outliers[], .warm_ups[] | select(.tag == 7726 and .time_s > 0.39) | [.data, .buffers]]
           == [[[{name: "Sigma(4,2)", mode: "W"}], 1]]'
    run starprof report report --format csv --table outliers
    has out '"Sigma\(4,2\) \[W\], tag 7726"$'
    local format
    for format in paje dot; do
        run starprof export report --to $format -o exported
        has_times 2 exported 'Sigma\(4,2\) \[W\], tag 7726'
    done
    run starprof export report --to perfetto -o trace.json
    holds '[.traceEvents[] | select(.cat == "task").args] | length == 72 and
           all(.data == [{name: "Sigma(\((.tag - 7700) / 6 | floor),\((.tag - 7700) % 6))", mode: "W"}])' trace.json
}

test_each_buffer_has_its_mode() {
    traced report named_data modes
    tasks_of report 'select kernel, data, modes, tag from t order by 1'
    holds 'map([.[]]) == [["add", "out, \"all\"", "commute", ""], ["early", "named late", "W", ""],
           ["fill", "in; out, \"all\"", "W W", ""],
           ["mix", "in; out, \"all\"; work; loose", "R RW scratch W", "18446744073709551615"]]'
    run starprof export report --to perfetto -o trace.json
    holds '[.traceEvents[] | select(.name == "mix").args.tag] == ["18446744073709551615"]' trace.json
}

test_an_address_that_is_used_again_is_other_data() {
    traced report named_data temporaries
    tasks_of report 'select data, tag + 0 as tag from t'
    holds 'length == 300 and all(.data == "\(if .tag % 3 == 0 then "U" else "T" end)(\(.tag))")'
}

test_an_import_has_the_data_that_the_trace_has() {
    need FXT
    run env STARPU_FXT_TRACE=1 named_data temporaries
    run starprof import "$(fxt_file)" -o imported
    tasks_of imported 'select data, modes, tag + 0 as tag from t'
    holds 'length == 300 and all(.modes == "W" and .data == "\(if .tag % 3 == 0 then "U" else "T" end)(\(.tag))")'
}

# repeats_are '[MESSAGES, REPEATED]' [ARGUMENT]
repeats_are() {
    rm -rf profile
    run ranks 2 starprof run --trace -o profile -- resent_block "${@:2}"
    starprof report profile --format json >report.json
    holds '.analysis.repeated_messages | [.messages, .repeated] == '"$1"' and .repeated_bytes == 8000 * .repeated'
}

test_messages_that_repeat_unchanged_data_are_counted() {
    need MPI
    export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
    repeats_are '[6, 0]'
    repeats_are '[12, 6]' flush
    STARPU_MPI_CACHE=0 repeats_are '[120, 114]'
    holds '.analysis.repeated_messages.most_repeated == {rank: 0, name: "block", repeated: 114}'
    run starprof report profile --sections diagnosis,transfers
    has out '^ *120 +114 +912 kB +block +0$'
}

# What the finding rests on. The times of a real run would not always let it through.
test_a_reused_buffer_chains_the_tasks_that_overwrite_it() {
    traced report named_data reuse
    holds '.analysis.longest_chain == 40'
    tasks_of report 'select kernel, data, modes, count(*) from t group by 1, 2, 3'
    holds 'map([.[]]) == [["fill", "workspace", "W", 20], ["use", "workspace; result", "R W", 20]]'
    traced separate named_data reuse 1
    holds '.analysis.longest_chain == 2' separate.json
}

# 100 pairs of tasks of 3 ms take turns on two workers: 600 ms, where 300 would do.
test_a_chain_that_comes_from_a_reused_buffer_names_it() {
    local i modes=(W R) kernels=(fill use)
    for ((i = 0; i < 200; i++)); do
        printf 'Handles: abc0\nModes: %s\n' "${modes[i % 2]}"
        rec_task $((i + 1)) "${kernels[i % 2]}" $((i % 2)) $((3 * i)) $((3 * i + 3)) "$i" | sed '/^DependsOn: 0$/d'
    done >tasks.rec
    printf 'Handle: abc0\nName: workspace\n\n' >data.rec
    run starprof import . -o imported
    starprof report imported --format json >report.json
    holds '.analysis.findings[0] | (.text | test("^Reusing workspace makes a chain: 100 tasks overwrite it"))
           and (.cost_s | near(0.3; 0.02))'
}

# origin_of WORD: "(named_data.c:N)", for the line whose comment has that word.
origin_of() {
    echo "(named_data.c:$(grep -n -F "/* origin of $1 */" "$SOURCE/testing/integration/data/named_data.c" | cut -d : -f 1))"
}

test_data_with_no_name_is_known_by_where_it_was_made() {
    starprof info >build
    ! grep -q '^Sampling  no' build || skip "$(grep ^Sampling build)"
    export ASAN_OPTIONS=detect_leaks=0 # StarPU 1.3 leaks for each part
    traced report named_data origins
    tasks_of report 'select kernel, data from t order by 1'
    holds "map({(.kernel): .data}) | add == {
        plain: \"data 1 from origins $(origin_of plain)\",
        wrapped: \"data 2 from new_data $(origin_of wrapper), from origins $(origin_of wrapped)\",
        other: \"data 3 from new_data $(origin_of wrapper), from origins $(origin_of other)\",
        tile: \"(3,4) from origins $(origin_of tile)\",
        part: \"(7) from origins $(origin_of part)\",
        planned: \"x[1]\"}"
}

# tasks_are_fed FOLDER: 24 blocks do not fit in 10 MiB, so in each sweep 14 or more come from the disk.
tasks_are_fed() {
    run starprof export "$1" --to perfetto -o trace.json
    # shellcheck disable=SC2016 # jq's variables
    holds '([.traceEvents[] | select(.cat == "task") | {(.args.task | tostring): .}] | add) as $tasks
           | [.traceEvents[] | select(.cat == "transfer" and (.args | has("task")))
              | [., $tasks[.args.task | tostring]] | select(.[1] != null)]
           | length >= 14 and (map(.[0].args.task) | unique | length) == length
             and all(.[0].args.destination == 0 and .[0].args.data == .[1].args.data[0].name)' trace.json
}

test_a_transfer_names_the_task_that_it_fed() {
    mkdir disk
    export STARPU_NCPU=1 STARPU_LIMIT_CPU_MEM=10
    export STARPU_DISK_SWAP=$PWD/disk STARPU_DISK_SWAP_BACKEND=unistd STARPU_DISK_SWAP_SIZE=100
    traced report data_solver spill
    tasks_are_fed report
    [[ $HAVE_FXT == 1 ]] || return 0
    run env STARPU_FXT_TRACE=1 data_solver spill
    run starprof import "$(fxt_file)" -o imported
    tasks_are_fed imported
}
