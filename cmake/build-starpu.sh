#!/usr/bin/env bash
# Builds StarPU 1.4.7 with FxT and installs it in PREFIX. Does nothing if that is done already.
#
#   build-starpu.sh [--cuda] PREFIX CACHE [TARBALL [CONFIGURE_ARGUMENT...]]
#
# Without TARBALL, or with an empty one, Debian's source package is downloaded into CACHE and its checksum verified.
set -euo pipefail

fail() {
    echo "build.sh: $*" >&2
    exit 2
}

features=FxT
cuda_flags=(--disable-cuda)
if [[ $1 == --cuda ]]; then
    shift
    found=$("$(dirname "${BASH_SOURCE[0]}")/find-cuda.sh") || fail "there is no CUDA toolkit"
    { read -r toolkit && read -r libraries && read -r math && read -r math_libraries; } <<<"$found"
    linker_flags="${LDFLAGS:+$LDFLAGS }-L$libraries/stubs -Wl,-rpath,$libraries"
    [[ $math == "$toolkit" ]] || linker_flags+=" -L$math_libraries -Wl,-rpath,$math_libraries"
    features="CUDA and FxT"
    # StarPU's own library holds no device code, so it serves every GPU. The stubs stand for a missing driver.
    cuda_flags=(--enable-cuda "--with-cuda-dir=$toolkit" "--with-cuda-lib-dir=$libraries" --enable-maxcudadev=8
        "LDFLAGS=$linker_flags")
    # Unless it is a system header, cusparse.h gives hundreds of warnings in each of StarPU's files.
    [[ $toolkit == /usr ]] || export C_INCLUDE_PATH=$toolkit/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
    [[ $math == "$toolkit" ]] || cuda_flags+=("CPPFLAGS=${CPPFLAGS:+$CPPFLAGS }-isystem $math/include")
fi

# StarPU 1.4.7 is not valid C23, which gcc 15 takes by default.
export CFLAGS="-std=gnu17 ${CFLAGS--g -O2}"

readonly debian_suite=trixie
readonly debian_tarball=starpu_1.4.7+dfsg.orig.tar.gz
readonly debian_sha256=3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250
readonly configure_flags=(
    --enable-fxt --with-fxt --enable-maxcpus=256
    "${cuda_flags[@]}" --disable-hip --disable-opencl --disable-build-doc --disable-build-examples
    --disable-build-tests --disable-fortran --disable-starpupy --disable-starpufft --disable-socl
    --disable-static --disable-mlr --disable-hdf5 "${@:4}"
)

prefix=$1
cache=$2
tarball=${3:-}

is_verified() {
    [[ -f $1 ]] && echo "$debian_sha256  $1" | sha256sum --check --status
}

# apt gets private lists and state, so the machine's own stay as they are and root is not needed.
# Debian 12 may lack the suite's signing key; the pinned checksum is what vouches for the tarball.
download() {
    local mirror release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null) || true
    # The first form needs apt's lists, which a container often lacks.
    # shellcheck disable=SC2016 # apt expands these fields
    mirror=$({
        apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
        apt-get indextargets --format '$(REPO_URI)' --no-release-info "Release: $release" 'Component: main'
    } 2>/dev/null | sed -n 1p) || true
    [[ -n $mirror ]] ||
        fail "there is no Debian mirror to get StarPU from: name a StarPU 1.4 release tarball with --starpu-tarball"
    echo "==> Downloading Debian's source package of StarPU 1.4.7"
    mkdir -p "$work"/apt/{lists/partial,cache,parts}
    echo "deb-src [trusted=yes] $mirror $debian_suite main" >"$work/apt/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/apt/sources.list" -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::Etc::SourceParts=$work/apt/parts" -o "Dir::State::Lists=$work/apt/lists"
        -o "Dir::Cache=$work/apt/cache")
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" source --download-only starpu) >"$log" 2>&1 ||
        fail "the download failed (see $log): try again, or name a StarPU tarball with --starpu-tarball"
    is_verified "$work/$debian_tarball" ||
        fail "the download is not the expected $debian_tarball: name a StarPU tarball with --starpu-tarball"
    mv "$work/$debian_tarball" "$cache/"
}

# Runs a long, talkative step into the log, and prints a dot for each 50 lines of it.
step() {
    local title=$1
    shift
    printf '    %s ' "$title"
    if ! "$@" 2>&1 | tee -a "$log" | awk 'NR % 50 == 0 { printf "."; fflush() } END { print "" }'; then
        tail -n 20 "$log" >&2
        fail "StarPU's $title step failed: the whole output is in $log"
    fi
}

checksum=$debian_sha256
[[ -z $tarball ]] || checksum=$(sha256sum <"$tarball" | cut -d ' ' -f 1)
stamp=$prefix/share/starpu/built-for-starprof
log=$cache/starpu-build.log

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
# Without a tarball, one that was named before serves too: that machine may be unable to download.
if [[ -f $stamp ]] && read -r built_from built_with <"$stamp" && [[ $built_with == "${configure_flags[*]}" ]]; then
    [[ -n $tarball && $built_from != "$checksum" ]] || exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ -z $tarball ]]; then
    tarball=$cache/$debian_tarball
    is_verified "$tarball" || download
fi

echo "==> Building StarPU with $features into $prefix (about two minutes, once)"
: >"$log"
mkdir "$work/source"
tar -xf "$tarball" -C "$work/source" --strip-components=1 2>>"$log" ||
    fail "$tarball does not unpack: name a StarPU source tarball"
cd "$work/source"
[[ -x configure ]] || fail "$tarball has no configure script: name a release tarball of StarPU"
# CUDA 13 has dropped this field, and CUDA 8 the mode that StarPU refuses with it.
[[ $features != CUDA* ]] ||
    sed -i 's/props\[devid\]\.computeMode == cudaComputeModeExclusive/0/' src/drivers/cuda/driver_cuda.c
step configure ./configure --prefix="$prefix" "${configure_flags[@]}"
step compile make -j "$(nproc)"
# Two StarPUs in one prefix would mix their headers. Only our own cache is ours to empty.
[[ ${prefix%/*} != "$cache" ]] || rm -rf "$prefix"
step install make install
mkdir -p "$(dirname "$stamp")"
echo "$checksum ${configure_flags[*]}" >"$stamp"
