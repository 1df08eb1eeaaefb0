# shellcheck shell=bash
# What the tests of the diagnosis, predict and diff share.

# traced FOLDER COMMAND...: traces it there, and leaves its report in FOLDER.json and what it printed in out.
traced() {
    run starprof run --trace -o "$1" -- "${@:2}"
    starprof report "$1" --format json >"$1.json"
}

# rec_task ID KERNEL WORKER START END [DEPENDENCY...]: a record of a tasks.rec. Times are milliseconds.
rec_task() {
    printf 'Name: %s\nJobId: %s\nSubmitOrder: %s\n' "$2" "$1" "$1"
    (($# < 6)) || echo "DependsOn: ${*:6}"
    printf 'WorkerId: %s\nSubmitTime: 0\nStartTime: %s\nEndTime: %s\nMPIRank: -1\n\n' "$3" "$4" "$5"
}

# diamond FOLDER [KERNEL [MILLISECONDS]]: imports a run on one worker: 10 ms of "open", then four tasks of
# KERNEL (20 ms each) that need it, then 10 ms of "close" that needs those.
diamond() {
    local time=${3:-20} i
    {
        rec_task 1 open 0 0 10
        for i in 0 1 2 3; do
            rec_task $((2 + i)) "${2:-middle}" 0 $((10 + i * time)) $((10 + i * time + time)) 1
        done
        rec_task 6 close 0 $((10 + 4 * time)) $((20 + 4 * time)) 2 3 4 5
    } >tasks.rec
    run starprof import tasks.rec -o "$1"
}
