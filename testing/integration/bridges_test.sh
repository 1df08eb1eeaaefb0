# shellcheck shell=bash
# Bridges: gprof and perf end to end, ITT's, NVTX's and LIKWID's real parts, and a recording stand-in for the rest.

export STARPROF_AUTOSTART=0 STARPROF_REPORT=none
recording_tool=$BUILD/testing/integration/programs/librecording_tool.so

is_built() {
    grep -Eq "^#define SP_BRIDGES .*$1" "$BUILD/runtime/config.h"
}

choose() {
    is_built "$1" || skip "this build has no $1 bridge"
    export STARPROF_BRIDGES=$1
}

# stand_in_for LIBRARY: the loader finds the recording tool under that name.
stand_in_for() {
    ln -s "$recording_tool" "$1"
    export LD_LIBRARY_PATH=$PWD
}

calls_are() {
    equal "$(paste -sd ' ' calls)" "$*" calls
    rm calls
}

shows_only_the_windows() {
    has "$1" in_first_window
    has "$1" in_second_window
    lacks "$1" only_outside
}

test_gprof_sees_only_the_windows() {
    need gprof bridged_pg
    run bridged_pg samples
    gprof -b -p "$(command -v bridged_pg)" >whole
    has whole only_outside

    choose gprof
    run bridged_pg samples
    lacks err .
    gprof -b -p "$(command -v bridged_pg)" >flat
    shows_only_the_windows flat
    has_times 2 flat '^ *[1-9][0-9.]+ .* in_(first|second)_window$'

    run env STARPROF_MODE=off bridged_pg samples
    gprof -b -p "$(command -v bridged_pg)" >whole
    has whole only_outside
}

test_perf_sees_only_the_windows() {
    choose perf
    need perf
    local record=(perf record -e cpu-clock --no-buildid-cache -o perf.data)
    "${record[@]}" true >/dev/null 2>&1 || skip "perf may not record here"
    mkfifo control answer
    exec 5<>control 6<>answer
    for STARPROF_PERF_CONTROL in fifo:control,answer fd:5,6; do
        export STARPROF_PERF_CONTROL
        run "${record[@]}" --control="$STARPROF_PERF_CONTROL" -- bridged samples
        perf report -i perf.data --stdio --sort symbol >symbols 2>/dev/null
        has symbols only_outside # what precedes starprof's first call

        run "${record[@]}" --delay=-1 --control="$STARPROF_PERF_CONTROL" -- bridged samples
        lacks err '^starprof:'
        perf report -i perf.data --stdio --sort symbol >symbols 2>/dev/null
        shows_only_the_windows symbols
    done
}

test_perf_set_up_wrongly() {
    choose perf
    mkfifo unread
    echo precious >file
    local value cause
    while IFS='|' read -r value cause; do
        run env STARPROF_PERF_CONTROL="$value" bridged regions a
        has_times 1 err .
        has err "^starprof: the perf bridge is off: .*$cause"
    done <<'END'
|needs STARPROF_PERF_CONTROL=fifo:
unread|needs STARPROF_PERF_CONTROL=fifo:
fifo:a,b,c|needs STARPROF_PERF_CONTROL=fifo:
fifo:absent|"absent", which is no FIFO
fifo:file|"file", which is no FIFO
fd:77|"77", which is no FIFO
 FIFO:unread, |no perf has "unread" open
END
    equal "$(<file)" precious
}

test_vtune_through_the_itt_library() {
    choose vtune
    export INTEL_LIBITTNOTIFY64=$recording_tool INTEL_ITTNOTIFY_GROUPS=all
    run env STARPROF_BRIDGES=ITT bridged regions a a
    lacks err .
    calls_are '__itt_pause() __itt_resume() __itt_string_handle_create(a) __itt_task_begin(a)' \
        '__itt_task_begin(a) __itt_task_end(starprof) __itt_task_end(starprof) __itt_pause()'
}

test_likwid_gets_tags_that_it_takes() {
    choose likwid
    stand_in_for liblikwid.so.5
    export LIKWID_FILEPATH=markers
    run bridged regions 'a b' c 'a b'
    calls_are 'likwid_markerInit() likwid_markerStartRegion(starprof-window)' \
        'likwid_markerStartRegion(a\x20b) likwid_markerStartRegion(c)' \
        'likwid_markerStopRegion(c) likwid_markerStopRegion(a\x20b)' \
        'likwid_markerStopRegion(starprof-window) likwid_markerClose()'

    run bridged regions "$(printf '%0200d' 1)" "$(printf '%0200d' 2)"
    equal "$(grep -E 'StartRegion\(0.{1,98}\)$' calls | sort -u | wc -l)" 2 "distinct short tags"
}

# With no counters to program, LIKWID's own library says so and ignores the markers.
test_likwid_itself_is_reached() {
    choose likwid
    grep -q '^#define SP_LIKWID_LIBRARY "/' "$BUILD/runtime/probe/bridges/built.h" || skip "LIKWID is not installed"
    run env LIKWID_FILEPATH=markers bridged regions a
    has err 'without Marker API'
    lacks err '^starprof:'
}

test_caliper_gets_the_regions_that_are_kept() {
    choose caliper
    stand_in_for libcaliper.so.2
    run env STARPROF_REGIONS=-hidden bridged regions a hidden 'b c'
    calls_are 'cali_init() cali_begin_region(a) cali_begin_region(b c) cali_end_region(b c) cali_end_region(a)'

    run bridged fork
    calls_are 'cali_init()'
}

test_hpctoolkit_samples_inside_windows() {
    choose hpctoolkit
    [[ -z $SANITIZE ]] || skip "a sanitizer must be loaded first"
    run env LD_PRELOAD="$recording_tool" bridged regions a
    calls_are 'hpctoolkit_sampling_stop() hpctoolkit_sampling_start() hpctoolkit_sampling_stop()'
}

test_nvtx_gets_windows_regions_and_iterations() {
    choose nvtx
    run bridged regions a
    has_times 1 err .
    has err 'the nvtx bridge is off: .*nsys profile'

    export NVTX_INJECTION64_PATH=${recording_tool%/*}/librecording_nvtx.so
    run bridged regions a 'b c' a
    lacks err .
    calls_are 'start(&window@starprof) push(&a@starprof) push(&b c@starprof) push(&a@starprof)' \
        'pop(@starprof) pop(@starprof) pop(@starprof) end(@starprof)'
    run bridged iterations
    calls_are 'start(&window@starprof) push(&a@starprof) push(iteration 2@starprof iterations) pop(@starprof)' \
        'push(iteration 3@starprof iterations) pop(@starprof iterations) end(@starprof) pop(@starprof iterations)'
}

test_the_list_forgives_and_a_missing_tool_warns_once() {
    choose caliper
    stand_in_for libcaliper.so.2
    run env STARPROF_BRIDGES=' Caliper , tau,VTUNE,likwid, hpctoolkit,gprof,caliper,' bridged regions a
    calls_are 'cali_init() cali_begin_region(a) cali_end_region(a)'
    has_times 5 err .
    has err '"tau" is unknown.*vtune, likwid, caliper, hpctoolkit, gprof, perf'
    local name cure
    for name in vtune:-start-paused 'likwid:likwid-perfctr -m' hpctoolkit:--delay-sampling gprof:-pg; do
        cure=${name#*:} name=${name%%:*}
        is_built "$name" || cure=-DSTARPROF_WITH_${name^^}=ON
        has err " $name bridge.*$cure"
    done
}

test_a_tool_that_is_not_chosen_costs_nothing() {
    stand_in_for libcaliper.so.2
    run env STARPU_PROFILING=1 INTEL_LIBITTNOTIFY64="$recording_tool" LIKWID_FILEPATH=markers LD_DEBUG=files \
        bridged regions a
    has err 'file=libstarprof'
    lacks err 'caliper|likwid|recording_tool'
    [[ ! -e calls ]] || fail "a tool was called: $(<calls)"
}
