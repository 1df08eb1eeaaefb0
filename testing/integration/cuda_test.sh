# shellcheck shell=bash disable=SC2016 # jq has variables too
# The CUDA kernels and --cuda-times. StarPU's CUDA driver is the real one, but all tests except the last run it on
# the stand-ins of cuda/, whose own log gives the right values. None of those is a run on a GPU.

programs=$BUILD/testing/integration/programs

# Sets the array `simulated`: the words that run a command on the stand-ins.
simulate() {
    need CUBLAS BLAS
    [[ -z $SANITIZE ]] || skip "a sanitizer must be loaded first"
    simulated=(env "LD_PRELOAD=$programs/libsimulated_cuda.so")
    export STARPU_HOME=$PWD/home STARPU_NCUDA=1 STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1
}

simulate_cupti() {
    simulate
    need CUPTI
    local major
    for major in {11..20}; do ln -s "$programs/libsimulated_cupti.so" "libcupti.so.$major"; done
    export LD_LIBRARY_PATH=$PWD
}

# timed [OPTION...] -- COMMAND...: runs it with --cuda-times, and leaves its report in report.json.
timed() {
    rm -rf profile device.log
    run "${simulated[@]}" starprof run --cuda-times -o profile "$@"
    starprof report profile --format json >report.json
}

# logged REGEX: the seconds that the device spent in the operations of those names.
logged() {
    awk -v name="^($1)\$" '$2 ~ name { time += $4 - $3 } END { printf "%.9f", time / 1e9 }' device.log
}

# The random scheduler gives a GPU nine tasks in ten.
test_every_kernel_is_right_in_every_precision() {
    simulate
    export STARPU_SCHED=random
    run "${simulated[@]}" starprof-testing -g 1 -c -w -b 16 -m 37 -n 41 -k 19 --uplo U,L --side L,R --diag N,U \
        --transA N,T,C --transB N,C -o "$(echo {s,d,c,z}{gemm,syrk,trsm,potrf} {c,z}herk | tr ' ' ,)"
    has out '^0;sgemm;1;1;'
    lacks out FAILED
    local kernel
    for kernel in {s,d,c,z}{gemm,syrk,trsm,potrf} {c,z}herk; do has device.log "^kernel $kernel "; done
    lacks device.log pageable
}

test_other_kernels_stay_on_the_cores() {
    simulate
    STARPU_SCHED=random profile "${simulated[@]}" starprof-testing -g 1 -c -w -b 16 -n 90 -o dgesv,dgels
    holds '[.workers[] | select(.kind == "CUDA").id] as $gpus |
           [.kernels[] | select(any(.workers[]; .id == $gpus[0])).name] | sort == ["dgemm", "dtrsm"]'
    holds 'kernel("dgetrf").count == 6 and kernel("dgeqrt").count == 6'
}

# The info of a matrix that is not positive definite or holds a NaN, scalars of zero, and the order of failures.
test_the_library_keeps_its_promises() {
    simulate
    need kernels_checks
    STARPU_SCHED=random run "${simulated[@]}" kernels_checks 1 1
    has device.log '^kernel dpotrf '
}

test_two_gpus_with_two_streams_each() {
    simulate
    SIMULATED_GPUS=2 STARPU_NWORKER_PER_CUDA=2 STARPU_SCHED=random \
        profile "${simulated[@]}" starprof-testing -g 2 -c -w -b 20 -n 200 -o zposv
    has out '^0;zposv;1;2;.*SUCCESS'
    holds '[.workers[] | select(.kind == "CUDA")] | length == 4 and all(.exec_s > 0)'
}

test_gpus_on_ranks() {
    simulate
    need MPI
    run "${simulated[@]}" starprof-testing -g 1 -w -n 1 -o dpotrf # ranks must not time the bus at once
    STARPU_SCHED=random run ranks 2 "${simulated[@]}" starprof-testing -g 1 -c -w -b 20 -n 100 -o dposv,dgemm --place A
    has_times 2 out SUCCESS
    has device.log '^kernel dgemm '
}

test_results_are_home_after_the_wait_and_models_learn_the_gpu() {
    simulate
    profile "${simulated[@]}" starprof-testing -g 1 -w -b 32 -n 256 -o dgemm
    holds '.processes[0].scheduler == "dmdas"'
    grep -rqi cuda home/.starpu/sampling/codelets/*/starprof_dgemm.* || fail "the model has no GPU"

    # Nothing reads the result here. At least half of its 64 tiles have their last task on the GPU.
    rm -r profile
    STARPU_SCHED=random profile "${simulated[@]}" starprof-testing -g 1 -w -b 32 -n 256 -k 32 -o dgemm
    holds '(kernel("dgemm").workers[] | select(.id == 0).count) as $tiles |
           $tiles > 32 and (.buses[] | select(.source == "CUDA 0").transfers) == $tiles'
}

test_a_gpu_that_fails_is_named() {
    simulate
    export STARPU_SCHED=random
    local fault
    for fault in cusolverDnCreate dgemm dpotrf; do
        SIMULATED_FAULT=$fault exits 2 "${simulated[@]}" starprof-testing -g 1 -b 10 -n 100 -o dpotrf
        has_times 1 err .
        has err 'cuSOLVER refused a call.*STARPU_NCUDA=0'
    done
    SIMULATED_FAULT=cudaHostRegister run "${simulated[@]}" starprof-testing -g 1 -c -b 10 -n 50 -o dpotrf
    has device.log pageable
    exits 2 "${simulated[@]}" starprof-testing -g 2 -o dpotrf
    has err 'asks for 2 GPUs, and StarPU finds 1'
}

test_gpus_are_refused_without_cuda() {
    need BLAS
    run starprof-testing -g 0 -n 10 -o dpotrf
    has out '^0;dpotrf;2;0;'
    CUDA_VISIBLE_DEVICES='' exits 2 starprof-testing -g 1 -n 10 -o dpotrf
    has err '-g: this build has no CUDA kernels.*build.sh --cuda|asks for 1 GPU, and StarPU finds 0'
}

test_the_benchmark_runs_through_and_skips_without_a_gpu() {
    simulate
    STARPU_NCUDA=0 BENCH_ROUNDS=1 run "${simulated[@]}" "$BUILD/bench/gpu_bench" 200 50 # as bench/run.sh sets it
    has_times 3 out 'against cu(BLAS|SOLVER)'
    CUDA_VISIBLE_DEVICES='' run "$BUILD/bench/gpu_bench"
    has out 'skipped: this machine has no GPU'
}

test_launches_go_to_their_own_tasks() {
    export STARPROF_REPORT=kernels
    simulate_cupti
    for STARPU_CUDA_PIPELINE in 0 4 2; do
        export STARPU_CUDA_PIPELINE
        timed -- cuda_solver plain
        holds '[.device_functions[] | [.kernel, .name, .launches]] | sort ==
               [[null, "in_callback", 20], [null, "in_main", 1], ["pair", "shared", 20],
                ["pair", "solver::update<double>", 20], ["single", "(memset)", 20], ["single", "scale", 20]]'
        holds "kernel(\"pair\").device_s | near($(logged '_ZN6solver.*|shared'); 1e-6)"
        holds '.notes == []'
    done
    holds '(.kernels | map(.device_s) | add) as $sum | .workers[0] |
           (.device_s | near($sum; 1e-9)) and .device_s + .launch_overhead_s >= .exec_s - 1e-9'
    holds '.workers[1] | .device_s == null and .launch_overhead_s == null'
    holds '(.device_functions | map(.time_s) | add) as $sum | .device_times[0] |
           .launches == 101 and (.busy_s | near($sum; 1e-9))'
    has err '^GPUs by their own clock'
    has err 'pair +20 .* solver::update<double>$'
    lacks err 'cuda-times'
}

test_the_runtime_alone_tells_who_launched() {
    simulate_cupti
    SIMULATED_FAULT=driver_callbacks timed --trace -- cuda_solver copies
    holds '.analysis.transfers.links | length == 2'
    holds "(.device_copies | map(.busy_s) | add) as \$sum | .analysis.transfers.links | map(.busy_s) | add | near(\$sum; 1e-6)"
    SIMULATED_FAULT=driver_callbacks timed -- cuda_solver plain
    holds 'any(.device_functions[]; [.kernel, .name, .launches] == ["single", "(memset)", 20])'
}

test_waiting_for_the_launch_of_another_thread_is_not_overhead() {
    simulate_cupti
    timed --trace -- cuda_solver helper
    lacks err 'is launch overhead|Launch overhead'
    starprof report profile --from 0 --format json >part.json
    local file
    for file in report.json part.json; do
        holds '.workers[0] | .device_s > 0 and .launch_overhead_s == null' $file
        holds 'any(.notes[]; test("launched outside the tasks"))' $file
    done
}

test_the_trace_gives_each_task_its_own_time() {
    simulate_cupti
    timed --trace -- cuda_solver plain
    starprof export profile --to csv >tasks.csv
    awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i } $column["kernel"] == "pair" {
              print $column["start_s"], $column["device_s"] }' tasks.csv | sort -n | cut -d ' ' -f 2 >found
    awk '$2 ~ /^_ZN6solver/ { first = $4 - $3 } $2 == "shared" { printf "%.9f\n", (first + $4 - $3) / 1e9 }' \
        device.log >wanted
    has_times 20 wanted .
    diff found wanted

    starprof report profile --from 0 --format json >part.json
    holds "kernel(\"pair\").device_s | near($(logged '_ZN6solver.*|shared'); 1e-6)" part.json
    holds ".workers[0].device_s | near($(jq '.workers[0].device_s' report.json); 1e-6)" part.json
    holds '.device_functions == [] and any(.notes[]; test("whole run only"))' part.json
}

test_copies_have_the_times_of_the_device() {
    simulate_cupti
    timed --trace -- cuda_solver copies
    holds '(.buses | map([.transfers, .bytes])) == [[4, 655360], [4, 655360]]'
    holds '(.device_copies | map([.source, .destination, .copies, .bytes])) == [[null, 0, 4, 655360], [0, null, 4, 655360]]'
    local time
    time=$(grep '^copy' device.log | tail -n 8 | awk '{ time += $4 - $3 } END { printf "%.9f", time / 1e9 }')
    holds ".device_copies | map(.busy_s) | add | near($time; 1e-6)"
    holds ".analysis.transfers.links | map(.busy_s) | add | near($time; 1e-6)"
}

test_copies_between_gpus() {
    simulate_cupti
    SIMULATED_GPUS=2 STARPU_SCHED=random timed -- starprof-testing -g 2 -w -b 20 -n 200 -o dgemm
    holds '[.device_times[].device] | sort == [0, 1]'
    holds 'def number: if startswith("CUDA") then .[5:] | tonumber else null end;
           ([.buses[] | [(.source, .destination | number), .transfers, .bytes]] | sort) ==
           ([.device_copies[] | [.source, .destination, .copies, .bytes]] | sort)'
    holds 'any(.device_copies[]; .source == 0 and .destination == 1)'
}

test_windows_restarts_and_an_exit_keep_the_counts() {
    simulate_cupti
    local mode
    for mode in windows:20 flush:20 twice:40 exit:20; do
        timed -- cuda_solver "${mode%:*}"
        holds "kernel(\"pair\").count == ${mode#*:} and .notes == []"
        holds "(.device_functions[] | select(.name == \"shared\").launches) == ${mode#*:}"
    done
}

test_what_cupti_loses_is_not_called_overhead() {
    simulate_cupti
    timed -- cuda_solver report
    has out 'CUPTI did not time at least 1 '
    SIMULATED_FAULT=callbacks timed -- cuda_solver plain
    holds '.workers[0].device_s == null and .workers[0].launch_overhead_s == null and kernel("pair").device_s == null'
    holds '.device_times[0].launches == 101 and any(.notes[]; test("who launched 101 of 101"))'
}

test_records_on_the_wall_clock_are_moved_to_ours() {
    simulate_cupti
    SIMULATED_FAULT=wall_clock timed --trace -- cuda_solver plain
    holds '.complete and .notes == [] and .device_times[0].launches == 101'
    starprof report profile --from 0 --format json >part.json
    local file
    for file in report.json part.json; do
        holds "kernel(\"pair\") | .count == 20 and (.device_s | near($(logged '_ZN6solver.*|shared'); 1e-6))" $file
    done
}

test_a_record_on_another_clock_costs_only_itself() {
    simulate_cupti
    SIMULATED_FAULT=stray_clock timed --trace -- cuda_solver twice
    holds '.complete and .device_times[0].launches == 201 and .device_times[0].busy_s < .wall_s'
    holds '.workers[0].device_s > 0 and any(.notes[]; test("CUPTI dated 1 kernels"))'
    run starprof export profile --to csv
    has_times 80 out ',(pair|single),'
}

test_a_cupti_that_stops_itself_gives_no_overhead() {
    simulate_cupti
    grep -q 'SP_CUPTI_TELLS_FAILURES 1' "$BUILD/runtime/config.h" || skip "this CUPTI does not tell that it stops"
    SIMULATED_FAULT=fatal timed --trace -- cuda_solver twice
    lacks err 'is launch overhead|Launch overhead'
    starprof report profile --from 0 --format json >part.json
    local file
    for file in report.json part.json; do
        holds '.workers[0] | .device_s == null and .launch_overhead_s == null' $file
        holds 'kernel("pair").count == 40 and any(.notes[]; test("CUPTI stopped.*a simulated fatal error"))' $file
    done
}

test_cupti_missing_or_held_gives_one_message() {
    simulate_cupti
    local fault cause
    while IFS='|' read -r fault cause; do
        SIMULATED_FAULT=$fault timed -- cuda_solver twice
        has_times 1 err CUPTI
        has err "^starprof: --cuda-times is off, and the host's times stay: .*$cause"
        holds 'kernel("pair") | .count == 40 and .time_s > 0 and .device_s == null'
        holds '.device_times == []'
    done <<'END'
dlopen|does not load.*LD_LIBRARY_PATH
nsight|such as Nsight, holds CUPTI
cuptiActivityEnable|does not start \(a simulated error\)
END
    run env STARPU_PROFILING=1 LD_DEBUG=files "${simulated[@]}" cuda_solver plain
    lacks err 'file=.*cupti'
}

test_the_real_cupti_loads_and_says_that_it_has_no_driver() {
    simulate
    need CUPTI
    ! ldconfig -p | grep -q libcuda.so.1 || skip "this machine has a driver"
    timed -- cuda_solver plain
    has_times 1 err CUPTI
    has err 'CUPTI does not start \(CUPTI_ERROR_'
    holds 'kernel("pair").count == 20'
}

test_cuda_times_without_a_gpu_gives_one_message() {
    need example_solver
    run starprof run --cuda-times -o profile -- example_solver
    has_times 1 err CUPTI
    has err "^starprof: --cuda-times is off, and the host's times stay: .*(build.sh --cuda|no CUDA worker)"
    has err '^Kernels'
}

test_on_a_real_gpu() {
    need CUBLAS CUPTI BLAS
    [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] || skip "this machine has no GPU"
    export STARPU_HOME=$PWD/home STARPU_SCHED=random
    run starprof-testing -g 1 -c -w -b 128 -n 700 --uplo U,L -o "$(echo {s,d,c,z}{gemm,syrk,trsm,potrf} {c,z}herk | tr ' ' ,)"
    run starprof run --cuda-times -o profile -- starprof-testing -g 1 -b 512 -n 4096 -o dgemm
    starprof report profile --format json >report.json
    holds '.workers[0] | .device_s > 0 and .device_s < 1.1 * .exec_s'
    holds '(.device_copies | map(.bytes) | add) == (.buses | map(.bytes) | add)'
    holds 'all(.device_functions[]; .kernel == "dgemm")'
}
