# shellcheck shell=bash disable=SC2016 # jq's variables
# A solver with no call of starprof's: every task is measured, and the program behaves as without us.

test_known_kernels_come_back_with_their_figures() {
    profile plain_solver known_times
    holds '[.kernels[] | {(.name): .count}] | add == {timed: 60, copy: 20, instant: 7}'
    holds '[.kernels[].time_s] | . == (sort | reverse)'
    holds 'kernel("timed").flops == 360e6 and kernel("copy").flops == null and kernel("copy").bytes == 320000'
    holds 'kernel("instant").workers[] | .gflops_mean == null and .time_mean_s >= 0'

    # StarPU's times enclose the kernel's own, so a mean is at least the kernel's and a rate at most.
    jq -s --slurpfile report report.json '. as $own | $report[0] + {rows: [$report[0].kernels[] |
        select(.name == "timed").workers[] | . as $row | [$own[] | select(.worker == $row.id).time] |
        {$row, count: length, mean: (add / length), gflops: (map(6e-3 / .) | add / length)}]}' out >both.json
    holds '.rows[] | .row.count == .count and .row.time_mean_s >= .mean and .row.gflops_mean <= .gflops' both.json
    holds '([.rows[] | .gflops * .count] | add) as $own | [.rows[] | .row.gflops_mean * .count] | add |
           near($own; 0.2)' both.json

    has err '^  timed +60 '
    has err '^  copy +20 .*s +- +-$'
    lacks err 'nan|inf'
    fits_the_page err
}

test_counts_and_times_equal_starpus_own_trace() {
    need FXT
    profile STARPU_FXT_TRACE=1 plain_solver known_times
    starpu_fxt_tool -i "$(fxt_file)" >tool.log 2>&1
    awk -v RS= '{ name = worker = ""
                  for (i = 1; i < NF; i++) {
                      if ($i == "Name:") name = $(i + 1)
                      if ($i == "WorkerId:") worker = $(i + 1)
                      if ($i == "StartTime:") start = $(i + 1)
                      if ($i == "EndTime:") end = $(i + 1)
                  }
                  if (worker != "") count[name " " worker]++
                  if (name == "timed") time += end - start }
                END { for (key in count) print key, count[key]; print time / 1e3 >"seconds" }' tasks.rec | sort >theirs
    jq -r '.kernels[] | .name as $name | .workers[] | "\($name) \(.id) \(.count)"' report.json | sort >ours
    [[ -s theirs ]]
    diff theirs ours
    # The two read their clocks a little apart, and a worker may lose its core in between.
    holds "kernel(\"timed\").time_s | near($(<seconds); 0.1)"
}

test_wall_and_busy_time_are_kept_apart() {
    profile plain_solver both_busy
    holds '.wall_s >= 0.3 and kernel("work").time_s >= 0.6 and kernel("work").time_s <= 2 * .wall_s'
    holds '.wall_s as $wall | .workers[] | .exec_s >= 0.3 and .exec_s <= .total_s and .total_s <= $wall'
    holds '.workers[] | .exec_s as $exec | .efficiency * .total_s | near($exec; 1e-9)'
    holds '([.workers[].exec_s] | add) as $exec | kernel("work").time_s | near($exec; 1e-6)'
}

test_kernels_are_named_by_codelet_model_task_or_symbol() {
    profile plain_solver names
    holds '[.kernels[] | {(.name): .count}] | add ==
           {by_codelet: 1, by_model: 2, by_task: 3, first_unnamed: 4, second_unnamed: 5}'
}

test_unnamed_kernels_of_a_stripped_program_stay_apart() {
    need strip
    strip -o stripped "$(command -v plain_solver)"
    profile ./stripped names
    holds '[.kernels[] | select(.name | test("^stripped\\+0x[0-9a-f]+$")).count] | sort == [4, 5]'
}

test_the_programs_callbacks_and_kinds_of_task_work() {
    export STARPU_PREFETCH=0 # with it, StarPU 1.4 aborts on a task that is submitted again early
    run unlinked_solver callbacks
    profile plain_solver callbacks
    holds '[.kernels[] | {(.name): .count}] | add ==
           {with_callback: 4, regenerated: 50, resubmitted: 50, restarted: 300, odd: 50, even: 50}'
    holds '.notes == []'
}

test_a_task_keeps_the_profiling_info_that_the_program_gave_it() {
    run env STARPU_PROFILING=1 unlinked_solver own_profiling_info
    local mode
    for mode in stats trace; do
        profile STARPROF_MODE=$mode plain_solver own_profiling_info
        holds 'kernel("work") | .count == 12 and .time_s >= 12 * 199e-6'
        holds '.notes == []'
    done
}

test_a_parallel_task_counts_once_and_keeps_its_team_busy() {
    profile STARPU_SCHED=peager plain_solver parallel
    holds 'kernel("team").count == 10 and .notes == []'
    holds '.workers[].exec_s >= 0.02'
}

test_direct_iteration_calls_are_picked_up() {
    export STARPROF_REPORT=iterations
    profile plain_solver direct_iterations
    holds '[.iterations[] | [.path, .tasks]] ==
           [[[0], 1], [[0, 10], 2], [[0, 11], 2], [[1], 1], [[1, 10], 3], [[1, 11], 3],
            [[2], 1], [[2, 10], 4], [[2, 11], 4]]'
    has err '^  1\.11 +3 '
}

test_starpu_may_start_twice() {
    profile plain_solver twice
    has_times 2 err '^starprof report'
    holds 'kernel("work").count == 15 and (.workers | length) == 2'
}

test_one_report_comes_however_the_program_ends() {
    local scenario
    for scenario in few no_shutdown shutdown_at_exit forks; do
        profile plain_solver $scenario
        has_times 1 err '^starprof report'
        holds 'kernel("work").count == 10 and .complete'
    done
}

test_a_report_into_a_closed_pipe_does_not_end_the_program() {
    mkfifo pipe
    # shellcheck disable=SC2094 # its one reader is closed at once
    exec 3<>pipe 4>pipe 3<&-
    STARPU_PROFILING=1 STARPROF_REPORT=kernels,nonsense env --default-signal=PIPE plain_solver few 2>&4
}

test_a_run_with_no_task_says_so() {
    profile plain_solver no_tasks
    has err 'no task ended inside a measuring window'
    lacks err '^Kernels'
}

test_a_kernel_that_removes_its_callbacks_still_counts() {
    profile plain_solver removed_callbacks
    holds 'kernel("work").count == 2 and kernel("remover").count == 3'
}

test_workers_show_their_place_and_a_shared_core() {
    (($(nproc) > 1)) || skip "it takes two cores"
    profile STARPU_WORKERS_GETBIND=0 STARPU_WORKERS_CPUID='0 0' plain_solver few
    holds '.workers[] | [.core, .package, .numa_node] == [0, 0, 0]'
    has err 'CPU 0 and CPU 1 share core 0'

    profile STARPU_WORKERS_GETBIND=0 STARPU_NTHREADS_PER_CORE=1 plain_solver few
    holds '[.workers[].core] == [0, 1]'
    lacks err 'share core'

    profile STARPU_WORKERS_NOBIND=1 plain_solver few
    holds '.workers[].core == null'
}

test_a_device_worker_and_its_bus_transfers_are_measured() {
    need OPENCL opencl_solver
    export STARPU_OPENCL_ON_CPUS=1 STARPU_NOPENCL=1 STARPU_NCPU=1 STARPU_HOME=$PWD POCL_CACHE_DIR=$PWD
    opencl_solver ping_pong || { (($? == 77)) || fail "it fails with starprof off"; skip "there is no OpenCL device"; }
    profile opencl_solver ping_pong
    holds '[.workers[].kind] | sort | map(ascii_downcase) == ["cpu", "opencl"]'
    holds '(.workers[] | select(.kind != "CPU").id) as $device | kernel("device") |
           .count == 5 and .time_s > 0 and [.workers[].id] == [$device]'
    holds '[.buses[] | [.transfers, .bytes]] == [[5, 81920], [5, 81920]]'
    has_times 2 err ' 5 +81\.9 kB +16\.4 kB '
}
