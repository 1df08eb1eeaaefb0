# shellcheck shell=bash
# Devices beside cores: their tasks' times on a real OpenCL device, and imports whose answers are known.

# on_device SCENARIO [OPTION...]: leaves the report in report.json, and the kernels' own time in $busy.
on_device() {
    need OPENCL pipelined_solver
    export STARPU_OPENCL_ON_CPUS=1 STARPU_NOPENCL=1 STARPU_NCPU=1 STARPU_HOME=$PWD POCL_CACHE_DIR=$PWD
    export STARPU_WORKERS_NOBIND=1
    starprof run -o profile "${@:2}" -- pipelined_solver "$1" >out 2>err ||
        { (($? == 77)) || fail "pipelined_solver $1 fails" && skip "there is no OpenCL device"; }
    busy=$(head -n 1 out)
    # The cores' kernels sleep, and the device's are compiled before the first task. Both rightly get findings.
    starprof report profile --format json |
        jq '.analysis.findings |= map(select(.kind | IN("blocked", "serial") | not))' >report.json
}

# StarPU's own times are 40% of the truth here. Beside busy processes the host sees ends late, and
# times are longer than the kernels' own.
test_a_queued_task_starts_when_the_one_before_ends() {
    on_device queued
    holds "kernel(\"work\") | .count == 20 and .time_s > 0.8 * $busy"
    holds ".workers[] | select(.kind != \"CPU\") | .exec_s > 0.8 * $busy and .exec_s < .total_s and .callback_s < $busy / 4"
    holds 'kernel("work") | has("asleep_s") and [.off_cpu_s, .asleep_s, .system_s, .page_faults] == [null, null, null, null]'
    has_times 1 err '^ *OpenCL 0 is .* GiB\.$|^ *OpenCL 0 is .{80}'
    lacks err 'OpenCL 0 \('

    STARPU_PROFILING=1 on_device queued --trace
    holds "kernel(\"work\").time_s > 0.8 * $busy"
    holds '.analysis | .time_s.executing > 0.85 * .makespan_s and .time_s.scheduling < 0.15 * .makespan_s'
    holds '.analysis.stages[0].findings[0] | .kind == "shared_cores" or (.text | test("GPU .* is the limit.* no version"))'
}

# The device is mostly idle in both, and the callbacks are what to mend.
test_callbacks_are_no_time_of_the_device() {
    on_device outlasted --trace
    holds 'kernel("work").time_s < 0.5 * .analysis.makespan_s and .analysis.findings[0].kind == "runtime"'
    on_device synchronous --trace
    holds 'kernel("work").time_s < 0.75 * .analysis.makespan_s and .analysis.findings[0].kind == "runtime"'
}

# Kernels of 1 ms, each queued behind callbacks of 60 ms.
test_a_kernel_that_ends_during_callbacks_has_no_time() {
    on_device outlasted
    holds 'kernel("work") | .count == 20 and .untimed_tasks >= 10'
    has err 'tasks of work ended on their device'
    on_device outlasted --trace
    run starprof export profile --to csv
    holds "kernel(\"work\").untimed_tasks == $(awk -F, 'NR > 1 && $9 == ""' out | wc -l)"
}

test_tasks_pinned_to_the_slow_kind_are_misplaced() {
    on_device split_evenly --trace
    holds '.analysis | .area_bound_s < 0.6 * .makespan_s'
    holds '.analysis.findings[0] | .kind == "placement" and (.text | test("10 tasks of work .* pins them"))'
}

# tasks.rec from lines of "WORKER MEMORY_NODE KERNEL COUNT MILLISECONDS": each worker runs its lines in turn.
import_rows() {
    awk '{
        for (i = 0; i < $4; i++) {
            printf "Name: %s\nJobId: %d\nWorkerId: %d\nMemoryNode: %d\nSubmitTime: 0.5\n", $3, ++job, $1, $2
            printf "StartTime: %f\nEndTime: %f\n\n", 1 + ended[$1], 1 + ended[$1] + $5
            ended[$1] += $5
        }
    }' >tasks.rec
    rm -rf profile
    run starprof import tasks.rec -o profile
    starprof report profile --format json >report.json
}

# predicts FILTER OPTION...
predicts() {
    run starprof predict profile --format json "${@:2}"
    holds "$1" out
}

test_an_even_split_has_a_true_bound_and_its_cores_multiply() {
    import_rows < <(echo "0 1 mm 20 1" && printf '%d 0 mm 20 50\n' 1 2 3 4)
    holds '.analysis | (.area_bound_s | near(0.1 / 1.08; 1e-6)) and [.findings[].kind] == ["placement"]'
    predicts '(.makespan_s | near(0.5; 1e-6)) and .devices == 1 and any(.caveats[]; test("stay on their kind"))' \
        --workers 8
    predicts '.makespan_s | near(0.05; 1e-6)' --devices 2
    predicts '.makespan_s | near(1.25; 1e-6)' --devices 0
    run starprof report profile
    has out '^ +mm +memory node 1 +20 +20\.0 ms +0\.5% +1\.00 ms +50\.0$'
}

test_more_cores_take_over_tasks_of_a_busy_device() {
    import_rows < <(echo "0 1 mm 400 1" && printf '%d 0 mm 100 4\n' 1 2)
    predicts '.makespan_s | near(0.2; 0.02)' --workers 8
    predicts '.makespan_s == .replayed_s' --workers 2
}

test_workers_in_one_memory_are_streams_unless_they_follow_the_cores() {
    import_rows < <(printf '%d 1 mm 10 10\n' 0 1 3 && echo "4 0 host 10 10")
    holds '.analysis.time_s.executing | near(0.2; 1e-6)'
    holds '[.workers[].occupied_s | numbers] | length == 3 and (add | near(0.1; 1e-6))'
    predicts '.devices == 1 and (.makespan_s | near(0.1; 1e-6))'
    import_rows < <(echo "0 0 host 10 10" && printf '%d 1 mm 10 10\n' 1 2 3)
    holds '.analysis.time_s.executing | near(0.4; 1e-6)'
}

test_devices_in_several_memories_are_one_kind() {
    import_rows < <(printf '%s\n' "0 1 mm 60 1" "1 2 mm 60 1" "2 0 host 10 1")
    predicts '.devices == 2'
    predicts '.makespan_s | near(0.04; 1e-6)' --devices 3
}

# Each GPU could have run 505 of the 1,010 tasks, however many cores stand by.
test_idle_cores_do_not_hide_an_idle_gpu() {
    import_rows < <(printf '%s\n' "0 1 mm 1000 1" "1 2 mm 10 1" && seq -f '%g 0 host 1 1' 2 31)
    holds '.analysis.findings[0] | .kind == "scheduling" and (.cost_s | near(0.495; 0.01))'
}

test_a_faster_kind_with_too_much_work_is_not_called_the_wrong_one() {
    import_rows < <(echo "0 1 mm 1000 1" && printf '%d 0 mm 1 2\n' 1 2 3 4)
    holds '.analysis.findings[0] | .kind == "placement" and (.text | startswith("Too much work went to one kind"))'
}

test_a_prediction_for_devices_needs_their_times() {
    import_rows <<<"0 0 mm 10 1"
    exits 2 starprof predict profile --devices 1
    has err 'had no device'
    import_rows < <(printf '%s\n' "0 1 only_there 10 1" "1 0 mm 10 1")
    exits 2 starprof predict profile --devices 0
    has err 'only_there ran only on a device'
    local bad
    for bad in -1 1.5 many; do
        exits 2 starprof predict profile --devices "$bad"
        has err 'whole number from 0'
    done
}
