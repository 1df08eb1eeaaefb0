#include "probe/collect/workers.h"

#include "core/model/devices.h"
#include "probe/collect/idleness.h"

#include <string.h>

struct sp_worker_clock *sp_worker_clocks;
static int running_count, known_count;
static int64_t caught_up;

static int grow(int count)
{
    if (count <= known_count)
        return 0;
    struct sp_worker_clock *more = sp_lines_allocate((size_t)count * sizeof *more);
    if (!more)
        return -ENOMEM;
    memset(more, 0, (size_t)count * sizeof *more);
    if (sp_worker_clocks)
        memcpy(more, sp_worker_clocks, (size_t)known_count * sizeof *more);
    sp_lines_free(sp_worker_clocks);
    sp_worker_clocks = more;
    known_count = count;
    return 0;
}

int sp_workers_run(int count)
{
    sp_threads_freeze();
    int64_t now = sp_clock_ns();
    sp_workers_catch_up(now);
    int status = sp_idleness_reset_workers(count, now, grow);
    running_count = status ? 0 : count;
    for (int id = 0; id < running_count; id++) {
        sp_worker_clocks[id].state = SP_WORKER_SLEEPING;
        sp_worker_clocks[id].since = now;
        /* A record that is still held points into the last start's rounds, which are freed. */
        sp_worker_clocks[id].leads = sp_worker_clocks[id].holds_record = false;
    }
    sp_threads_thaw();
    return status;
}

void sp_workers_find_streams(void)
{
    for (int id = running_count, streams = 0; id-- > 0;) {
        struct sp_worker_clock *clock = &sp_worker_clocks[id];
        clock->stream = sp_stream_in_name(clock->name);
        if (!streams && clock->stream && clock->stream <= id)
            streams = clock->stream + 1;
        bool fits = clock->stream <= id && id - clock->stream + streams <= running_count;
        clock->streams = fits ? streams : 0;
        clock->running_since = 0;
        streams = clock->stream ? streams : 0;
    }
}

void sp_stream_ends(struct sp_worker_clock *clock, int64_t now)
{
    struct sp_worker_clock *first = clock - clock->stream;
    int64_t since = now;
    for (int stream = 0; stream < clock->streams; stream++) {
        int64_t start = first[stream].running_since;
        since = start && start < since ? start : since;
    }
    int64_t counted = first->counted_until;
    while (counted < now && !atomic_compare_exchange_weak(&first->counted_until, &counted, now))
        continue;
    clock->running_since = 0;
    since = since > counted ? since : counted;
    since = since > sp_windows.opened ? since : sp_windows.opened;
    if (sp_windows.is_open && now > since)
        clock->occupied += now - since;
}

void sp_worker_release_record(struct sp_worker_clock *clock, int64_t until)
{
    clock->record.task.after = until > clock->record.task.end ? until - clock->record.task.end : 0;
    clock->holds_record = false;
    sp_recorder_add(&clock->record);
}

void sp_workers_catch_up(int64_t now)
{
    caught_up = now;
    for (int id = 0; id < running_count; id++)
        sp_worker_enter(&sp_worker_clocks[id], sp_worker_clocks[id].state, now);
}

void sp_workers_release_records(bool also_in_callbacks)
{
    int64_t now = sp_clock_ns();
    for (int id = 0; id < running_count; id++)
        if (sp_worker_clocks[id].holds_record &&
            (also_in_callbacks || sp_worker_clocks[id].state != SP_WORKER_CALLBACK))
            sp_worker_release_record(&sp_worker_clocks[id], sp_worker_done_at(&sp_worker_clocks[id], now));
}

void sp_workers_forget(void)
{
    for (int id = 0; id < known_count; id++) {
        memset(sp_worker_clocks[id].time, 0, sizeof sp_worker_clocks[id].time);
        for (int state = 0; state <= SP_WORKER_OTHER; state++)
            sp_worker_clocks[id].lent[state] = 0;
        sp_worker_clocks[id].occupied = 0;
    }
}

uint64_t sp_workers_started_tasks(void)
{
    uint64_t started = 0;
    for (int id = 0; id < known_count; id++)
        started += sp_worker_clocks[id].started;
    return started;
}

bool sp_workers_have_kind(const char *kind)
{
    for (int id = 0; id < running_count; id++)
        if (strcmp(sp_worker_clocks[id].kind, kind) == 0)
            return true;
    return false;
}

/* Gives how much the state had to give. */
static int64_t move_to_executing(int64_t time[SP_WORKER_OTHER + 1], int state, int64_t wanted)
{
    int64_t moved = wanted < time[state] ? wanted : time[state];
    time[state] -= moved;
    time[SP_WORKER_EXECUTING] += moved;
    return moved;
}

static void describe_times(struct sp_worker *row, const struct sp_worker_clock *clock)
{
    int64_t time[SP_WORKER_OTHER + 1], total = 0;
    memcpy(time, clock->time, sizeof time);
    /* A worker that was blocked between two kernels has found out since that it was idle. */
    int64_t lent_idle = 0;
    for (int state = 0; state <= SP_WORKER_OTHER; state++)
        lent_idle += clock->lent[state] - move_to_executing(time, state, clock->lent[state]);
    move_to_executing(time, SP_WORKER_SLEEPING, lent_idle);
    for (int state = 0; state <= SP_WORKER_OTHER; state++) {
        total += time[state];
        if (state != SP_WORKER_OTHER)
            row->time[state] = sp_seconds(time[state]);
    }
    row->total = sp_seconds(total);
    if (clock->streams)
        row->occupied = sp_seconds(clock->occupied);
}

void sp_workers_describe(struct sp_profile *profile, int rank)
{
    for (int id = 0; id < known_count; id++) {
        const struct sp_worker_clock *clock = &sp_worker_clocks[id];
        struct sp_worker *row = sp_profile_worker(profile, rank, id);
        if (!row)
            return;
        row->name = sp_profile_text(profile, clock->name);
        row->kind = sp_profile_text(profile, clock->kind);
        row->core = clock->core;
        row->package = clock->package;
        row->numa_node = clock->numa_node;
        row->memory_node = clock->memory_node;
        describe_times(row, clock);
    }
    sp_idleness_describe(profile, rank, caught_up);
}

int sp_workers_describe_running(struct sp_profile *profile, int rank)
{
    int64_t now = sp_clock_ns();
    int count = 0;
    for (int id = 0; id < running_count; id++) {
        const struct sp_worker_clock *clock = &sp_worker_clocks[id];
        if (!clock->leads)
            continue;
        const struct sp_measured_task *task = &clock->task;
        sp_profile_add_running(profile,
                               &(struct sp_running_task){rank, id, sp_registry_kernel_name(task->kernel),
                                                         sp_registry_name(SP_TASK_NAME, task->name),
                                                         sp_seconds(now - task->start)});
        count++;
    }
    return count;
}
