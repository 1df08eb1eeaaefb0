#!/usr/bin/env bash
# Installs the Debian packages that are missing for each named job. Where it cannot, it says what to install
# and lets the build go on: CMake names a part that it needs, and tests skip one that they need.
#
#   install-packages.sh JOB...
set -euo pipefail

packages=()
for job in "$@"; do
    case $job in
    build)
        packages+=(gcc g++ gfortran make cmake ninja-build pkg-config libhwloc-dev libfxt-dev libjansson-dev
            libzstd-dev libdw-dev libopenblas-dev liblapacke-dev libopenmpi-dev openmpi-bin)
        ;;
    command) packages+=(gcc g++ make cmake pkg-config libjansson-dev libzstd-dev libdw-dev) ;;
    system-starpu) packages+=(libstarpu-dev) ;;
    mpich) packages+=(clang libmpich-dev mpich) ;;
    demo) packages+=(vite) ;;
    test)
        packages+=(libcunit1-dev jq git locales vite pajeng xvfb xauth clang libclang-rt-dev zstd likwid linux-perf)
        packages+=(libstarpu-dev starpu-examples pocl-opencl-icd ocl-icd-opencl-dev)
        packages+=(electric-fence sqlite3 graphviz groff-base bsdutils starpu-tools)
        packages+=(chromium nodejs poppler-utils)
        # These rank below OpenBLAS among the alternatives, or have 64-bit names of their own.
        packages+=(libblas3 liblapack3 libblis4-serial libblas64-3 liblapack64-3 liblapacke64 libopenblas64-0-serial)
        ;;
    cluster) packages+=(iproute2 util-linux bsdutils jq munge slurmctld slurmd slurm-client) ;;
    systems) packages+=(jq gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user) ;;
    bench) packages+=(jq valgrind) ;;
    lint)
        packages+=(clang clang-format clang-tidy shellcheck git)
        # A Node.js that is not Debian's brings its own npm, and conflicts with Debian's.
        command -v npm >/dev/null || packages+=(nodejs npm)
        ;;
    esac
done
mapfile -t packages < <(printf '%s\n' "${packages[@]}" | sort -u)

if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "==> This is not Debian, so nothing is installed for you. If the build misses a part, install your"
    echo "    system's equivalents of: ${packages[*]}"
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

go_on_without() {
    echo "build.sh: $1, so this goes on without some packages. To get them, run as root:" >&2
    echo "  apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 0
}

echo "==> Installing Debian packages: ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if (($(id -u) != 0)); then
    sudo true || go_on_without "sudo is missing or refuses"
    as_root=(sudo "${as_root[@]}")
fi
"${as_root[@]}" apt-get -qq update || echo "    apt-get update failed; trying with the lists that are here"
"${as_root[@]}" apt-get install -y --no-install-recommends "${missing[@]}" || go_on_without "apt-get failed"
