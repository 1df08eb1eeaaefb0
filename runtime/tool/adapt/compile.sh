#!/usr/bin/env bash
# Compiles the thin part for one StarPU, and links it with the archives beside this script. See builds.h.
#
#   compile.sh FOLDER STARPU_LIBRARY MPI_NAME MPI_LIBRARY     the last two may be empty
#
# A library appears in FOLDER whole, or not at all. A failure prints its cause and its cure, as two sentences.
set -uo pipefail
export LC_ALL=C
umask 022
kit=${BASH_SOURCE[0]%/*} folder=$1 starpu=$2 mpi_name=$3 mpi=$4
declare soversion exports mpi_exports link_flags mpi_link_flags compile_flags
# shellcheck source=/dev/null
source "$kit/recipe"
library=$folder/libstarprof.so.$soversion
mpi_library=$folder/$mpi_name/libstarprof_mpi.so.$soversion
libdir=${starpu%/*}
series=${starpu##*/libstarpu-} && series=${series%%.so*}

fail() {
    echo "$1. $2" | tee "$folder/failure" 2>/dev/null
    exit 1
}

cannot_write() {
    fail "No library can be kept in ${folder%/*}" "Get the right to write there, or set STARPROF_CACHE to another folder"
}

# One process compiles, and those that waited for it share its outcome. Where the file system has no locks, each
# compiles for itself.
take_turn() {
    { mkdir -p "$folder" && exec 9>>"$folder/lock"; } 2>/dev/null || cannot_write
    local has_waited=
    flock --nonblock 9 2>/dev/null || { flock 9 2>/dev/null && has_waited=1; }
    [[ ! -x $library || (-n $mpi_name && ! -x $mpi_library) ]] || exit 0
    [[ -z $has_waited ]] || ! cat "$folder/failure" 2>/dev/null || exit 1
    rm -f "$folder/failure"
}

find_compiler() {
    local name
    for name in "${CC:-gcc}" "${CC:-cc}" "${CC:-clang}"; do
        read -ra compiler <<<"$name"
        ! command -v "${compiler[0]:-}" >/dev/null || return 0
    done
    fail "There is no C compiler${CC:+ named $CC} to adapt starprof with" \
        "Load one, or run \`starprof adapt $starpu\` on a host that has one"
}

# loaded_by FILE [REGEX]: the paths of the libraries that it loads, or of those with such a name.
loaded_by() {
    ldd "$1" 2>/dev/null | sed -En "s/^\t(${2:-[^ ]+}) => (.*) \(0x[0-9a-f]+\)$/\2/p"
}

# StarPU's headers include those of its own libraries: hwloc's, and maybe CUDA's, OpenCL's or FxT's.
find_headers() {
    local modules=(env "PKG_CONFIG_PATH=$libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}" pkg-config)
    local candidates=("$libdir"/{..,../..}/include) headers path flags=()
    if [[ -f $libdir/pkgconfig/starpu-$series.pc ]]; then
        candidates+=("$("${modules[@]}" --variable=includedir "starpu-$series" 2>/dev/null)")
        read -ra flags < <("${modules[@]}" --cflags "starpu-$series" 2>/dev/null)
    fi
    for headers in "${candidates[@]/%//starpu/$series}" ""; do
        [[ ! -f $headers/starpu_config.h ]] || break
    done
    [[ -n $headers ]] || fail "The headers of that StarPU are not in ${libdir%/lib*}/include/starpu/$series" \
        "Install its development package, or run \`starprof adapt $starpu\` on a host that has it"
    grep -q '^#define STARPU_HAVE_HWLOC ' "$headers/starpu_config.h" ||
        fail "That StarPU was built without hwloc, which starprof needs" "Build it with hwloc"
    version=$(sed -En 's/^#define STARPU_(MAJOR|MINOR|RELEASE)_VERSION //p' "$headers/starpu_config.h" | paste -sd .)

    includes=("-I$kit/source" "-I$work" -isystem "$headers")
    while read -r path; do
        path=$(realpath -m "${path%/*}/../include")
        [[ ! -d $path || $path == /usr/include ]] || includes+=(-isystem "$path")
    done < <(loaded_by "$starpu")
    includes+=("${flags[@]}" ${CUDA_HOME:+-idirafter "$CUDA_HOME/include"})
}

# Whether these flags give the mpi.h of the program's kind of MPI. Only Open MPI's library has this variable.
gives_mpi_header() {
    local macros is_open_mpi=0
    macros=$("${compiler[@]}" "$@" -E -dM -include mpi.h -x c /dev/null 2>/dev/null) || return 1
    ! grep -qa ompi_mpi_comm_world "$mpi" || is_open_mpi=1
    [[ $(grep -c '^#define OPEN_MPI ' <<<"$macros") == "$is_open_mpi" ]]
}

find_mpi_header() {
    [[ -f $mpi ]] || fail "The loader does not find $mpi_name" "Load the module of that MPI"
    local prefix wrapper
    for prefix in "${mpi%/*}"/{..,../..}; do
        mpi_includes=(-isystem "$prefix/include")
        [[ ! -f $prefix/include/mpi.h ]] || ! gives_mpi_header "${mpi_includes[@]}" || return 0
    done
    for wrapper in "${mpi%/*}/../bin/mpicc" mpicc{,.openmpi,.mpich}; do
        mapfile -t mpi_includes < <("$wrapper" -show 2>/dev/null | tr -d '"' | tr ' ' '\n' | sed -n 's/^-I/-isystem/p')
        ! gives_mpi_header "${mpi_includes[@]}" || return 0
    done
    fail "The mpi.h of $mpi is not found" "Put the mpicc of that MPI on PATH"
}

write_facts() {
    local text=${libdir//\\/\\\\}
    printf '#define SP_STARPU_%s "%s"\n' VERSION "$version" SERIES "$series" LIBDIR "${text//\"/\\\"}" >"$work/starpu_facts.h"
}

compiler_failed() {
    cp "$work/log" "$folder/log"
    fail "${compiler[0]} fails to adapt starprof: $(grep -m 1 -E 'error|undefined|cannot' "$work/log" | cut -c 1-300)" \
        "See $folder/log; gcc or clang in CC, and the modules that StarPU was built with, may help"
}

# build PART OUTPUT EXPORTS LINKER_ARGUMENT...
build() {
    local objects=$work/$1 cores name=${2##*/}
    cores=$(nproc) && ((cores <= 8)) || cores=8
    mkdir -p "$objects" "${2%/*}" || cannot_write
    echo "{ global: $3; local: *; };" >"$objects/exports"
    # shellcheck disable=SC2016,SC2086 # the inner shell expands these; the recipe's flags are words
    find "$kit/source/probe/$1" -name '*.c' -print0 | objects=$objects xargs -0 -n 1 -P "$cores" \
        bash -c 'file=${!#} && file=${file##*/source/} && "$@" -o "$objects/${file//\//-}.o"' compile \
        "${compiler[@]}" $compile_flags "${includes[@]}" -c >"$work/log" 2>&1 9>&- || compiler_failed
    "${compiler[@]}" -shared -o "$objects/$name" "$objects"/*.o "-Wl,-soname,$name,--strip-debug,--enable-new-dtags" \
        -Xlinker "--version-script=$objects/exports" "${@:4}" -pthread -lm -ldl >"$work/log" 2>&1 9>&- || compiler_failed
    draft=$(mktemp "$2.XXXXXX" 2>/dev/null) || cannot_write
    { cp "$objects/$name" "$draft" && chmod 755 "$draft" && sync "$draft" && [[ -x $draft ]] && mv -f "$draft" "$2"; } \
        2>/dev/null || cannot_write
}

# The program's hwloc serves, and the install's other libraries. They need no development package.
find_libraries() {
    local path installed=$kit/../../libstarprof.so.$soversion
    libraries=()
    while read -r path; do
        libraries+=("$path" -Xlinker -rpath -Xlinker "${path%/*}")
    done < <(loaded_by "$starpu" 'libhwloc\.[^ ]+' && loaded_by "$installed" 'libjansson\.[^ ]+|libzstd\.[^ ]+')
}

take_turn
find_compiler
work=$(mktemp -d 2>/dev/null) || fail "No folder can be made in TMPDIR" "Set it to a writable one"
draft=
trap 'rm -rf "$work" "$draft"' EXIT
find_headers
find_libraries
write_facts
echo "starprof: compiling for StarPU $version in $libdir${mpi_name:+ and $mpi_name}, once, into $folder" >&2

# shellcheck disable=SC2086 # the recipe's flags are words
if [[ ! -x $library ]]; then
    # libstarprof looks for its demangler beside itself.
    ln -sfn "${kit%/*}" "$folder/starprof" 2>/dev/null
    build starpu "$library" "$exports" $link_flags -Wl,--whole-archive "$kit/libsp_probe.a" -Wl,--no-whole-archive \
        -Wl,--start-group "$kit"/archives/*.a -Wl,--end-group "${libraries[@]}"
fi
# shellcheck disable=SC2086
if [[ -n $mpi_name ]]; then
    find_mpi_header
    includes=("${mpi_includes[@]}" "${includes[@]}")
    build mpi "$mpi_library" "$mpi_exports" $mpi_link_flags -Wl,--start-group "$kit"/archives/*.a -Wl,--end-group \
        "$library" "${libraries[@]}"
fi
