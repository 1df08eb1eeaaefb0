# shellcheck shell=bash
# Stored runs, and the commands that open them.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

# has_two_ranks_of_chains RUN: it is "annotated chains 3 named 'é,=1'" on two ranks, traced.
has_two_ranks_of_chains() {
    opened "$1"
    holds '.format == 1 and .complete and .ranks == 2 and (.workers | length) == 4'
    holds '[.kernels[] | [.name, .count, .flops]] | sort == [["increment", 12, 24e6], ["é,=1", 4, 8e6]]'
    holds '[.iterations[] | [.path, .tasks]] == [[[0], 8], [[1], 8]]'
    holds 'region(["increment"]) | .calls == 2 and .tasks == 12 and .work == 1 and .unit == "cells"'
    holds '.analysis.longest_chain == 3'
    local time
    time=$(jq -s '[.[].kernels[].parts[].time_s | .count * .mean] | add' "$1"/rank-?.json)
    holds "[.kernels[].time_s] | add | near($time; 1e-9)"
    run starprof export "$1" --to csv -o tasks.csv
    query tasks.csv 'select count(*) as tasks, sum(time_s) as time from t'
    holds ".[0] | .tasks == 16 and (.time | near($time; 1e-4))"
}

# Every later release must open these fixtures.
test_version_1_opens() {
    has_two_ranks_of_chains "$SOURCE/testing/fixtures/version-1/run-1"
}

test_version_2_opens() {
    local runs=$SOURCE/testing/fixtures/version-2
    has_two_ranks_of_chains "$runs/ranks"

    # "example_heat 512 5", with --sample.
    opened "$runs/samples"
    holds '.complete and .analysis.longest_chain == 100 and .sampling.lost == 0'
    holds 'kernel("diffuse") | .count == 200 and .flops == 100 * 10 * 1024 * 1024 and .samples == 205
           and .context_switches == 101 and (.submitted_at[0].source | endswith("heat.c:57"))
           and (.functions[0] | .name == "diffuse" and .samples == 204 and (.source | endswith("heat.c:23")))'
    holds '.sampling.owners[] | select(.name == "program").functions | map(.name) == ["residual_norm"]'

    # "data_solver spill" in 10 MiB, for which StarPU counted 112 transfers of 1 MiB each way.
    opened "$runs/transfers"
    holds '.complete and [.buses[], .analysis.transfers.links[] | [.transfers, .bytes / 1048576]] == [range(4) | [112, 112]]'
    holds '.memory_nodes[0] | [.peak_bytes, .limit_bytes, .refetched_bytes, .needed_bytes] | map(. / 1048576) == [10, 10, 112, 24]'
    holds '.analysis.transfers.moved_data[0].name | startswith("block \"B\"(")'

    # "cuda_solver copies" with --cuda-times, on the simulated GPU, whose log had kernels of 5.43922 ms in all.
    opened "$runs/cuda"
    holds '.complete and (kernel("pair").device_s | near(0.00543922; 1e-5))'
    holds '[.device_functions[] | [.name, .launches]] == [["solver::update<double>", 4], ["shared", 4]]'
    holds '[.device_copies[] | [.copies, .bytes]] == [[4, 655360], [4, 655360]]'
    run starprof export "$runs/cuda" --to csv -o tasks.csv
    query tasks.csv 'select sum(device_s) as time from t'
    holds '.[0].time | near(0.00543922; 1e-5)'

    # "hard_cases stuck", killed. Only rank-0.live tells what it was doing.
    opened "$runs/killed"
    holds '.complete == false and .waiting_tasks == 30 and kernel("quick").count == 20'
    holds '[.running[] | [.kernel, .time_s > 1]] == [["never_ends", true]]'

    # An import of fixtures/transfers.paje.
    opened "$runs/imported"
    holds '.complete and .ranks == 2 and [.kernels[] | [.name, .count]] == [["gemm", 1], ["back solve", 1]]'
    holds '[.analysis.transfers.links[] | [.transfers, .bytes]] == [[2, 3145728], [1, 1048576]] and .traffic[0].messages == 1'

    # "annotated chains {LENGTH}", twice for each length.
    opened "$runs/sweep"
    holds '.complete and [.configurations[] | [.settings.LENGTH, .runs]] == [["4", 2], ["1", 2]]'
    run starprof diff "$runs"/sweep/configuration-{1,2} --format json
    holds '.run | .before_runs == 2 and .after_runs == 2 and .measure == "makespan"' out
}

# Version 2 with verdicts from sums, data, lines, the times of messages and endings. The programs are gone.
test_version_2_opens_with_its_extensions() {
    cp -r "$SOURCE/testing/fixtures/version-2-extended" runs

    # "heat 512 5", without a trace and with --sample: 100 steps of 2 strips.
    opened runs/sums
    holds '.complete and kernel("diffuse").count == 200 and .analysis.efficiency.overall > 0'
    opened runs/samples
    holds 'kernel("diffuse") | .count == 200 and .functions[0].name == "diffuse" and (.submitted_at[0].source | endswith("heat.c:57"))'
    holds '.waits_at[0] | .count == 20 and (.source | endswith("heat.c:96"))'
    run starprof export runs/samples --to csv
    has_times 200 out 'from main \(heat\.c:89\)",W R R R,'

    # "stencil_ring 5 100" on two ranks; and "stencil_ring 3 8 segv 1".
    opened runs/ranks
    holds '.complete and kernel("update").count == 10'
    holds '[.traffic[] | [.messages, .bytes, .timed_messages, .quickest_bytes]] == [range(2) | [5, 500000, 5, 100000]]'
    opens_with runs/crashed 'Rank 1 on vm was killed by SIGSEGV while it ran doomed\.'

    # The journal of "starprof tune --range ROWS=128:1024 --set ROWS=1024 -- heat {ROWS} 50".
    opened runs/search
    holds '.script == "heat 128 50" and .pairs == 4 and (.trials | length) == 10 and .gain_low > 0.37 and .gain_high < 0.44'
}

# The fixture is an import of fixtures/tasks.rec, whose trace is of the resolved kind.
test_an_import_of_version_1_opens() {
    opened "$SOURCE/testing/fixtures/version-1-imported"
    holds '.complete and [.kernels[] | [.name, .count]] == [["update", 3], ["factor", 1]]'
    holds '.analysis | .longest_chain == 3 and (.critical_path_s | near(0.006; 1e-9)) and .time_s.runtime == null'
}

test_what_a_killed_ranks_trace_lacks_is_unknown() {
    fixture
    edit p/run-1/rank-1.json '.ranks[0] |= (.complete = false | .pruning |= map_values(0))'
    opened p
    holds 'region(["increment"]) | .calls == 2 and .work == null'
    holds '[.pruning[].rank] == [0]'
    run starprof report p --sections all
    lacks out '\<(nan|inf)\>'
}

test_an_idle_rank_shows_in_the_time_over_ranks() {
    fixture
    rm p/run-1/*.trace
    edit p/run-1/rank-1.json '.kernels = []'
    run starprof report p --sections kernels
    has out '^  \(all\) +2 .* 0 +1 .* 0 +100\.0%$'
}

test_insertions_that_did_nothing_are_named() {
    fixture
    edit p/run-1/rank-0.json '.ranks[0].pruning = {total: 10, exec: 5, comm: 2, changed: null, pruned: null}'
    edit p/run-1/rank-1.json '.ranks[0].pruning = {total: 10, exec: 5, comm: 1, changed: null, pruned: null}'
    run starprof report p --sections pruning
    has out 'did nothing on their rank: 7\. starprof_mpi_decide'
}

test_a_newer_version_is_refused() {
    fixture
    edit p/run-1/rank-1.json '.format = 2'
    refused 'rank-1.json has format version 2.*newer starprof' report p
    fixture
    printf '\3' | dd of=p/run-1/rank-1.trace bs=1 seek=16 conv=notrunc status=none
    refused 'rank-1.trace is a trace of version 3.*newer' report p
}

test_a_missing_rank_is_named() {
    fixture
    rm p/run-1/rank-0.* p/run-1/rank-1.trace
    edit p/run-1/rank-1.json '.world_size = 6'
    run starprof report p
    has out 'ranks 0, 2-5\.'
    opened p
    holds '.complete == false and .ranks == 1 and kernel("increment").count == 6'
}

# saved_despite CAUSE: the run is incomplete for that cause, and still has both ranks' tasks.
saved_despite() {
    opened p
    holds ".complete == false and any(.notes[]; test(\"$1\")) and kernel(\"increment\").count == 12"
}

test_damage_is_named_and_the_rest_is_saved() {
    fixture
    truncate -s 900 p/run-1/rank-1.json
    saved_despite 'rank-1.json is cut short'
    fixture
    echo 'no trace at all, but long enough for a header' >p/run-1/rank-0.trace
    saved_despite 'rank-0.trace'

    rm p/run-1/*.trace p/run-1/rank-1.json
    : >p/run-1/rank-0.json
    refused 'rank-0.json is empty' report p
    echo '<html>' >p/run-1/rank-0.json
    refused 'rank-0.json .*not a stored profile: line 1' report p
}

test_an_empty_trace_does_not_cost_the_other_ranks_theirs() {
    fixture
    : >p/run-1/rank-0.trace
    : >p/run-1/rank-1.json
    saved_despite 'rank-0.trace is empty'
    run starprof export p --to csv
    has_times 8 out '^[0-9]+,1,'
}

test_a_run_with_nothing_left_is_refused() {
    local size
    for size in 0 20; do
        fixture
        truncate -s 0 p/run-1/*.json
        truncate -s $size p/run-1/*.trace
        refused 'rank-1.json is empty' report p
    done
}

# A file is whole after each report, so it can be cut short with no mark of that in it.
test_a_trace_that_lacks_counted_tasks_is_incomplete() {
    fixture
    edit p/run-1/rank-1.json '.kernels[0].parts[0].time_s.count += 3'
    opened p
    holds '.complete == false and any(.notes[]; test("rank-1.trace"))'
    fixture
    rm p/run-1/rank-0.trace
    saved_despite 'rank-0.trace'
}

# As when a run-1 is copied from a cluster over an earlier run-1.
test_a_trace_beside_an_untraced_profile_is_refused() {
    fixture
    profile annotated chains 1
    cp p/run-1/rank-0.trace profile/run-1
    refused 'rank-0.trace is from another run' report profile
}

test_ranks_of_different_runs_do_not_mix() {
    fixture
    edit p/run-1/rank-1.json '.run = "other"'
    refused 'rank-1.json is from another run' report p
}

test_the_wrong_path_is_explained() {
    mkdir empty
    touch tasks.rec notes.txt
    refused 'absent: No such file' report absent
    refused 'empty holds no stored run' report empty
    refused 'starprof import tasks.rec' report tasks.rec
    refused 'notes.txt is a file' view notes.txt
}

test_the_newest_run_is_the_highest_number() {
    fixture
    cp -r p/run-1 p/run-9
    run env STARPROF_OUTPUT=p STARPU_PROFILING=1 annotated chains 1
    diff -r p/run-1 p/run-9
    opened p
    has err '3 runs.*p/run-10$'
    holds 'kernel("increment").count == 2'
    opened p/run-9/rank-1.json
    holds '.ranks == 2'
}

test_the_text_is_what_the_run_printed() {
    run env STARPROF_OUTPUT=p STARPU_PROFILING=1 STARPROF_REPORT=' Kernels,compact,' annotated chains 2
    mv err printed
    run starprof report p
    diff printed out
    lacks out '^Workers'
    run starprof report p --sections WORKERS,
    has out '^Workers'
    lacks out '^Kernels'
}

test_counts_past_32_bits_survive_a_merge_and_a_save() {
    fixture
    edit p/run-1/rank-0.json '.regions[0].parts[0].calls = 4294967297'
    edit p/run-1/rank-1.json '.regions[0].parts[0].calls = 8589934595'
    opened p
    holds 'region(["increment"]).calls == 12884901892'
    run starprof report p -o tables --format csv
    grep -q ',12884901892,' tables/*.csv
    run starprof report p
    has out ' 12884901892 '
}

test_names_stay_distinct_and_stay_text() {
    local long name steps=()
    long=$(printf 'x%.0s' {1..600})
    local names=("$long"{a,b} 'été 日本' 'a"b' 'a,b' 'a;b' '<script>' '%s%n' '=1+1' "'=1+1" '@a' $'a\nb' 'a\nb')
    for name in "${names[@]}"; do
        steps+=(named "$name")
    done
    STARPROF_MODE=trace profile annotated "${steps[@]}"
    jq -cn '$ARGS.positional | sort' --args "${names[@]}" >wanted
    jq -c '[.kernels[].name] | sort' report.json | diff wanted -
    jq -c '[.regions[].path[0]] | sort' report.json | diff wanted -

    run starprof report profile --format csv -o tables
    local table
    for table in tables/*.csv; do
        query "$table" 'select * from t'
        holds 'length > 0 and all(.[][]; test("^\\s*[=+@]") | not)'
    done
    run starprof report profile --format csv
    cmp out tables/kernels.csv
    query out 'select name from t'
    jq -c "[.[].name | ltrimstr(\"'\")] | sort" report.json | diff wanted -
}

test_a_decimal_comma_changes_nothing() {
    need localedef
    localedef -i de_DE -f UTF-8 ./comma || skip "the sources of locales are not installed"
    export ASAN_OPTIONS=detect_leaks=0 # glibc leaks its copy of LOCPATH
    local comma=(env LOCPATH="$PWD" LC_ALL=comma) format
    profile "${comma[@]}" annotated chains 2 say half
    has out '^half 0,5$'
    holds 'region(["increment"]).work == 0.5 and kernel("increment").time_s >= 0.0008'
    for format in text json csv; do
        run "${comma[@]}" starprof report profile --format $format
        LC_ALL=C starprof report profile --format $format | cmp - out
    done
}

test_csv_gives_the_table_that_is_asked_for() {
    fixture
    run starprof report p --table ' Workers'
    query out 'select rank, id from t'
    holds 'map([.rank, .id] | join(" ")) == ["0 0", "0 1", "1 0", "1 1"]'
    run starprof report p -o kernels.csv
    has kernels.csv '^name,count,'
    starprof report p --format csv -o /dev/stdout | cmp - kernels.csv
    refused 'valid values are .*workers' report p --table nothing
}

test_a_failed_write_leaves_the_old_file() {
    fixture
    echo old >report.txt
    exits 2 bash -c 'ulimit -f 1 && starprof report p -o report.txt'
    has err 'cannot write report.txt: File too large'
    equal "$(cat report.txt*)" old
    refused 'No space left' export p --to paje -o /dev/full
}

test_exports_open_in_their_readers() {
    need pj_dump
    fixture
    run starprof export p --to Paje -o trace.paje
    pj_dump trace.paje >dump
    run starprof export p --to perfetto -o report.json
    holds '[.traceEvents[] | select(.cat == "task")] | length == 16'
    # Some releases of Perfetto scale the times by this key, or flag an error for it.
    holds 'has("displayTimeUnit") | not'
    vite_accepts trace.paje
}

test_export_needs_a_trace_with_tasks() {
    profile annotated chains 1
    refused 'has no trace; record one with: starprof run --trace' export profile --to csv -o tasks.csv
    STARPROF_MODE=trace profile annotated
    refused 'has no task' export profile --to paje -o trace.paje
    [[ ! -e tasks.csv && ! -e trace.paje ]] || fail "an empty export is left"
}

# The real ViTE waits for a person, so a script in its place keeps the file that it is given.
test_view_prefers_fxts_trace() {
    fixture
    mkdir tools scratch
    # shellcheck disable=SC2016 # the script's argument
    printf '#!/bin/sh\ncp "$1" viewed\n' >tools/vite
    chmod +x tools/vite
    TMPDIR=$PWD/scratch PATH=$PWD/tools:$PATH run starprof view p
    starprof export p --to paje | cmp - viewed
    rmdir scratch

    mkdir p/run-1/fxt
    echo theirs >p/run-1/fxt/paje.trace
    PATH=$PWD/tools:$PATH run starprof view p
    equal "$(<viewed)" theirs
    exits 2 env PATH=/absent "$BUILD/bin/starprof" view p
    has err 'Install ViTE'
}
