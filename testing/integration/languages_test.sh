# shellcheck shell=bash
# The examples in C, C++ and Fortran.

test_c_with_no_call() {
    profile example_solver
    has out '^sqrt\(2\) = 1.414214$'
    holds 'kernel("newton") | .count == 8 * 20 and .flops == 8 * 20 * 3 * 50000'
}

test_c_with_marks() {
    profile example_marked_solver
    has out '^x = 1023$'
    holds 'kernel("affine").count == 20'
    holds '[.iterations[] | [.path[0], .tasks]] == [range(10) | [., 2]]'
    holds 'region(["solve", "grow"]), region(["solve", "feed"]) | .calls == 10 and .tasks == 10'
    holds 'region(["solve"]) | .work == 1e6 and .unit == "cells"'
}

test_cxx_guards_survive_an_exception() {
    need example_scopes
    profile example_scopes
    has out '^count = 4$'
    lacks err '^starprof: .*region'
    holds '[.regions[] | [.path[-1], (.path | length), .calls, .tasks]] ==
        [["solve", 1, 1, 4], ["step", 2, 5, 4], ["check", 3, 5, 0]]'
    holds '[.iterations[].path[0]] == [0, 1, 3, 4]'
    holds 'region(["solve"]) | .work == 4 and .unit == "steps"'
}

test_c_disabled_needs_no_library_under_any_standard() {
    cat >disabled.c <<'END'
#include <starprof.h>
int main(void)
{
    int evaluated = 0, handle = starprof_handle("step");
    double start = starprof_time();
    starprof_start();
    starprof_iteration_push(evaluated++);
    starprof_begin_handle(handle);
    starprof_end_work_handle(handle, evaluated++, "cells");
    starprof_phase(NULL);
    while (starprof_time() < start + 1e-3)
        continue;
    return evaluated + starprof_enabled() + starprof_report(stdout);
}
END
    local standard flags=(-Wall -Wextra -pedantic -Werror -I "$SOURCE/include")
    for standard in c99 c11 gnu11; do
        run "$CC" -std=$standard "${flags[@]}" -DSTARPROF_DISABLE disabled.c -o disabled
        run ./disabled
        run "$CC" -std=$standard "${flags[@]}" -c disabled.c
    done
}

test_cxx_disabled_needs_no_library() {
    need c++
    cat >disabled.cpp <<'END'
#include <starprof/starprof.hpp>
static int evaluated;
const char *name() { evaluated++; return "name"; }
int main()
{
    starprof::window measured;
    starprof::iteration step(1);
    starprof::region by_name(std::string("a")), by_handle(starprof_handle("b"));
    by_name.add_work(1, "rows");
    STARPROF_SCOPE(name());
    STARPROF_SCOPE(std::string(name()));
    return evaluated;
}
END
    local flags=(-Wall -Wextra -Wpedantic -Wshadow -Werror -I "$SOURCE/include")
    run c++ -std=c++11 "${flags[@]}" -DSTARPROF_DISABLE disabled.cpp -o disabled
    run ./disabled
    run c++ -std=c++17 "${flags[@]}" -c disabled.cpp
    nm -u disabled.o >symbols
    has symbols starprof_begin_handle
}

test_fortran_example() {
    need example_stages
    profile example_stages
    equal "$(head -n 1 out)" 'x = 1023'
    has out '^ *advance +10 '
    has out '^ *submitting '
    has out '^ *runtime '
    lacks err advance
    holds '[.iterations[] | [.path[0], .tasks]] == [range(1; 11) | [., 1]]'
    holds 'region(["solve", "submit"]) | .calls == 10 and .tasks == 10'
    holds 'region(["solve"]) | .work == 1e6 and .unit == "cells"'

    run example_stages
    equal "$(cat out err)" 'x = 1023' "the output with starprof off"
}

test_fortran_strings_and_statuses() {
    need fortran_calls
    profile fortran_calls
    equal "$(xargs <out)" 'enabled T push 0 pop 0 end -22 read-only -5 clock T'
    has err 'never begun'
    has err 'two words'
    has flushed.txt flushed
    holds '[.regions[] | [.path, .calls, .work, .unit]] == [[[" two words"], 1, 3.5, "rows"]]'
}

test_a_cpp_symbol_is_read_without_a_cpp_library() {
    [[ -e $BUILD/lib/starprof/demangler.so ]] || skip "this build found no libsupc++.a"
    profile mangled_kernel
    holds '[.kernels[] | [.name, .count]] == [["solver::assemble", 3]]'
    LD_DEBUG=files profile example_solver
    lacks err 'demangler\.so'
}
