#!/usr/bin/env bash
# Takes a fresh machine to a built starprof: packages, a StarPU with FxT, then CMake.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./build.sh [OPTION...] COMMAND

  demo            factor a matrix, print its report, and convert its trace for ViTE
  test [ARG...]   run the tests; the arguments go to ctest
  bench [NAME...] run the benchmarks, or those named
  install PREFIX  install starprof, with the StarPU that this script builds

  --cuda                 with CUDA: for StarPU, the kernels and `starprof run --cuda-times`
  --no-starpu            install the command alone, which reads runs that were recorded elsewhere
  --system-starpu        use the packaged StarPU, which has no FxT
  --starpu-tarball FILE  build StarPU from this source tarball instead of downloading it
END
}

fail() {
    echo "build.sh: $*" >&2
    exit 2
}

# The shell leaves a tilde alone after "=" and in quotes.
absolute() {
    realpath -m -- "${1/#\~\//$HOME/}"
}

use_tarball() {
    [[ -n $1 ]] || fail "--starpu-tarball needs a file"
    tarball=$(absolute "$1")
    [[ -f $tarball ]] || fail "--starpu-tarball: there is no file $tarball"
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/starprof
system_starpu=
no_starpu=
cuda=
tarball=
prefix=
words=()
while (($#)); do
    case $1 in
    --cuda) cuda=1 ;;
    --no-starpu) no_starpu=1 ;;
    --system-starpu) system_starpu=1 ;;
    --starpu-tarball=*) use_tarball "${1#*=}" ;;
    --starpu-tarball)
        use_tarball "${2:-}"
        shift
        ;;
    -h | --help) usage && exit ;;
    -*)
        [[ ${words[0]:-} == test ]] || fail "'$1' is no option; see ./build.sh --help"
        words+=("$1")
        ;;
    *) words+=("$1") ;;
    esac
    shift
done
command=${words[0]:-}
arguments=("${words[@]:1}")
[[ -z $system_starpu || -z $tarball ]] || fail "--system-starpu and --starpu-tarball exclude each other"
[[ -z $system_starpu || -z $cuda ]] || fail "--system-starpu and --cuda exclude each other"
[[ -z $no_starpu || $command$system_starpu$cuda$tarball == install ]] ||
    fail "--no-starpu goes with install, and with no other option"
case $command in
test | bench) ;;
demo) ((${#arguments[@]} == 0)) || fail "demo takes no argument, but got '${arguments[0]}'" ;;
install)
    [[ ${#arguments[@]} == 1 && -n ${arguments[0]} ]] ||
        fail "install needs one folder, as in: ./build.sh install ~/opt/starprof"
    prefix=$(absolute "${arguments[0]}")
    [[ ! $prefix -ef $root ]] || fail "$prefix is the checkout itself: choose another folder, such as ~/opt/starprof"
    [[ $prefix != *[[:space:],:\;]* ]] ||
        fail "linker flags cannot name a prefix with a space, a comma, a colon or a semicolon: choose another"
    { mkdir -p "$prefix" 2>/dev/null && [[ -w $prefix ]]; } ||
        fail "cannot write to $prefix: choose another folder, or use sudo"
    ;;
"") usage >&2 && exit 2 ;;
*) fail "'$command' is no command; see ./build.sh --help" ;;
esac

if [[ -n $cuda ]]; then
    found=$("$root/cmake/find-cuda.sh" 2>&1) ||
        fail "--cuda needs the CUDA toolkit, with nvcc, cuBLAS and cuSOLVER, and $found:" \
            "install it or load its module, or name its folder in CUDA_HOME"
    export CUDA_HOME=${found%%$'\n'*}
    echo "==> Using the CUDA toolkit in $CUDA_HOME"
fi

# starpu_has FEATURE MODULE
starpu_has() {
    local folder
    for folder in $(pkg-config --cflags-only-I "$2" 2>/dev/null); do
        grep -qs "^#define STARPU_USE_$1 " "${folder#-I}/starpu_config.h" && return
    done
    return 1
}

# Prints the pkg-config module of a StarPU with FxT, and with CUDA if that is asked for, if there is one.
find_starpu() {
    local module
    for module in starpu-1.4 starpu-1.3; do
        starpu_has FXT $module && { [[ -z $cuda ]] || starpu_has CUDA $module; } && echo $module && return
    done
    return 1
}

# An install gets its own copy of a StarPU that this script built, so that it outlives the cache.
is_ours() {
    [[ -n $prefix && -f $(pkg-config --variable=prefix "$1")/share/starpu/built-for-starprof ]]
}

groups=(build "$command")
[[ -z $system_starpu ]] || groups+=(system-starpu)
[[ -z $no_starpu ]] || groups=(command)
"$root/cmake/install-packages.sh" "${groups[@]}"
for tool in cmake pkg-config; do
    command -v $tool >/dev/null || fail "$tool is not installed: install it, and run this again"
done

if [[ -n $no_starpu ]]; then
    build=$root/build-command
    rm -rf "$build/CMakeCache.txt"
    cmake -S "$root" -B "$build" -DSTARPROF_WITH_STARPU=OFF "-DCMAKE_INSTALL_PREFIX=$prefix"
    cmake --build "$build" --parallel "$(nproc)"
    cmake --install "$build"
    printf '\nInstalled. To use it:\n  export PATH=%q:%s\n' "$prefix/bin" "\$PATH"
    exit
fi

build=$root/build${cuda:+-cuda}
if [[ -n $system_starpu ]]; then
    build=$root/build-system
    unset PKG_CONFIG_PATH
    module=starpu-1.4
    pkg-config --exists $module || module=starpu-1.3
    pkg-config --exists $module || fail "no StarPU is installed: install its package, or leave out --system-starpu"
elif [[ -n $tarball ]] || ! module=$(find_starpu) || is_ours "$module"; then
    starpu_prefix=${prefix:-$cache/starpu${cuda:+-cuda}}
    "$root/cmake/build-starpu.sh" ${cuda:+--cuda} "$starpu_prefix" "$cache" "$tarball"
    export PKG_CONFIG_PATH=$starpu_prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    module=$(find_starpu) || fail "the StarPU in $starpu_prefix has no FxT: install FxT, and remove that folder"
fi

has_gpu() {
    [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]
}

# Said last, so that the build's output does not bury it.
hint_at_gpu() {
    echo "build.sh: this machine has an NVIDIA GPU, which this StarPU cannot use. To use it: ./build.sh --cuda $command" \
        "${arguments[@]}" >&2
}
starpu_has CUDA "$module" || ! has_gpu || trap hint_at_gpu EXIT

options=("-DSTARPROF_STARPU_MODULE=$module")
if [[ $command == install ]]; then
    build=$build-install
    options+=("-DCMAKE_INSTALL_PREFIX=$prefix" -DSTARPROF_BUILD_TESTS=OFF)
fi

# CMake keeps the checkout, the compiler and the StarPU that it first found.
is_cached() {
    [[ $(sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2>/dev/null) -ef $2 ]]
}
if ! is_cached CMAKE_HOME_DIRECTORY "$root" || ! is_cached CMAKE_CACHEFILE_DIR "$build" ||
    ! is_cached STARPU_INCLUDEDIR "$(pkg-config --variable=includedir "$module")" ||
    ! grep -qxF "STARPU_VERSION:INTERNAL=$(pkg-config --modversion "$module")" "$build/CMakeCache.txt" ||
    { [[ -n ${CC:-} ]] && ! is_cached CMAKE_C_COMPILER "$(command -v "${CC%% *}")"; }; then
    rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
fi
[[ -f $build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || options+=(-G Ninja)
echo "==> Building starprof in $build"
cmake -S "$root" -B "$build" "${options[@]}"
targets=()
[[ $command != demo ]] || targets=(--target demo_programs)
cmake --build "$build" --parallel "$(nproc)" "${targets[@]}"

PATH=$build/bin:$(pkg-config --variable=prefix "$module")/bin:$PATH
case $command in
demo) "$root/testing/examples/demo.sh" "$build" ;;
test) cd "$build" && ctest --output-on-failure --no-tests=error "${arguments[@]}" ;;
bench) "$root/testing/bench/run.sh" "$build" "${arguments[@]}" ;;
install)
    cmake --install "$build"
    printf '\nInstalled. To use it:\n  export PATH=%q:%s PKG_CONFIG_PATH=%q:%s\n' \
        "$prefix/bin" "\$PATH" "$prefix/lib/pkgconfig" "\$PKG_CONFIG_PATH"
    ;;
esac
