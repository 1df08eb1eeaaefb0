# shellcheck shell=bash
# Flops from calls of BLAS and LAPACK, on Debian's builds of each library, and the core's peak.

libraries=/usr/lib/$(uname -m)-linux-gnu
reference=(blas/libblas.so.3 lapack/liblapack.so.3 liblapacke.so.3)
reference64=(blas64/libblas64.so.3 lapack64/liblapack64.so.3 liblapacke64.so.3)
openblas=(openblas-pthread/libblas.so.3 openblas-pthread/liblapack.so.3 liblapacke.so.3)
export OPENBLAS_NUM_THREADS=1

# plugin OUTPUT [FLAG|LIBRARY]...: routines.inc, or the source in $source, on these of Debian's libraries.
plugin() {
    local output=$1 word words=()
    shift
    for word in "$@"; do
        if [[ $word == -* ]]; then
            words+=("$word")
        else
            [[ -e $libraries/$word ]] || skip "$word is not installed"
            words+=("$libraries/$word")
            [[ $word != */* ]] || words+=("-Wl,-rpath,$libraries/${word%/*}")
        fi
    done
    "${compiler:-$CC}" -w -shared -fPIC -DINTEGER=int -DSUFFIX= -o "$output" -x "${language:-c}" \
        "${source:-$SOURCE/testing/integration/blas/routines.inc}" -x none -Wl,--no-as-needed "${words[@]}"
}

# counts_right TASKS ARGUMENT...: blas_host computes the same bits as without starprof, and every task has its flops.
counts_right() {
    local tasks=$1
    shift
    run env STARPU_NCPU=1 blas_host "$@"
    mv out unmeasured
    profile STARPU_NCPU=1 blas_host "$@"
    diff unmeasured out
    has_times "$tasks" out digest
    diff <(jq -r '"\(.name) \(.flops)"' out | sort) <(jq -r '.kernels[] | "\(.name) \(.flops // 0)"' report.json | sort)
}

routines=256

test_openblas() {
    need jq
    plugin plugin.so "${openblas[@]}"
    counts_right $routines lazy ./plugin.so
    holds '[.kernels[] | select(.flops) | .peak_share > 0 and .peak_share <= 1] | all'
    holds 'kernel("dgemm_ empty 1") | has("peak_share") and .peak_share == null'
}

test_the_reference_blas_loaded_at_the_start() {
    need jq
    [[ -z $SANITIZE ]] || skip "a sanitizer's library must be the first to be loaded"
    plugin plugin.so "${reference[@]}"
    # shellcheck disable=SC2016 # the script's own arguments
    printf '#!/bin/sh\nLD_PRELOAD=%s exec %s "$@"\n' "$PWD/plugin.so" "$(command -v blas_host)" >blas_host
    chmod +x blas_host
    PATH=$PWD:$PATH counts_right $routines ./plugin.so
}

test_blis() {
    need jq
    plugin plugin.so blis-serial/libblas.so.3 lapack/liblapack.so.3 liblapacke.so.3
    counts_right $routines now ./plugin.so
}

test_long_integers_under_the_plain_names() {
    need jq
    plugin reference.so -UINTEGER -DINTEGER=long "${reference64[@]}"
    plugin openblas.so -UINTEGER -DINTEGER=long openblas64-serial/lib{blas,lapack}64.so.3 liblapacke64.so.3
    counts_right $routines ./reference.so
    counts_right $routines ./openblas.so
}

# Debian has no library with suffixes. This one passes each call on by a pointer, which starprof leaves alone.
test_long_integers_under_a_suffix() {
    need jq nm
    local name words=(a b c d e f g h i j k l m n o p q r s t) parameters arguments
    printf -v parameters 'long %s, ' "${words[@]}"
    printf -v arguments '%s, ' "${words[@]}"
    plugin plugin.so -UINTEGER -DINTEGER=long -USUFFIX -DSUFFIX=64_
    nm -Du plugin.so | grep -oP '\w+(?=64_$)' | while read -r name; do
        echo "long $name(); long ${name}64_($parameters double x, double y)"
        echo "{ long (*volatile next)() = $name; return next($arguments x, y); }"
    done >suffixed.c
    source=suffixed.c plugin libsuffixed.so "${reference64[@]}"
    plugin plugin.so -UINTEGER -DINTEGER=long -USUFFIX -DSUFFIX=64_ -L. -lsuffixed -Wl,-rpath,"$PWD"
    counts_right $routines ./plugin.so
}

# One plugin is unloaded, and the next takes its addresses.
test_every_way_of_linking() {
    need jq
    plugin relro.so -Wl,-z,relro,-z,now "${reference[@]}"
    plugin lazy.so -Wl,-z,lazy,-z,noseparate-code "${reference[@]}"
    counts_right $((3 * routines)) ./relro.so ./lazy.so ./lazy.so
}

test_calls_without_a_plt() {
    need jq
    [[ $(uname -m) == x86_64 && $("$CC" --version) != *clang* ]] || skip "this code may read the slots that it calls"
    plugin plugin.so -fno-plt "${openblas[@]}"
    counts_right $routines ./plugin.so
}

# The libraries round differently, so the digests tell which one a plugin got.
test_each_plugin_keeps_its_own_blas() {
    need jq
    [[ -z $SANITIZE ]] || skip "sanitizers refuse RTLD_DEEPBIND"
    plugin openblas.so openblas-pthread/libopenblas.so.0 liblapacke.so.3
    cp openblas.so again.so
    plugin blis.so blis-serial/libblas.so.3 lapack/liblapack.so.3 liblapacke.so.3
    counts_right $((3 * routines)) global ./blis.so lazy ./openblas.so deep ./again.so
    jq -s 'map({(.name): .digest}) | add' out >digests
    holds '.["dpotrf_ 1"] == .["dpotrf_ 2"] and .["dgeqrf_ 1"] == .["dgeqrf_ 2"]' digests
    holds '[to_entries[] | select(.key | endswith(" 2")).value] != [to_entries[] | select(.key | endswith(" 3")).value]' digests
}

test_exceptions_results_addresses_and_flags() {
    need jq c++
    [[ -z $SANITIZE ]] || skip "a sanitizer cannot throw for a C++ library that came after it"
    compiler=c++ language=c++ source=$SOURCE/testing/integration/blas/hazards.inc plugin plugin.so blas/libblas.so.3
    counts_right 4 ./plugin.so
}

test_a_program_without_a_blas_finds_none() {
    profile blas_host
}

test_the_trace_the_displays_and_the_stored_sums() {
    need jq
    plugin plugin.so "${openblas[@]}"
    run starprof run --trace -o traced -- blas_host ./plugin.so
    run starprof export traced --to csv -o tasks.csv
    has tasks.csv 'zgemm_ large 1.*,239616,'

    profile STARPU_NCPU=1 blas_host ./plugin.so display
    grep -A2 'kernel dgemm_ large 1' err | awk 'NR == 3 { exit !($3 > 0) } END { if (NR < 3) exit 1 }'
    local stored=profile/run-1/rank-0.json
    holds '.ranks[0].peak_gflops > 0' "$stored"
    holds 'kernel("dgemm_ large 1").parts[0] | .level3_flops == 59904 and .level3_size == 13 * 59904
        and (.single_flops // 0) == 0 and .level3_time_s > 0 and .level3_time_s <= .flops_time_s' "$stored"
    holds 'kernel("sgemm_ large 1").parts[0] | .level3_flops == 29952 and .single_flops == 59904' "$stored"
    holds 'kernel("sgemm_ own flops 1").parts[0].single_flops == 1000' "$stored"
    holds "kernel(\"sgemm_ large 1\") | .peak_share * .time_s * $(jq .ranks[0].peak_gflops "$stored") * 1e9
        | near(29952; 1e-6)"
}
