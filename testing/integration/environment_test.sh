# shellcheck shell=bash disable=SC2016 # jq's variables
# The libraries, variables, cores and memory of a process. The libraries are Debian's.

stored=profile/run-1/rank-0.json

# library VARIABLE FILE: sets the variable to that file's path among the system's libraries.
library() {
    local path
    path=/usr/lib/$(uname -m)-linux-gnu/$2
    [[ -e $path ]] || skip "$path is not installed"
    printf -v "$1" %s "$path"
}

# uses SCENARIO LIBRARIES [VARIABLE=VALUE...]
uses() {
    rm -rf profile
    profile LIBRARIES="$2" "${@:3}" library_user "$1"
}

# As holds, on the stored profile. The filter may call library(name).
stored_holds() {
    holds 'def library($name): (.libraries[] | select(.name == $name)) // error("no library \($name)");
           .ranks[0] | '"$1" $stored
}

need_two_cores() {
    need lscpu taskset jq
    [[ $(nproc) == $(getconf _NPROCESSORS_ONLN) ]] || skip "some processors are out of reach"
    cores=$(lscpu -p=socket,core | grep -v '^#' | sort -u | wc -l)
    ((cores > 1)) || skip "it takes two cores"
}

test_openblas_tells_its_core_type_and_threads() {
    local blas version
    library blas openblas-pthread/libblas.so.3
    [[ $(uname -m) == x86_64 && $(nproc) -gt 1 ]] || skip "it takes two x86-64 processors"
    version=$(realpath "${blas%/*}/libopenblas.so.0" | sed 's/.*-r\(.*\)\.so/\1/')
    uses late "$blas" OPENBLAS_CORETYPE=PRESCOTT OPENBLAS_NUM_THREADS=2
    holds ".processes[0].libraries | map(select(.name == \"OpenBLAS\")) ==
           [{name: \"OpenBLAS\", path: \"$(realpath "${blas%/*}/libopenblas.so.0")\", detail: \"$version, Prescott, 2 threads\"}]"
    stored_holds 'library("OpenBLAS") | .kind == "blas" and .vector_bits == 128 and .is_reference == false'
    ! grep -qw avx /proc/cpuinfo || stored_holds '.vector_bits >= 256'

    uses one_thread_for_tasks "$blas" OPENBLAS_NUM_THREADS=2
    stored_holds 'library("OpenBLAS").threads == 1'
}

test_the_reference_blas_is_named_only_when_it_is_certain() {
    local reference openblas blis
    library reference blas/libblas.so.3
    ln -s "$reference" alternative.so
    uses unloaded "$PWD/alternative.so"
    stored_holds "library(\"reference BLAS\") | .is_reference and .path == \"$(realpath "$reference")\""

    library openblas openblas-pthread/libopenblas.so.0
    uses early "$openblas $reference" OPENBLAS_NUM_THREADS=1
    stored_holds 'library("reference BLAS").is_reference == false'

    library blis blis-serial/libblas.so.3
    cp "$blis" libunknown.so
    uses early "$PWD/libunknown.so"
    stored_holds 'library("libunknown.so") | .kind == "blas" and .is_reference == false'
}

test_blis_is_asked_only_after_it_has_started() {
    local blis
    library blis blis-serial/libblis.so.4
    [[ $(uname -m) == x86_64 ]] || skip "BLIS numbers the core types of x86-64 first"
    uses early "$blis"
    stored_holds 'library("BLIS") | (.version | test("^[0-9]+\\.[0-9]")) and (.core_type | type == "string")'
    uses early "$blis" BLIS_ARCH_TYPE=3
    stored_holds 'library("BLIS").core_type == "haswell"'
    [[ -z $SANITIZE ]] || return 0
    uses tried "$BUILD/testing/integration/programs/libold_style_mpi.so" LD_PRELOAD="$blis"
    stored_holds 'library("BLIS").core_type | type == "string"'
}

test_mpi_and_openmp_are_found_without_being_started() {
    local gnu
    uses late "$BUILD/testing/integration/programs/libold_style_mpi.so"
    stored_holds 'library("Cray MPICH") | .kind == "mpi" and .version == "8.1.25.17"'
    library gnu libgomp.so.1
    uses early "$gnu" OMP_NUM_THREADS=3
    stored_holds 'library("GNU OpenMP") | .kind == "openmp" and .threads == 3'
}

test_the_real_mpi_tells_its_version() {
    need MPI
    local mpi version
    library mpi "$([[ $MPI_KIND == openmpi ]] && echo libmpi.so.40 || echo libmpich.so.12)"
    version=$("$MPIRUN" --version | grep -Eom 1 '[0-9]+(\.[0-9]+)+')
    uses early "$mpi"
    stored_holds "[.libraries[] | select(.kind == \"mpi\").version] == [\"$version\"]"
}

test_an_unread_error_of_dlopen_is_left_alone() {
    local blas
    library blas blas/libblas.so.3
    uses unread_errors "$blas"
    stored_holds 'library("reference BLAS").is_reference'
}

test_only_listed_variables_are_stored() {
    uses early "" MALLOC_TOP_PAD_=1000 OMP_NUM_THREADS=1 OMP_NUM_THREADS_KEY=secret OMP_NUM=secret \
        OMPI_MCA_orte_precondition_transports=secret TOKEN=secret
    holds '.processes[0].settings | .MALLOC_TOP_PAD_ == "1000" and .OMP_NUM_THREADS == "1" and .STARPU_NCPU == "2"'
    lacks $stored secret
}

test_diff_names_the_library_and_the_variable() {
    local reference openblas
    library reference blas/libblas.so.3
    library openblas openblas-pthread/libblas.so.3
    uses early "$openblas" OPENBLAS_NUM_THREADS=1
    mv profile before
    uses early "$reference"
    run starprof diff before profile --format json
    holds '.settings | map(.name) == ["BLAS", "BLAS path", "OPENBLAS_NUM_THREADS"]' out
    holds '.settings[0] | (.before | test("^OpenBLAS .*, 1 thread$")) and (.after | test("^reference BLAS 3"))' out

    # An older run did not look, which is not the same as having none.
    run starprof diff "$SOURCE/testing/fixtures/version-2/transfers" before --format json
    holds '.settings | map(.name) | index("command") != null and all(test("BLAS|huge_pages") | not)' out
}

test_the_peak_memory_and_huge_pages_are_told() {
    [[ -z $SANITIZE ]] || skip "a sanitizer has memory of its own"
    uses hundred_megabytes ""
    holds '.processes[0].peak_resident_bytes / 1048576 | . >= 100 and . < 200'
    local modes=/sys/kernel/mm/transparent_hugepage/enabled
    [[ ! -r $modes ]] || holds ".processes[0].huge_pages == \"$(sed 's/.*\[\(.*\)\].*/\1/' $modes)\""
}

test_usable_cores_are_those_of_the_affinity() {
    need_two_cores
    uses reserving "" STARPU_NCPU=2 STARPU_MAIN_THREAD_BIND=0
    [[ $(jq ".ranks[0].cpu_quota" $stored) == null ]] || skip "a quota limits the cores"
    stored_holds ".usable_cores == $cores and .reserved_cores == 1"
    uses early "" STARPU_NCPU=1
    stored_holds ".usable_cores == $cores and .reserved_cores == 0"
    uses early "" STARPU_NCPU=2 STARPU_MAIN_THREAD_BIND=1
    stored_holds ".usable_cores == $cores and .reserved_cores == 1"
    uses early "" STARPU_NCPU=1 STARPU_WORKERS_GETBIND=1 taskset -c 0
    stored_holds '.cores == "0" and .usable_cores == 1'
    uses early "" STARPU_NCPU=2 STARPU_WORKERS_GETBIND=0 taskset -c 0
    stored_holds '.usable_cores == 2'
}

test_hardware_threads_count_as_one_core() {
    need_two_cores
    mkdir home
    uses early "" STARPU_NCPU=1 HWLOC_SYNTHETIC='package:1 core:1 pu:2' HWLOC_THISSYSTEM=1 STARPU_HOME="$PWD/home"
    stored_holds '.cores == "0" and .usable_cores <= 1 and .usable_cores > 0'
}
