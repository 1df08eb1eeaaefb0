#!/usr/bin/env bash
# Profiles the Cholesky example, and converts its FxT trace for ViTE: demo.sh BUILD [FOLDER]
#
# The traces go into FOLDER, by default BUILD/demo. starpu_fxt_tool must be on PATH.
set -euo pipefail
shopt -s nullglob

fail() {
    echo "demo.sh: $*" >&2
    exit 2
}

(($# == 1 || $# == 2)) || fail "usage: demo.sh BUILD [FOLDER]"
program=$(realpath -m -- "$1/testing/kernels/cholesky")
[[ -x $program ]] || fail "$program is not built: run ./build.sh demo, which needs OpenBLAS and LAPACKE"
folder=$(realpath -m -- "${2:-$1/demo}")
mkdir -p "$folder"
cd "$folder"
rm -f prof_file_* paje.trace

# STARPROF_AUTOSTART=0 keeps the start-up out of the trace, which cannot forget it later.
echo "==> STARPU_PROFILING=1 STARPU_FXT_TRACE=1 $program"
STARPU_PROFILING=1 STARPU_FXT_TRACE=1 STARPU_FXT_PREFIX=$folder STARPROF_AUTOSTART=0 "$program"

# On a StarPU without FxT the report has just said so.
traces=(prof_file_*)
((${#traces[@]})) || exit 0

command -v starpu_fxt_tool >/dev/null || fail "starpu_fxt_tool is not on PATH: add StarPU's bin folder"
starpu_fxt_tool -i "${traces[0]}" -o paje.trace >convert.log 2>&1 ||
    fail "starpu_fxt_tool could not convert ${traces[0]}: see $folder/convert.log"
printf '\n==> The trace is converted to Paje. To open it:\n  vite %q\n' "$folder/paje.trace"
