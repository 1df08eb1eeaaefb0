#!/usr/bin/env bash
# Runs one integration test in a scratch folder: harness.sh SCRIPT FUNCTION
#
# A test runs a program, then queries what it printed or stored. It fails at its first failing command.
# CMakeLists.txt sets SOURCE, BUILD, MPIRUN and the HAVE_* variables. KEEP=1 keeps the scratch folder.
set -Eeuo pipefail

fail() {
    echo "FAILED: $*" >&2
    local file
    for file in out err; do
        [[ ! -s $file ]] || { echo "--- $file" && tail -n 80 "$file"; } >&2
    done
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# need PART...: skips unless this build has it (FXT, MPI, BLAS, OPENCL) or it is a command.
need() {
    local part flag
    for part in "$@"; do
        flag=HAVE_$part
        if [[ $part =~ ^[A-Z]+$ ]]; then
            [[ ${!flag} == 1 ]] || skip "this build has no $part"
        else
            command -v "$part" >/dev/null || skip "$part is not installed"
        fi
    done
}

need_samples() {
    [[ -z $SANITIZE ]] || skip "a sanitizer's own functions would be among the samples"
    starprof info >build
    grep -qx 'Sampling  yes' build || skip "$(grep ^Sampling build)"
}

# exits STATUS COMMAND...: runs it into the files out and err, and checks how it exits.
exits() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    ((status == wanted)) || fail "exit status $status, not $wanted: $*"
}

run() {
    exits 0 "$@"
}

# has FILE REGEX, lacks FILE REGEX, has_times COUNT FILE REGEX
has() {
    grep -Eq -- "$2" "$1" || fail "$1 has no line like: $2"
}

lacks() {
    local status=0
    grep -Eq -- "$2" "$1" || status=$?
    ((status != 0)) || fail "$1 has a line like: $2"
    ((status == 1)) || fail "cannot look in $1 for: $2"
}

has_times() {
    equal "$(grep -Ec -- "$3" "$2" || true)" "$1" "lines of $2 like $3"
}

# fits_the_page FILE: in 100 columns, but for a command or a path, which stay on one line to be copied.
fits_the_page() {
    local wide
    wide=$(sed -E '/^    starprof /d; /^  [^ ]*\/[^ ]*$/d' "$1" | LC_ALL=C.UTF-8 wc -L)
    ((wide <= 100)) || fail "$1 has a line of $wide columns: $(grep -E '^.{101}' "$1")"
}

# equal FOUND WANTED [WHAT]
equal() {
    [[ $1 == "$2" ]] || fail "${3:-value}: '$1', not '$2'"
}

# profile COMMAND...: runs it with profiling on, and leaves its report in report.json.
profile() {
    run env STARPU_PROFILING=1 STARPROF_OUTPUT=profile "$@"
    starprof report profile --format json >report.json 2>report.err || fail "starprof report: $(<report.err)"
}

# holds FILTER [FILE]: the jq filter gives true, and nothing else, on report.json. It may call kernel(name),
# region(["outer", "inner"]) and near(value; relative tolerance). A kernel or region that is not there fails.
# So does arithmetic or a comparison that would pass by a null or a missing key: to expect an unknown figure, write
# "== null". See strict.jq.
holds() {
    need jq
    local file=${2:-report.json} filter=${1//= null/= written_null} names_null=false result
    [[ $1 != *null* ]] || names_null=true
    result=$(jq -c --argjson names_null $names_null "$(<"$SOURCE/testing/integration/strict.jq") [$filter] | unique" \
        "$file") || fail "jq cannot evaluate: $1"
    [[ $result == '[true]' ]] || { jq -c . "$file" | cut -c 1-6000 >&2 && fail "$file gives $result for: $1"; }
}

# ranks COUNT COMMAND...: the mpirun of this build's MPI, with one unbound worker a rank, on however few cores.
ranks() {
    local launcher=(env MPIEXEC_TIMEOUT=120 TMPDIR="$PWD" "$MPIRUN")
    if [[ $MPI_KIND == openmpi ]]; then
        launcher+=(--oversubscribe --bind-to none --mca btl "self,vader" --mca mpi_yield_when_idle 1)
        ((EUID != 0)) || launcher+=(--allow-run-as-root)
    fi
    STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1 STARPU_WORKERS_GETBIND=0 "${launcher[@]}" -np "$@"
}

# fxt_file: the raw FxT trace of rank 0.
fxt_file() {
    echo "$STARPU_FXT_PREFIX/prof_file_${USER}_0"
}

# vite_accepts FILE: ViTE parses and draws the Paje file with no error.
vite_accepts() {
    need vite xvfb-run
    xvfb-run -a vite "$1" -e vite.svg >vite.log 2>&1 || fail "ViTE fails on $1: $(tail vite.log)"
    grep -Eq '(^|[^0-9])0 errors' vite.log || fail "ViTE finds errors in $1: $(tail vite.log)"
    [[ -s vite.svg ]] || fail "ViTE draws nothing for $1"
}

unset "${!STARPU_@}" "${!STARPROF_@}" XDG_CACHE_HOME # StarPU prefers that to STARPU_HOME
scratch=$(mktemp -d)
trap '[[ -n ${KEEP:-} ]] && echo "kept: $scratch" || rm -rf "$scratch"' EXIT
trap 'fail "${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR
cd "$scratch"
export PATH=$BUILD/bin:$BUILD/testing/integration/programs:$PREFIX_OF_STARPU/bin:$PATH
export STARPU_HOME=$BUILD/starpu-home STARPU_FXT_PREFIX=$scratch/fxt
export STARPROF_CACHE=$scratch/starprof-cache # the user's own may hold a choice of `starprof adapt`
export USER=${USER:-someone} # without one, StarPU's versions differ on the names of FxT's files
export STARPU_SILENT=1 STARPU_NCPU=2 STARPU_NOPENCL=0 STARPU_NCUDA=0
mkdir -p "$STARPU_HOME" "$STARPU_FXT_PREFIX"
# Processes that calibrate StarPU's bus at the same time, as ranks or parallel tests would, read each other's
# half-written files, and abort.
if [[ ! -e $STARPU_HOME/calibrated-$HOSTNAME ]] && command -v example_solver >/dev/null; then
    flock "$STARPU_HOME" env -i PATH="$PATH" STARPU_HOME="$STARPU_HOME" STARPU_NCPU=1 STARPU_NOPENCL=0 STARPU_NCUDA=0 \
        STARPU_FXT_TRACE=0 ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=exitcode=0 example_solver >/dev/null 2>&1
    touch "$STARPU_HOME/calibrated-$HOSTNAME"
fi
# hwloc's plug-ins leak, and are unloaded before the leak checker could tell whose leak it is.
[[ -z $SANITIZE ]] || export HWLOC_PLUGINS_PATH=$scratch/no-plugins
# StarPU is not instrumented, and some of its own synchronisation shows as a race: only reports of our code count.
export TSAN_OPTIONS="exitcode=0 log_path=$scratch/thread-sanitizer"

# shellcheck source=/dev/null
source "$1"
"$2"
if grep -hsP '^SUMMARY(?!.*libstarpu-)' "$scratch"/thread-sanitizer.*; then
    fail "ThreadSanitizer reports: $(cat "$scratch"/thread-sanitizer.*)"
fi
