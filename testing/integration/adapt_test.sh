# shellcheck shell=bash
# One install serves other StarPUs than its own.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

need_plain_build
need ldd flock
adapted=$STARPROF_CACHE/adapted
real_compiler=$CC

# To starprof, a copy with a new time is another StarPU. The programs then run on it.
copy_starpu() {
    mkdir -p 'other starpu'/{lib,include/starpu}
    cp -P "$LIBDIR_OF_STARPU"/libstarpu{,mpi}-"$SERIES".so* 'other starpu/lib' 2>/dev/null || ((!HAVE_MPI))
    cp -rL "$PREFIX_OF_STARPU/include/starpu/$SERIES" 'other starpu/include/starpu'
    export LD_LIBRARY_PATH="$PWD/other starpu/lib"
    ldd "$(command -v unchanged)" >libraries
    grep -q 'other starpu/lib/libstarpu' libraries || skip "this linker's search paths come before LD_LIBRARY_PATH"
}

# Does not optimise, which is quicker. Notes each library that it links, and runs the file before_linking first.
watch_compiler() {
    touch linked before_linking
    cat >compiler <<END
#!/bin/bash
[[ \$1 != -shared ]] || { source "$PWD/before_linking"; basename "\$3" >>"$PWD/linked"; }
exec "$real_compiler" "\$@" -O0
END
    chmod +x compiler
    export CC=$PWD/compiler
}

# is_measured COMMAND...: it runs `unchanged chains 3`, or the like.
is_measured() {
    run starprof run --trace -o p -- "$@"
    equal "$(<out)" 'counted 6'
    mv err said
    opened p
    holds '.complete and kernel("increment").count == 6 and .analysis.longest_chain == 3'
}

# loads FOLDER: `unchanged` would get its libstarprof from there.
loads() {
    run starprof run -- bash -c 'printenv LD_PRELOAD' unchanged
    has out "^$1/([0-9a-f]{16}/)?libstarprof\.so[.0-9]*$"
}

test_the_own_starpu_needs_no_compiler_and_no_cache() {
    export CC=absent
    is_measured unchanged chains 3
    lacks said 'adapt|compil'
    run starprof adapt unchanged
    has err 'is the StarPU that this install was built for'
    run starprof adapt --starpu "$PREFIX_OF_STARPU"
    PKG_CONFIG_PATH=$LIBDIR_OF_STARPU/pkgconfig run starprof adapt
    [[ ! -e $adapted ]] || fail "the cache was written"
}

test_bad_input_is_refused_with_its_cure() {
    printf '#!/bin/sh\ntouch ran\n' >script
    chmod +x script
    refused 'script is no program or library.*name the program that it starts' adapt ./script
    refused 'absent is no program' adapt absent
    refused 'ls is no program' adapt ls
    refused 'no shared libstarpu in the lib or lib64 of \.' adapt --starpu .
    refused 'not both' adapt --starpu . unchanged
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD refused 'pkg-config finds no StarPU' adapt
    [[ ! -e ran && ! -e $adapted ]] || fail "something ran, or was written"
}

# The StarPUs whose prefixes OTHER_STARPUS lists, a line each, or else the packaged one. Each gets programs built for
# it alone.
test_an_install_serves_every_other_starpu() {
    run cmake --install "$BUILD" --prefix "$PWD/prefix"
    export PATH=$PWD/prefix/bin:$PATH
    local prefix branch release served=0 flags kind prefixes
    mapfile -t prefixes <<<"${OTHER_STARPUS:-/usr}"
    for prefix in "${prefixes[@]}"; do
        export PKG_CONFIG_PATH=$prefix/lib/pkgconfig STARPU_HOME=$PWD/home-$served
        branch=1.4
        pkg-config --exists starpu-$branch || branch=1.3
        [[ $prefix != "$PREFIX_OF_STARPU" ]] || continue
        release=$(pkg-config --modversion starpu-$branch) || continue
        echo "StarPU $release in $prefix"
        mkdir "$STARPU_HOME"
        read -ra flags < <(pkg-config --cflags --libs starpu-$branch)
        run "$CC" -D_GNU_SOURCE -DSTARPROF_DISABLE "-I$SOURCE/include" "$SOURCE/testing/integration/store/solver.c" \
            "${flags[@]}" "-Wl,-rpath,$prefix/lib" -o solver
        PKG_CONFIG_PATH='' is_measured ./solver chains 3
        holds ".processes[0].starpu_version == \"$release\""
        has_times 1 said "^starprof: compiling for StarPU $release in .*$adapted/"
        served=$((served + 1))

        [[ $(pkg-config --variable=prefix starpumpi-$branch 2>/dev/null) -ef $prefix ]] || continue
        kind=mpich
        ! grep -qa ompi_mpi_comm_world "$(pkg-config --variable=libdir starpu-$branch)/libstarpumpi-$branch.so" || kind=openmpi
        command -v mpicc.$kind >/dev/null || continue
        read -ra flags < <(pkg-config --cflags --libs starpumpi-$branch)
        run mpicc.$kind "$SOURCE/testing/integration/store/ring.c" "${flags[@]}" "-Wl,-rpath,$prefix/lib" -o ring
        PKG_CONFIG_PATH='' MPI_KIND=$kind MPIRUN=mpirun.$kind run ranks 2 starprof run --trace -o p -- ./ring
        opened p
        holds '.complete and .ranks == 2 and kernel("pass").count == 4 and ([.traffic[].messages] | add) > 0'
    done
    [[ -z ${OTHER_STARPUS:-} ]] || equal "$served" "${#prefixes[@]}" "StarPUs served"
    ((served)) || skip "there is no other StarPU"
}

test_ranks_that_start_at_once_cause_one_build() {
    need MPI
    copy_starpu
    watch_compiler
    run ranks 3 starprof run -o p -- unchanged_ring
    has_times 1 err '^starprof: compiling'
    equal "$(xargs <linked)" 'libstarprof.so.0 libstarprof_mpi.so.0'
    opened p
    holds '.complete and .ranks == 3 and kernel("pass").count == 6 and ([.traffic[].messages] | add) > 0'

    # Neither a serial program nor a second job needs another.
    export CC=absent
    is_measured unchanged chains 3
    loads "$adapted"
    run ranks 2 starprof run -o p -- unchanged_ring
    lacks err 'compil|reports alone'
}

test_an_interrupted_or_stale_build_is_never_loaded() {
    copy_starpu
    watch_compiler
    # shellcheck disable=SC2016 # the compiler expands these
    echo 'echo cut short >"$3"; kill -KILL $PPID; exit' >before_linking
    TMPDIR=$PWD refused 'Compiling was interrupted' adapt unchanged
    CC=absent loads "$BUILD/lib"

    : >before_linking
    is_measured unchanged chains 3
    has_times 1 said '^starprof: compiling'
    CC=absent loads "$adapted"
    mkdir -p home/.cache
    cp -a "$STARPROF_CACHE" home/.cache/starprof
    STARPROF_CACHE='' XDG_CACHE_HOME='' HOME=$PWD/home CC=absent loads "$PWD/home/.cache/starprof/adapted"
    touch -d '1 hour ago' 'other starpu'/lib/libstarpu-*
    CC=absent loads "$BUILD/lib"
}

test_a_script_takes_the_starpu_that_was_last_adapted_to() {
    copy_starpu
    watch_compiler
    printf '#!/bin/bash\nprintenv LD_PRELOAD >preloaded\nLD_LIBRARY_PATH=%q exec unchanged chains 3\n' "$LD_LIBRARY_PATH" >script
    chmod +x script
    run starprof adapt "$BUILD/testing/integration/programs/libsolver_library.so"
    has err 'serves .*other starpu/lib/libstarpu'
    unset LD_LIBRARY_PATH
    is_measured ./script
    has preloaded "^$adapted/[^:]*$"
    has_times 1 said 'script shows no StarPU, so it is taken to use .*other starpu'

    # A program that shows its StarPU gets that one's build, also under an outer starprof.
    loads "$BUILD/lib"
    echo "starprof run -- bash -c 'printenv LD_PRELOAD' unchanged" >inner
    run starprof run -- bash inner
    has out "^$BUILD/lib/[^:]*$"
    run starprof adapt unchanged
    is_measured ./script
    has preloaded "^$BUILD/lib/"
}

test_a_site_adapts_for_all_its_users_until_starprof_changes() {
    run cmake --install "$BUILD" --prefix "$PWD/prefix"
    copy_starpu
    watch_compiler
    (umask 077 && run prefix/bin/starprof adapt --site --starpu 'other starpu')
    [[ ! -e $adapted ]] || fail "the user's cache was written"
    equal "$(find prefix/lib/starprof/adapted ! -perm -o=r)" "" "what other users cannot read"
    export CC=absent PATH=$PWD/prefix/bin:$PATH
    is_measured unchanged chains 3
    loads "$PWD/prefix/lib/starprof/adapted"
    echo another >prefix/lib/starprof/kit/identity
    loads "$PWD/prefix/lib"
}

# cannot_be_measured CAUSE CURE: on a StarPU that gives a version which the install does not serve.
cannot_be_measured() {
    # shellcheck disable=SC2016 # the inner shell expands these
    VERSION=2.0.0 exits 5 starprof run -o p -- bash -c 'LD_PRELOAD+=:$0 exec "$@"' \
        "$BUILD/testing/integration/programs/libother_version.so" unchanged chains 3 exit 5
    equal "$(<out)" 'counted 6'
    grep '^starprof: ' err | grep -Ev '^starprof: (compiling|the profile is stored)' >said
    has_times 1 said .
    has said "tasks cannot be measured: the program runs on StarPU 2\.0\.0.*$1.*\. $2"
    has err 'tasks could not be measured'
    lacks err 'measuring window'
    opened p
    holds "[.notes[] | select(test(\"^Tasks were not measured: .*StarPU 2.0.0.*$1\"))] | length == 1"
    refused "$1.*\. $2" adapt unchanged
}

test_without_the_means_the_program_runs_and_one_message_has_the_cure() {
    copy_starpu
    CC=absent cannot_be_measured 'no C compiler named absent' 'Load one, or run .starprof adapt .*other starpu'
    CC=false cannot_be_measured 'false fails to adapt starprof' "See $adapted/.*/log"
    touch file
    STARPROF_CACHE=$PWD/file cannot_be_measured 'No library can be kept in' '.*set STARPROF_CACHE'
    STARPROF_CACHE=$PWD/a:b cannot_be_measured 'no cache folder' 'Set STARPROF_CACHE'
    rm -r 'other starpu/include'
    cannot_be_measured 'headers of that StarPU are not in' 'Install its development package'

    # The install's own library fits this copy, so nothing is amiss.
    is_measured unchanged chains 3
    lacks said 'cannot|adapt'
}
