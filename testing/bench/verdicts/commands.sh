# shellcheck shell=sh
# What the commands in cases.c call. The benchmark sets $folder, $trace, $try, $mpirun and $mpi_kind.
# shellcheck disable=SC2154,SC2086

export OPENBLAS_NUM_THREADS=1 STARPROF_REPORT=none

profiled() {
    env $try starprof run $trace $sample -o "$folder" -- "$@"
}

# beside_busy_processes COMMAND...: one on each of the first two processors, where the workers are.
beside_busy_processes() {
    taskset -c 0 timeout 60 sh -c 'while :; do :; done' &
    first=$!
    taskset -c 1 timeout 60 sh -c 'while :; do :; done' &
    second=$!
    "$@"
    status=$?
    kill "$first" "$second"
    wait
    return "$status"
}

# on_two_ranks WORKERS PROGRAM...
on_two_ranks() {
    workers=$1
    shift
    set -- -np 2 env $try starprof run $trace -o "$folder" -- "$@"
    [ "$mpi_kind" != openmpi ] || set -- --allow-run-as-root --oversubscribe --bind-to none \
        --mca btl self,vader --mca mpi_yield_when_idle 1 "$@"
    STARPU_NCPU=$workers STARPU_WORKERS_NOBIND=1 STARPU_WORKERS_GETBIND=0 "$mpirun" "$@"
}
