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
