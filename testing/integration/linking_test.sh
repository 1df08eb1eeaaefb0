# shellcheck shell=bash
# Ways to get starprof into a program, and the variables that switch it on.

programs=$BUILD/testing/integration/programs

test_switched_off_it_is_silent() {
    run plain_solver few
    [[ ! -s out && ! -s err ]]
    run env STARPU_PROFILING=1 STARPROF_MODE=off STARPU_FXT_TRACE=1 STARPROF_OUTPUT=stored plain_solver few
    [[ ! -s out && ! -s err && ! -e stored ]]
    run env STARPU_PROFILING=0 STARPROF_REPORT=nonsense marked_solver reports
    [[ ! -s err && -e first && ! -s first ]]
    run misordered_solver few
    [[ ! -s err ]]
}

test_a_solver_behind_another_library_is_measured() {
    profile indirect_solver few
    holds 'kernel("work").count == 10'
}

test_a_solver_opened_with_dlopen_is_measured() {
    [[ -z $SANITIZE ]] || skip "a sanitizer's library must be loaded first"
    profile LD_PRELOAD="$BUILD/lib/libstarprof.so" plugin_host "$programs/libsolver_library.so" few
    holds 'kernel("work").count == 10'
}

test_the_wrong_link_order_is_named_with_its_cure() {
    run env STARPU_PROFILING=1 misordered_solver few
    has err 'comes before libstarprof in the link order. Put -lstarprof first'
    has_times 1 err .
}

# build_solver FLAGS...
build_solver() {
    # shellcheck disable=SC2046 # flags
    "$CC" -D_GNU_SOURCE "$SOURCE"/testing/integration/core/{plain_solver,support}.c -o solver \
        $(PKG_CONFIG_PATH='' pkg-config --cflags starpu-1.3) "$@" -lm
}

test_a_static_starpu_is_named_with_its_cure() {
    local archive
    archive=$(PKG_CONFIG_PATH='' pkg-config --variable=libdir starpu-1.3)/libstarpu-1.3.a || true
    [[ -f $archive && -z $SANITIZE ]] || skip "there is no static StarPU"
    build_solver -Wl,--no-as-needed -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lstarprof "$archive" \
        -lhwloc -lOpenCL -l:libglpk.so.40 -lblas -lpthread
    run env STARPU_PROFILING=1 ./solver few
    has err 'StarPU is linked statically into .*Link the shared StarPU'
    has_times 1 err .
}

test_another_starpu_is_named_with_its_cure() {
    [[ $SERIES != 1.3 && $(PKG_CONFIG_PATH='' pkg-config --modversion starpu-1.3) == 1.3.* && -z $SANITIZE ]] ||
        skip "there is no other StarPU"
    build_solver -lstarpu-1.3
    run env STARPU_PROFILING=1 STARPU_HOME="$PWD" LD_PRELOAD="$BUILD/lib/libstarprof.so" ./solver callbacks
    has err 'runs on StarPU 1\.3\..*built for another .*starprof adapt /.*libstarpu-1.3'
    has_times 1 err .
}

test_variables_forgive_case_spaces_and_commas() {
    run env STARPROF_MODE=' Stats ' STARPROF_REPORT='KERNELS , ' plain_solver few
    has err '^Kernels'
    lacks err '^Workers|^starprof:'
    run env STARPU_PROFILING=1 STARPROF_REPORT=none plain_solver few
    [[ ! -s err ]]
}

test_an_unknown_value_warns_once_and_lists_the_valid_ones() {
    run env STARPU_PROFILING=1 STARPROF_MODE=fast STARPROF_REPORT=workers,kernls plain_solver twice
    has_times 1 err 'STARPROF_MODE: "fast" .* off, stats, trace$'
    has_times 1 err 'STARPROF_REPORT: "kernls" .* workers, kernels'
    has err '^Workers'
}

test_a_program_may_set_the_variables_itself() {
    run marked_solver switches_itself_on
    has err '^  inside +3 '
}

test_the_libraries_export_the_listed_symbols() {
    need nm
    local library name
    for library in "$BUILD"/lib/libstarprof*.so; do
        name=$(basename "$library" .so)
        nm -D --defined-only "$library" | awk '$3 !~ /^([_f]?starpu_|P?MPI_|hwloc_|fut_)/ { print $3 }' | LC_ALL=C sort >found
        awk -v name="$name" '$1 == name { print $2 }' "$SOURCE/testing/integration/exported_symbols.txt" >listed
        diff listed found
    done
}
