# shellcheck shell=bash
# starprof as its users get it: from an archive, from a clone, and inside another CMake project.

examples=$SOURCE/testing/examples
[[ -z $SANITIZE ]] || skip "a consumer would need the sanitizers too"
unset LD_LIBRARY_PATH PKG_CONFIG_PATH

use_prefix() {
    export PKG_CONFIG_PATH=$1/lib/pkgconfig PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1
}

unpack_archive() {
    need cpack
    run cpack --config "$BUILD/CPackConfig.cmake" -B archive
    mkdir moved
    tar -xf archive/starprof-*.tar.gz -C moved --strip-components=1
    rm -r archive
    use_prefix "$PWD/moved"
}

# link_with MODULE COMPILER ARGUMENT...
link_with() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs "$1")
    run "$2" -Wl,--as-needed "${@:3}" "${flags[@]}"
}

# The solver is examples/solver.c. PREFIX is where its libstarprof must come from.
is_measured() {
    ldd "$1" >libraries
    has libraries "libstarprof.so.0 => $2/"
    run env STARPU_PROFILING=1 "$1"
    has err '^ *newton +160 '
    run "$1"
    lacks err .
}

# A project that names StarPU first, and reaches it only through a library of its own.
write_project() {
    mkdir project
    echo 'int solve(void); int main(void) { return solve(); }' >project/main.c
    cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(consumer C)
$1
add_link_options(-Wl,--as-needed)
add_executable(direct "$examples/solver.c")
target_link_libraries(direct PRIVATE starprof::starpu starprof::starprof)
add_library(solve SHARED "$examples/solver.c")
target_compile_definitions(solve PRIVATE main=solve)
target_link_libraries(solve PRIVATE starprof::starpu)
add_executable(indirect main.c)
target_link_libraries(indirect PRIVATE solve starprof::starprof)
END
}

# build_project PREFIX [CMAKE_ARGUMENT...]
build_project() {
    run cmake -S project -B project/build "${@:2}"
    run cmake --build project/build --parallel 2 --target direct indirect
    is_measured project/build/direct "$1"
    is_measured project/build/indirect "$1"
}

test_archive_has_versioned_libraries_that_export_only_the_api() {
    unpack_archive
    local library version
    version=$(pkg-config --modversion starprof)
    for library in moved/lib/libstarprof*.so; do
        equal "$(basename "$(realpath "$library")")" "${library##*/}.$version"
        readelf -d "$library" >dynamic
        has dynamic "SONAME.*\[${library##*/}\.0\]"
        lacks dynamic "PATH.*(\[:|::|:\])"
        nm -D --defined-only "$library" |
            { grep -Ev ' (starprof_|[_f]?starpu_|hwloc_topology_init$|fut_|P?MPI_|RUNTIME_|__starprof_MOD_)' || true; } >extra
        equal "$(<extra)" "" "what $library also exports"
    done
    readelf -d moved/lib/libstarprof.so moved/bin/starprof >dynamic
    lacks dynamic 'NEEDED.*(starpu|mpi|likwid|caliper|gfortran)'

    readelf -d moved/bin/* moved/lib/*.so >dynamic
    equal "$(grep -rlIF -e "$SOURCE/" -e "$BUILD/" moved dynamic || true)" "" "files that name the checkout"
    has moved/share/man/man1/starprof.1 '^\.TH '
    has moved/share/doc/starprof/LICENSE 'Redistribution'
}

test_archive_serves_pkg_config() {
    unpack_archive
    link_with starprof "$CC" "$examples/solver.c" -o direct
    is_measured ./direct "$PWD/moved"

    write_project ""
    link_with starprof-starpu "$CC" -shared -fPIC -Dmain=solve "$examples/solver.c" -o libsolve.so
    link_with starprof "$CC" project/main.c -L. -lsolve "-Wl,-rpath,$PWD" -o indirect
    is_measured ./indirect "$PWD/moved"

    link_with starprof-starpu "$CC" "$examples/solver.c" -o unlinked
    equal "$(command -v starprof)" "$PWD/moved/bin/starprof"
    run starprof run -o profile -- ./unlinked
    has err '^ *newton +160 '
}

# The tutorial's commands as they stand. Their output must have the parts that it shows; the times and the findings
# depend on the machine's load.
test_archive_serves_the_tutorial() {
    unpack_archive
    local tutorial=$SOURCE/docs/tutorial.md heading
    ln -s "$SOURCE/testing" testing
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$tutorial" >commands.sh
    run bash -e commands.sh
    awk '/^```/ { inside = !open && $0 == "```"; open = !open; next } inside && /^[A-Z]/' "$tutorial" | sort -u >headings
    has headings '^Diagnosis$'
    while read -r heading; do
        grep -qxF "$heading" out err || fail "the tutorial shows '$heading', which its commands do not print"
    done <headings

    equal "$(grep '^residual' out | uniq -c | xargs)" "3 residual 17.258240 after 100 steps"
    has_times 3 err '^  Wall time .*; 51200 tasks kept 2 workers busy'
    has heat.html '</html>'
    has out '^  +1 .* original +ROWS=2$'
    grep -q 'goes on without samples' err || has err ' residual_norm +[0-9.]+% +heat\.c:[0-9]+$'
}

test_archive_serves_cmake() {
    unpack_archive
    write_project 'find_package(starprof 0.1 REQUIRED)'
    build_project "$PWD/moved"

    sed -i 's/0.1 REQUIRED/REQUIRED COMPONENTS cuda/' project/CMakeLists.txt
    exits 1 cmake project/build
    has err "no component 'cuda'"
}

# CMake takes a .pc file's flags apart, and drops its -L.
test_archive_serves_pkg_config_through_cmake() {
    unpack_archive
    write_project 'find_package(PkgConfig REQUIRED)
        pkg_check_modules(PROFILER REQUIRED IMPORTED_TARGET GLOBAL starprof)
        pkg_check_modules(RUNTIME REQUIRED IMPORTED_TARGET GLOBAL starprof-starpu)
        add_library(starprof::starprof ALIAS PkgConfig::PROFILER)
        add_library(starprof::starpu ALIAS PkgConfig::RUNTIME)'
    build_project "$PWD/moved"
}

# Each links a call of its own library, and measures the solver beside it.
test_archive_serves_the_other_libraries() {
    unpack_archive
    local part function parts=()
    write_project 'find_package(starprof REQUIRED)'
    for part in chameleon kernels mpi; do
        [[ -e $BUILD/lib/libstarprof_$part.so ]] || continue
        parts+=("$part")
        function=$(nm -D --defined-only "moved/lib/libstarprof_$part.so" |
            awk '$3 ~ /^(starprof|RUNTIME)_/ && !found++ { print $3 }')
        printf '#include <starprof/%s.h>\nvoid (*kept)(void) = (void (*)(void))%s;\n' $part "$function" >$part.c
        link_with starprof-$part "$CC" $part.c "$examples/solver.c" -o $part
        is_measured ./$part "$PWD/moved"
        echo "add_executable($part ../$part.c \"$examples/solver.c\")
            target_link_libraries($part PRIVATE starprof::$part)" >>project/CMakeLists.txt
    done
    ((${#parts[@]})) || skip "this build has only libstarprof"
    run cmake -S project -B project/build
    run cmake --build project/build --target "${parts[@]}"
    for part in "${parts[@]}"; do
        is_measured "project/build/$part" "$PWD/moved"
    done
}

test_archive_serves_fortran() {
    need fortran_calls
    unpack_archive
    local compiler calls=$SOURCE/testing/integration/languages/fortran_calls.f90 program
    compiler=$(sed -n 's/^CMAKE_Fortran_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
    link_with starprof-fortran "$compiler" "$calls" -o by_pkg_config

    mkdir project
    cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(consumer Fortran)
find_package(starprof REQUIRED COMPONENTS fortran)
add_executable(by_cmake "$calls")
target_link_libraries(by_cmake PRIVATE starprof::fortran)
END
    run env FC="$compiler" cmake -S project -B project/build
    run cmake --build project/build
    for program in ./by_pkg_config project/build/by_cmake; do
        run env STARPU_PROFILING=1 $program
        has err 'two words'
    done
}

need_repository() {
    need git
    [[ $(git -C "$SOURCE" rev-parse --show-toplevel 2>/dev/null) -ef $SOURCE ]] || skip "this is no git checkout"
    export PKG_CONFIG_PATH=$LIBDIR_OF_STARPU/pkgconfig
}

test_clone_built_with_mpicc_outlives_its_checkout() {
    need_repository
    need mpicc
    run git clone "file://$SOURCE" "a checkout"
    run env CC=mpicc cmake -S "a checkout" -B build -DCMAKE_INSTALL_PREFIX="$PWD/prefix" -DCMAKE_BUILD_TYPE=None \
        -DSTARPROF_BUILD_TESTS=OFF -DSTARPROF_WITH_KERNELS=OFF -DSTARPROF_WITH_FORTRAN=OFF -DSTARPROF_WITH_PERF=OFF \
        -DSTARPROF_PG=ON
    has out 'Compiler +/.*mpicc '
    has out "StarPU +$SERIES"
    has out 'perf +no: STARPROF_WITH_PERF is off'
    ((!HAVE_MPI)) || has out 'MPI .*with StarPU-MPI'
    run cmake --build build --parallel 2
    run cmake --install build
    rm -rf "a checkout" build

    use_prefix "$PWD/prefix"
    link_with starprof "$CC" "$examples/solver.c" -o direct
    is_measured ./direct "$PWD/prefix"
    [[ -s gmon.out ]] || fail "STARPROF_PG did not reach the solver"
    run env STARPROF_BRIDGES=perf ./direct
    has_times 1 err 'no perf bridge.*-DSTARPROF_WITH_PERF=ON'
    write_project 'find_package(starprof REQUIRED)'
    build_project "$PWD/prefix"
}

# pkg-config is shown only the two libraries that the command needs.
test_clone_without_starpu_gives_the_command_alone() {
    [[ -z $SANITIZE ]] || skip "the clone would have no sanitizer"
    mkdir modules
    cp "$(pkg-config --variable=pcfiledir jansson)/jansson.pc" "$(pkg-config --variable=pcfiledir libzstd)/libzstd.pc" modules
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/modules run cmake -S "$SOURCE" -B build -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_INSTALL_PREFIX="$PWD/prefix" -DSTARPROF_WERROR=ON
    has out 'StarPU +not found, so only the command is built'
    run cmake --build build --parallel 2
    run cmake --install build
    equal "$(cd prefix && echo *)" 'bin share'
    export PATH=$PWD/prefix/bin:$PATH
    run ldd prefix/bin/starprof
    lacks out 'starpu|hwloc|mpi|blas'

    run starprof import "$SOURCE/testing/fixtures/tasks.rec" -o profile
    local command
    for command in 'report profile' 'export profile --to csv' 'diff profile profile' 'predict profile --speedup update=2'; do
        # shellcheck disable=SC2086 # words
        run starprof $command
        has out update
    done
    for command in 'run -- touch ran' 'sweep --set A=1,2 -- touch ran' 'tune -- touch ran'; do
        # shellcheck disable=SC2086
        exits 2 starprof $command
        has err 'built without StarPU.*build.sh install'
    done
    [[ ! -e ran && ! -e starprof-profiles ]] || fail "something ran"
    run starprof info
    has out '^StarPU +none: .*build.sh install'
}

test_fetched_into_a_project_built_with_clang() {
    need_repository
    need clang
    write_project "include(FetchContent)
        FetchContent_Declare(starprof GIT_REPOSITORY \"file://$SOURCE\" GIT_TAG $(git -C "$SOURCE" rev-parse HEAD))
        FetchContent_MakeAvailable(starprof)"
    CC=clang build_project "$PWD/project/build" -DCMAKE_BUILD_TYPE=None
    has project/build/CMakeCache.txt '^STARPROF_BUILD_TESTS:BOOL=OFF'
}
