# shellcheck shell=bash disable=SC2016 # jq's variables
# Which function and line of the program submits, waits or computes, in code that keeps no frame pointers.

need_lines() {
    starprof info >build
    ! grep -q '^Sampling  no' build || skip "$(grep ^Sampling build)"
}

read_report() {
    starprof report profile --format json >report.json 2>report.err || fail "starprof report: $(<report.err)"
}

trace() {
    need_lines
    run starprof run --trace -o profile -- "$@"
    read_report
}

# line_of FILE COMMENT: "FILE:N", for the line that ends in that comment.
line_of() {
    echo "$1:$(grep -n -F "/* $2 */" "$SOURCE/testing/integration/sampling/$1" | cut -d : -f 1)"
}

# As holds; the filter may also call at(function; line), on a frame.
lines_hold() {
    holds 'def at($name; $line): .function == $name and (.source | endswith("/" + $line));'" $1"
}

test_a_wrapper_gives_way_to_its_callers() {
    trace release_solver wrapped
    local factor
    factor=$(line_of tile_library.c factor)
    lines_hold "kernel(\"factor\").submitted_at | length == 1 and (.[0] | .count == 6 and at(\"library_factor\"; \"$factor\")
                and (.callers[0] | at(\"solve_steps\"; \"$(line_of release_solver.c 'one factor')\")))"
    lines_hold "kernel(\"update\").submitted_at | length == 1 and
                (.[0] | .count == 4 and at(\"library_update\"; \"$(line_of tile_library.c update)\"))"
    lines_hold ".waits_at[] | select(.count == 6) | at(\"library_wait\"; \"$(line_of tile_library.c wait)\") and
                (.callers[0] | at(\"solve_steps\"; \"$(line_of release_solver.c 'each step')\"))"
    run starprof report profile --sections functions
    has out "^  factor +$factor +6 .* library_factor +solve_steps \(release_solver\.c:[0-9]+\)$"
    has out "^  $(line_of tile_library.c wait) +6 .* library_wait +solve_steps \("
    run starprof export profile --to csv
    has_times 6 out ",factor,.*/$factor(,|\$)"
}

test_an_acquisition_that_blocks_has_its_line() {
    trace release_solver acquiring
    lines_hold ".waits_at[] | select(at(\"acquiring\"; \"$(line_of release_solver.c acquire)\")) | .count == 6"
}

test_each_of_many_stacks_is_told_from_the_others() {
    trace release_solver recursive
    local updates leaves
    read -r updates leaves <out
    lines_hold "kernel(\"leaf\").submitted_at | length == 1 and (.[0] | .count == $leaves and .function == \"submit_leaf\"
                and (.callers[0] | at(\"descend\"; \"$(line_of release_solver.c heads)\")))"
    lines_hold "kernel(\"update\").submitted_at | length == 1 and
                (.[0] | .count == $updates and at(\"insert\"; \"$(line_of tile_library.c wrapper)\"))"
}

test_lines_outlast_the_program_and_never_come_from_another_build() {
    cp "$(command -v release_solver)" solver
    trace ./solver acquiring
    cp "$(command -v sampled_solver)" solver
    read_report
    holds 'any(.waits_at[]; .function == "acquiring")'

    local content
    for content in '' '[1]' '{"a": 2'; do
        echo "$content" >profile/run-1/lines.json
        read_report
        holds '.complete and (.waits_at | length > 0 and all(.function == null and (.source | test("^solver\\+0x[0-9a-f]+$"))))'
    done
}

test_a_program_with_no_debugging_data_has_what_it_has() {
    need strip addr2line
    strip --strip-debug -o solver "$(command -v release_solver)"
    trace ./solver acquiring
    holds 'any(.waits_at[]; .function == "acquiring" and (.source | startswith("solver+0x")))'

    # The addresses are those that other tools take.
    strip solver
    trace ./solver acquiring
    holds 'all(.waits_at[]; .function == null)'
    jq -r '.waits_at[].source | ltrimstr("solver+")' report.json | addr2line -e "$(command -v release_solver)" >lines
    has lines "/$(line_of release_solver.c acquire)( |\$)"
}

# The kernels of the tile library share one wrapper, and the library is no part of the probe.
test_each_tile_kernel_has_a_line_of_its_own() {
    need BLAS
    trace starprof-testing -o dpotrf -n 256 -b 64
    holds '[.kernels[] | select(.name | test("^d(potrf|trsm|syrk|gemm)$")).submitted_at[0].source] | unique | length == 4'
}

# Samples count time on a core, and so does the program, so busy neighbours change none of this.
test_time_in_memset_goes_to_the_function_that_calls_it() {
    need_samples
    STARPU_NCPU=1 run starprof run --sample -o profile -- release_solver clearing
    read_report
    local line
    line=$(line_of release_solver.c memset)
    lines_hold ".sampling.program[] | select(.period == \"before stage 1\").functions[0] |
                .name == \"clear_mesh\" and (.source | endswith(\"/$line\"))"
    lines_hold "kernel(\"clear\").functions[0] | (.name | IN(\"memset\", \"[libc.so.6]\")) and
                .caller == \"clear_mesh\" and (.source | endswith(\"/$line\"))"
    run starprof report profile --sections functions
    has out "from clear_mesh \($line\)\$"
    run starprof export profile --to folded
    has out '^before stage 1;\(program\);(.*;)?main;.*;set_up;clear_mesh;[^;]+ [0-9]+$'
    has out '^stage 1;clear;([^;]+;)?clearing_kernel;clear_mesh;[^;]+ [0-9]+$'
}
