#!/usr/bin/env bash
# Fuzzes one reader with clang's libFuzzer, ASan and UBSan: run.sh NAME SECONDS [SEED_FILE...]
#
# NAME is that of a harness here, without _fuzzer.c. The corpus and any failing input stay in build-fuzz/NAME.
set -euo pipefail

(($# >= 2)) || { sed -n 's/^# \?//p' "$0" >&2 && exit 2; }
source=$(realpath "$(dirname "$0")/../..")
build=$source/build-fuzz name=$1 seconds=$2
shift 2

cmake -S "$source" -B "$build" -DCMAKE_C_COMPILER=clang -DSTARPROF_SANITIZE=address,undefined,fuzzer-no-link >/dev/null
cmake --build "$build" --parallel 2 --target "${name}_fuzzer"
mkdir -p "$build/$name/corpus"
for seed in "$@"; do
    copy=$build/$name/corpus/$(cksum <"$seed" | tr ' ' -)
    cp "$seed" "$copy"
    [[ $seed != *.@(trace|samples) ]] || zstd --decompress --stdout "$seed" >"$copy.records"
done
"$build/testing/fuzz/${name}_fuzzer" -max_total_time="$seconds" -max_len=16384 -timeout=10 \
    -artifact_prefix="$build/$name/" "$build/$name/corpus"
