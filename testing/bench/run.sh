#!/usr/bin/env bash
# Runs the benchmarks, each in a scratch folder: run.sh BUILD [NAME...]
set -euo pipefail

build=$(realpath "$1")
shift
programs=()
for name in "$@"; do
    programs+=("$build/bench/${name}_bench")
    [[ -x ${programs[-1]} ]] && continue
    echo "There is no benchmark '$name'. There are: $(basename -a -s _bench "$build"/bench/*_bench | xargs)" >&2
    exit 2
done
((${#programs[@]})) || programs=("$build"/bench/*_bench)

unset "${!STARPU_@}" "${!STARPROF_@}" XDG_CACHE_HOME # StarPU prefers that to STARPU_HOME
export PATH=$build/bin:$build/bench:$build/testing/integration/programs:$PATH
export STARPU_HOME=$build/starpu-home STARPU_SILENT=1 STARPU_NCPU=2 STARPU_NOPENCL=0 STARPU_NCUDA=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "A ratio is the median over alternating rounds, with its quartiles."
for program in "${programs[@]}"; do
    name=$(basename "$program" _bench)
    echo "$name"
    mkdir "$scratch/$name"
    (cd "$scratch/$name" && STARPU_FXT_PREFIX=$PWD "$program")
    rm -rf "${scratch:?}/$name"
done
