# shellcheck shell=bash
# Transfers and memory nodes, on disks and on OpenCL. data_solver prints StarPU's bus counters.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

paje=$SOURCE/testing/fixtures/transfers.paje

# With one worker, since StarPU's counters have no lock, and now and then lose one of two transfers at once.
swap_beyond() {
    mkdir -p disk
    export STARPU_NCPU=1
    export STARPU_LIMIT_CPU_MEM=$1 STARPU_DISK_SWAP=$PWD/disk STARPU_DISK_SWAP_BACKEND=unistd STARPU_DISK_SWAP_SIZE=100
}

traced() {
    rm -rf profile
    profile STARPROF_MODE=trace "$@"
}

links_equal_counters() {
    holds "[.analysis.transfers.links[] | [.source, .transfers, .bytes]] | length > 0 and sort == ($(<out) | sort)"
}

# finding KIND REGEX: whatever else a busy machine adds.
finding() {
    holds "[.analysis.stages[].findings[] | select(.kind == \"$1\").text] | any(test(\"$2\"))"
}

test_data_that_does_not_fit_is_named_with_its_size() {
    swap_beyond 10
    traced data_solver spill
    links_equal_counters
    holds '.memory_nodes | map(.id) == [0, 1] and (.[0] | .limit_bytes == 10 * 1048576 and .peak_bytes <= .limit_bytes
           and .peak_bytes >= 9 * 1048576 and .needed_bytes == 24 * 1048576)'
    # Every block was made in the main memory, and only a task there writes it.
    holds '.memory_nodes[0].refetched_bytes == (.buses[] | select(.source == "Disk 0").bytes)'
    holds '.analysis.transfers.moved_data | length == 10 and all(.name | test("^block \"B\"\\([0-9]+,-1\\)$"))'
    finding memory 'holds 10 MiB, and at least 24 MiB .* 14 MiB too much.*raise STARPU_LIMIT_CPU_MEM to 24 or more'
    holds '[.analysis.stages[].findings[].text] | all(test("prefetch|pin the") | not)'

    # In a large run the finding comes from a slice, which is gone when the report is written.
    run env STARPROF_SLICE=100 starprof report profile --format json -o report.json
    holds '[.analysis.stages[].findings[] | select(.kind == "memory").try | keys[]] | unique == ["STARPU_LIMIT_CPU_MEM"]'
}

test_memory_is_measured_without_a_trace() {
    swap_beyond 10
    profile data_solver spill
    holds '.memory_nodes[0] | .peak_bytes >= 9 * 1048576 and .peak_bytes <= 10 * 1048576'
    holds '.memory_nodes[0].refetched_bytes == (.buses[] | select(.source == "Disk 0").bytes)'
    has err '^Memory nodes'
    holds '[.analysis.findings[].kind] | any(. == "memory") and all(. != "transfers")'
}

test_data_that_fits_is_no_finding() {
    swap_beyond 90
    traced data_solver spill
    holds '.memory_nodes[0] | .peak_bytes == 24 * 1048576 and .refetched_bytes == 0'
    holds '[.analysis.findings[].kind] | all(. != "memory")'
}

test_a_programs_own_interfaces_are_traced() {
    traced data_solver own_interfaces
    links_equal_counters
    holds '[.analysis.transfers.moved_data[] | [.name, .transfers, .round_trips, .refetched_bytes]] | sort ==
           [["calling", 6, 3, 0], ["packed", 6, 3, 0]]'
}

test_a_method_that_the_program_changes_is_called() {
    traced data_solver changed_method
    links_equal_counters
}

test_a_constant_interface_is_left_alone() {
    traced data_solver own_interfaces 1
    holds '[.buses[].transfers] == [6, 6] and any(.notes[]; test("interface of the program is constant"))'
}

test_written_data_is_not_fetched_again() {
    profile data_solver writes
    holds '[.memory_nodes[].refetched_bytes] == [0, 0] and .buses[0].transfers >= 5'
    traced data_solver writes
    links_equal_counters
    holds '[.memory_nodes[].refetched_bytes] == [0, 0]'
    holds '[.analysis.transfers.moved_data[] | .name] == ["written", "next"]'
}

test_transfers_count_inside_windows_and_end_when_they_do() {
    traced data_solver windows
    holds '[.buses[].transfers] == [3, 3]'
    holds '.analysis.transfers.links[] | .transfers == 3 and .busy_s >= 0.06'
    holds '([.analysis.transfers.links[].busy_s] | add) <= .wall_s'
    run starprof report profile --from 0 --format json
    holds '[.buses[].transfers] == [3, 3]' out
}

test_bouncing_data_is_named() {
    traced data_solver bouncing
    links_equal_counters
    finding transfers 'Data bounces.* ball, with 15 round trips'
}

test_a_saturated_link_is_told_from_late_prefetching() {
    export STARPU_NCPU=1
    traced STARPU_SCHED=dmda data_solver streaming 1000
    finding transfers 'A saturated link: transfers from Disk 0 to '
    holds '[.analysis.findings[].text] | all(test("dmda|pin") | not)'
    traced STARPU_SCHED=eager STARPU_PREFETCH=0 data_solver streaming 30000
    finding transfers 'Late prefetching.*unset STARPU_PREFETCH'
    holds '.analysis.transfers.hidden_share < 0.05'
}

use_opencl() {
    need OPENCL opencl_solver
    export STARPU_OPENCL_ON_CPUS=1 STARPU_NOPENCL=1 STARPU_NCPU=1 STARPU_HOME=$PWD POCL_CACHE_DIR=$PWD
    opencl_solver ping_pong || { (($? == 77)) || fail "it fails with starprof off"; skip "there is no OpenCL device"; }
}

test_a_devices_transfers_equal_the_counters() {
    use_opencl
    traced opencl_solver ping_pong
    holds '[.analysis.transfers.links[] | [.transfers, .bytes, .busy_s > 0]] == [[5, 81920, true], [5, 81920, true]]'
    holds '.memory_nodes[1] | (.name | test("OpenCL")) and .peak_bytes >= 16384 and .refetched_bytes == 0'
    holds '[.analysis.transfers.moved_data[].round_trips] == [5]'
}

test_a_run_with_dmda_and_pinned_memory_is_advised_neither() {
    use_opencl
    traced STARPU_SCHED=dmda data_solver device_stream
    links_equal_counters
    finding transfers 'saturated link|Late prefetching'
    holds '[.analysis.stages[].findings[].text] | all(test("dmda|pin") | not)'
}

test_exports_hold_the_transfers_and_the_use_of_memory() {
    swap_beyond 10
    traced data_solver spill
    local count bytes
    count=$(jq '[.buses[].transfers] | add' report.json) bytes=$(jq '[.buses[].bytes] | add' report.json)
    run starprof export profile --to perfetto
    holds "[.traceEvents[] | select(.cat == \"transfer\").args] | length == $count and (map(.bytes) | add) == $bytes
           and all(.data | startswith(\"block\"))" out
    holds '[.traceEvents[] | select(.ph == "C" and .name != "Disk 0").args.bytes] | max | . >= 9e6 and . <= 10485760' out
    need pj_dump
    run starprof export profile --to paje -o trace.paje
    run pj_dump trace.paje
    has_times "$count" out '^State, [^,]*Disk 0[^,]*, transfer,'
    has out '^Variable, memory of Disk 0, used'
    vite_accepts trace.paje
}

test_an_import_has_the_transfers_that_were_traced() {
    need FXT
    swap_beyond 10
    run env STARPU_FXT_TRACE=1 data_solver spill
    local counters
    counters=$(jq -c 'map(.[1:]) | sort' out)
    run starprof import "$(fxt_file)" -o p
    opened p
    holds "[.buses[] | [.transfers, .bytes]] | sort == $counters"
    holds '.memory_nodes[0] | .peak_bytes <= 10 * 1048576 and .limit_bytes == null and .needed_bytes == 24 * 1048576'
    holds '.memory_nodes[0].refetched_bytes == (.buses[] | select(.destination == "NUMA 0").bytes)'
    holds '.analysis.transfers.moved_data | all(.name | test("^block \"B\"\\([0-9]+,-1\\)$"))'
    finding memory 'never held more than 10 MiB, and at least 24 MiB'
    holds '[.analysis.stages[].findings[].kind] | all(. != "scheduling")'

    local figures='[.buses, [.kernels[] | [.name, .count, (.time_s * 1e5 | round)]]]'
    jq -c "$figures" report.json >whole
    run starprof import p/run-1/fxt/paje.trace -o alone
    opened alone
    equal "$(jq -c "$figures" report.json)" "$(<whole)" "a Paje trace alone"
    holds '.memory_nodes[0].refetched_bytes == null'
    holds '.analysis.transfers.moved_data[] | .refetched_bytes == null and .round_trips == null'
    holds '[.analysis.stages[].findings[].text] | length > 0 and all(test("bounces") | not)'

    run starprof import p/run-1/fxt/{tasks.rec,comms.rec,data.rec,paje.trace} -o listed
    refused 'has none of the tasks of tasks.rec' import p/run-1/fxt/tasks.rec "$paje" -o mixed
}

test_an_import_tells_waits_for_data_from_scheduling() {
    need FXT
    run env STARPU_FXT_TRACE=1 STARPU_NCPU=1 STARPU_PREFETCH=0 data_solver streaming 0
    run starprof import "$(fxt_file)" -o p
    opened p
    # Between the first task's start and the last one's lie 23 transfers of 10 ms.
    holds '.analysis.time_s | .transfers >= 0.229 and .runtime == null'
    holds '.analysis.findings[0].kind == "transfers"'

    run starprof import p/run-1/fxt/tasks.rec -o alone
    opened alone
    holds '.analysis | .time_s.transfers == null and (.findings[0].text | test("or waits for data: import paje.trace"))'
}

# After gemm, the GPU asks for data at 9.5 ms, and starts a task at 12. Only the transfer that ends at 10 makes that a wait.
test_a_paje_trace_has_the_waits_for_its_transfers() {
    sed -e '/^19 10.0/i 9 9.4 pu 0_p 5\n10 9.5 0_w0 WS "Fi"' \
        -e '/^20 12.0/i 20 12.0 0_w0 WS "gemm" 8 0_5 2.0 3 -1\n10 13.0 0_w0 WS "I"' \
        "$paje" >waits.paje
    run starprof import waits.paje -o p
    opened p
    holds '.analysis.time_s.transfers | near(0.0025; 1e-9)'
    # It may have driven that transfer itself from 9.2 ms, unless it then slept.
    sed -e '/^9 9.4 pu/d' -e '/^10 9.5 0_w0/i 9 9.1 pu 0_p 5\n10 9.2 0_w0 WS "P"' waits.paje >driven.paje
    run starprof import driven.paje -o p
    opened p
    holds '.analysis.time_s.transfers | near(0.0028; 1e-9)'
    sed '/^10 9.5 0_w0/i 10 9.3 0_w0 WS "Sl"' driven.paje >slept.paje
    run starprof import slept.paje -o p
    opened p
    holds '.analysis.time_s.transfers | near(0.0025; 1e-9)'
    sed /com_3/d waits.paje >none.paje
    run starprof import none.paje -o p
    opened p
    holds '.analysis.time_s.transfers == null'
}

# In the fixture, a GPU gets A(1,0) from 2 to 4 ms and an unnamed buffer from 3 to 7, runs gemm from 5 to 9, and
# gives the first back from 9 to 10. Rank 0 then sends it to rank 1.
test_a_paje_trace_alone_imports_as_far_as_it_goes() {
    run starprof import "$paje" -o p
    opened p
    holds '.complete and .ranks == 2 and [.workers[].name] == ["CUDA 0_0", "CPU 0"]'
    holds '[.kernels[] | [.name, .count, .flops]] == [["gemm", 1, 2e9], ["back solve", 1, null]]'
    holds 'kernel("gemm").time_s | near(0.004; 1e-9)'
    holds '[.memory_nodes[] | [.rank, .name, .peak_bytes]] == [[0, "NUMA 0", 0], [0, "CUDA 0", 3145728], [1, "NUMA 0", 0]]'
    holds '[.buses[] | [.source, .transfers, .bytes]] == [["NUMA 0", 2, 3145728], ["CUDA 0", 1, 1048576]]'
    holds '.analysis.transfers.links[0] | (.busy_s | near(0.005; 1e-9)) and (.hidden_share | near(0.4; 1e-9))'
    holds '[.analysis.transfers.moved_data[].name] | sort == ["A(1,0)", "data 1"]'
    holds '[.traffic[] | {rank, destination, messages, bytes}] == [{rank: 0, destination: 1, messages: 1, bytes: 1048576}]'
    holds '.analysis | .time_s.communication == null and any(.caveats[]; test("Some dependencies are not"))'

    local figures='del(.run, .notes)' change
    jq "$figures" report.json >clean
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/\([0-9]\)\.\([0-9]\)/\1,\2/g' '1s/^/# a comment\n/'; do
        rm -r p
        sed "$change" "$paje" >changed
        run starprof import changed -o p
        opened p
        jq "$figures" report.json | diff clean - || fail "the result differs after: $change"
    done
}

test_data_rec_names_what_a_link_cannot() {
    printf '%s\n' 'Handle: a0' 'MPIRank: 0' 'Name: A' 'Coordinates: 1 0 7' '' 'Handle: b0' 'MPIRank: 0' 'Name: work' >data.rec
    run starprof import "$paje" data.rec -o p
    opened p
    holds '[.analysis.transfers.moved_data[].name] | sort == ["A(1,0,7)", "work"]'
}

test_a_damaged_or_foreign_paje_trace_is_explained() {
    sed '/com_3/q' "$paje" | sed 's/^19 4.0/19 four/' >cut.paje
    run starprof import cut.paje -o p
    opened p
    holds '.complete == false and any(.notes[]; test("line [0-9]+ and 0 more cannot be read")) and .buses[0].transfers == 1'
    run starprof export p --to paje -o ours.paje
    refused "ours.paje has none of StarPU's workers" import ours.paje -o q
    refused 'is a second Paje trace' import "$paje" cut.paje -o q
}
