#include "probe/workers/round.h"

#include "core/base/flagless.h"
#include "core/base/guard.h"
#include "core/model/devices.h"
#include "core/store/board.h"
#include "probe/blas/calls.h"
#include "probe/collect/iterations.h"
#include "probe/collect/regions.h"
#include "probe/cores/meter.h"
#include "probe/environment/libraries.h"

#include <string.h>

static struct sp_round *rounds;
static int round_count;
static _Atomic int64_t resumed_at;

int sp_rounds_begin(int count, bool (*name)(struct sp_worker_clock *clock, int id))
{
    for (struct sp_thread *thread = sp_threads_freeze(); thread; thread = thread->next)
        if (thread->round)
            thread->round = NULL;
    sp_threads_thaw();
    if (!rounds)
        sp_quick_clock_open();
    for (int id = 0; id < round_count; id++) {
        free(rounds[id].state.more_accesses);
        sp_map_free(&rounds[id].teams);
    }
    sp_lines_free(rounds);
    round_count = 0;
    rounds = sp_lines_allocate((size_t)count * sizeof *rounds);
    if (!rounds || sp_workers_run(count))
        return -ENOMEM;
    for (int id = 0; id < count; id++) {
        struct sp_worker_clock *clock = &sp_worker_clocks[id];
        bool has_own_thread = name(clock, id);
        enum sp_runs_on kind = sp_kind_bit(clock->kind);
        clock->is_cpu = kind == SP_RUNS_ON_CPU;
        rounds[id] =
            (struct sp_round){.clock = clock,
                              .id = id,
                              .has_own_thread = has_own_thread,
                              .pipelines = kind & (SP_RUNS_ON_CUDA | SP_RUNS_ON_OPENCL | SP_RUNS_ON_HIP)};
    }
    sp_workers_find_streams();
    round_count = count;
    return 0;
}

static void introduce(struct sp_round *round)
{
    SP_GUARD_BLOCK;
    round->is_introduced = true;
    round->meter = sp_meter_start(round->id, round->clock->is_cpu);
    int64_t thread = sp_recorder_thread();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_THREAD, .thread = {thread, 0, thread, round->id}});
}

struct sp_round *sp_round_of(int id)
{
    struct sp_thread *thread = id >= 0 && id < round_count ? sp_thread() : NULL;
    if (!thread)
        return NULL;
    struct sp_round *round = &rounds[id];
    if (!round->is_introduced)
        introduce(round);
    thread->drives_workers = true;
    if (round->has_own_thread)
        thread->round = round;
    return round;
}

static __attribute__((noinline)) void end_labels(struct sp_thread *thread, const void *task)
{
    if (thread->region && thread->outermost_task == task)
        sp_regions_end_all(thread, "its task ends");
    if (thread->iterating_task == task) {
        thread->iterating_task = NULL;
        while (sp_iteration_pop())
            continue;
    }
}

void sp_end_labels_of(const void *task)
{
    struct sp_thread *thread = sp_this_thread;
    if (thread && (thread->region || thread->iterating_task))
        end_labels(thread, task);
}

static __attribute__((noinline)) void lend_cores(const struct sp_round *round, int64_t start, int64_t end)
{
    int64_t time = end - (start > sp_windows.opened ? start : sp_windows.opened);
    for (int i = 0; i < round->sleeper_count && time > 0; i++) {
        int sleeper = round->sleepers[i];
        if (sleeper != round->id && sleeper >= 0 && sleeper < round_count)
            sp_worker_clocks[sleeper].lent[sp_worker_clocks[sleeper].state] += time;
    }
}

static void end_record(struct sp_round *round, int64_t off_core)
{
    struct sp_worker_clock *clock = round->clock;
    const struct sp_measured_task *task = &clock->task;
    struct sp_task_fields *fields = &clock->record.task;
    fields->end = task->end;
    fields->duration = task->end - task->start;
    fields->flops = (int64_t)sp_bits_of(task->flops);
    fields->off_core = off_core < fields->duration ? off_core : fields->duration;
    if (task->is_untimed)
        fields->flags |= SP_TASK_END_UNSEEN;
    if (round->is_split) {
        fields->flags |= SP_TASK_CONTROL;
        fields->flops = 0;
    }
    clock->holds_record = true;
    sp_task_state_unblock(&round->state, task->end);
}

/* Negative numbers, infinities and NaN have larger bits than any number of flops. */
static double flops_or_none(double flops)
{
    return sp_bits_of(flops) < sp_bits_of(INFINITY) ? flops : 0;
}

static struct sp_core_meter *meter_of_kernels(const struct sp_round *round)
{
    return round->clock->is_cpu ? round->meter : NULL;
}

void sp_round_ends_kernel(struct sp_round *round, int64_t seen, int64_t duration, bool has_callback)
{
    struct sp_worker_clock *clock = round->clock;
    struct sp_measured_task *task = &clock->task;
    struct sp_thread *thread = sp_this_thread;
    bool is_stamped = duration >= 0 && task->start + duration < seen;
    int64_t now = is_stamped ? task->start + duration : seen;
    struct sp_core_meter *meter = meter_of_kernels(round);
    bool has_looked = meter && sp_meter_kernel_ends(meter, seen);
    bool called_blas = sp_blas_kernel_ends();
    sp_end_labels_of(round->task);

    sp_gate_enter(thread);
    task->end = now;
    clock->active_until = seen;
    if (round->is_split)
        clock->state = SP_WORKER_CALLBACK;
    if (round->pipelines)
        sp_pipeline_kernel_ends(&round->pipeline, clock);
    if (clock->streams)
        sp_stream_ends(clock, now);
    if (clock->leads && sp_windows.is_open) {
        task->flops = flops_or_none(task->flops);
        if (called_blas && !sp_bits_of(task->flops))
            task->flops = sp_blas_flops();
        task->is_watched = meter != NULL;
        if (!round->is_split)
            sp_task_count(thread, task);
        if (has_looked && !round->is_split)
            sp_task_count_inside(thread, task, &meter->found);
        if (called_blas && !round->is_split)
            sp_task_count_blas(thread, task);
        if (round->sleeper_count)
            lend_cores(round, task->start, now);
        if (sp_recorder_is_on())
            end_record(round, has_looked ? meter->off_core : 0);
    }
    clock->leads &= has_callback;
    if (!clock->leads)
        sp_board_clear(round->id);
    if (called_blas)
        sp_blas_forget();
    sp_worker_enter(clock, clock->leads ? SP_WORKER_CALLBACK : SP_WORKER_OTHER, now);
    sp_gate_leave(thread);
}

/* Inside the gate: the worker has done all that it does after a kernel. */
static void end_round(struct sp_round *round, int64_t now)
{
    struct sp_worker_clock *clock = round->clock;
    /* StarPU stops a paused worker just before it looks for a task. */
    if (atomic_load_explicit(&resumed_at, memory_order_relaxed) > clock->task.end)
        clock->state = SP_WORKER_OTHER;
    int64_t done = sp_worker_done_at(clock, now);
    if (done < now) {
        sp_worker_enter(clock, SP_WORKER_SLEEPING, done);
        sp_idle_was_stopped(round->id, done, now);
    }
    if (clock->holds_record)
        sp_worker_release_record(clock, done);
    clock->leads = false;
    sp_board_clear(round->id);
}

static void move_on(struct sp_round *round, enum sp_worker_state state, int64_t now)
{
    struct sp_worker_clock *clock = round->clock;
    if (sp_round_is_in_kernel(round))
        sp_round_ends_kernel(round, now, -1, false);
    bool was_after_kernel = sp_round_is_after_kernel(round);
    if (was_after_kernel)
        sp_end_labels_of(round->task);
    else if (clock->state == SP_WORKER_SLEEPING)
        sp_idle_ends(round->id, now);
    sp_gate_enter(sp_this_thread);
    if (was_after_kernel)
        end_round(round, now);
    sp_worker_enter(clock, state, now);
    sp_gate_leave(sp_this_thread);
}

/* Any worker but a core looks for tasks while one is running. */
static bool looks_ahead(const struct sp_round *round)
{
    return sp_round_is_in_kernel(round) && !round->clock->is_cpu;
}

void sp_round_looks(struct sp_round *round)
{
    enum sp_worker_state state = round->clock->state;
    if (state == SP_WORKER_SLEEPING)
        sp_idle_goes_on(round->id, sp_quick_ns());
    else if (state != SP_WORKER_SCHEDULING && !looks_ahead(round))
        move_on(round, SP_WORKER_SCHEDULING, round->busy_since = sp_quick_ns());
}

void sp_round_finds_nothing(struct sp_round *round)
{
    if (round->clock->state == SP_WORKER_SLEEPING || looks_ahead(round))
        return;
    /* A search that finds nothing is idle time, as it is in a trace. */
    int64_t since =
        round->clock->state == SP_WORKER_SCHEDULING && round->busy_since ? round->busy_since : sp_quick_ns();
    round->busy_since = round->taken = 0;
    move_on(round, SP_WORKER_SLEEPING, since);
    sp_idle_begins(round->id, since);
}

static enum sp_worker_state state_before_kernel(bool waits_for_data)
{
    return waits_for_data ? SP_WORKER_WAITING : SP_WORKER_SCHEDULING;
}

void sp_round_takes(struct sp_round *round, enum sp_able able, bool waits_for_data)
{
    bool was_searching = round->clock->state == SP_WORKER_SCHEDULING;
    if (looks_ahead(round)) {
        round->has_queued = true;
    } else if (waits_for_data || !was_searching) {
        round->taken = sp_quick_ns();
        if (!was_searching)
            round->busy_since = round->taken;
        move_on(round, state_before_kernel(waits_for_data), round->taken);
    }
    round->taken_ahead++;
    sp_backlog_add(SP_COUNT_TAKEN + able - 1, 1);
}

void sp_round_comes_straight(struct sp_round *round, bool is_running, bool waits_for_data)
{
    struct sp_worker_clock *clock = round->clock;
    bool waited = !is_running && round->has_queued && clock->state == SP_WORKER_OTHER;
    round->taken = waited ? clock->since : 0;
    round->busy_since = waited ? clock->since : sp_quick_ns();
    /* A device that runs a kernel is not idle, however long its thread was away. */
    if (is_running) {
        sp_gate_enter(sp_this_thread);
        clock->active_until = round->busy_since;
        sp_gate_leave(sp_this_thread);
    }
    move_on(round, state_before_kernel(waits_for_data), round->busy_since);
    if (is_running) {
        sp_gate_enter(sp_this_thread);
        sp_pipeline_was_queued(&round->pipeline, clock);
        sp_gate_leave(sp_this_thread);
    }
}

uint32_t sp_round_team(struct sp_round *round, const int *members, int size)
{
    static atomic_uint teams;
    uint64_t hash = 0;
    for (int i = 0; i < size; i++)
        hash = (hash + (uint64_t)members[i] + 1) * 0x9e3779b97f4a7c15U;
    uint32_t team = sp_map_get(&round->teams, hash);
    if (team != SP_NONE)
        return team;
    SP_GUARD_BLOCK;
    uint64_t *keys = calloc((size_t)size, sizeof *keys);
    if (!keys)
        return 0;
    for (int i = 0; i < size; i++)
        keys[i] = (uint64_t)members[i];
    sp_map_put(&round->teams, hash, team = ++teams);
    sp_recorder_add(
        &(struct sp_record){.type = SP_RECORD_TEAM, .count = (uint32_t)size, .keys = keys, .team = {team}});
    free(keys);
    return team;
}

/* A pinned task passes the scheduler by, and each member of a team takes a copy of one task. */
static void count_start(struct sp_round *round, struct sp_start start)
{
    int taken = start.was_pushed - (round->taken_ahead > 0);
    if (taken)
        sp_backlog_add(SP_COUNT_TAKEN + start.able - 1, taken);
    round->taken_ahead -= round->taken_ahead > 0;
    if (round->task)
        sp_backlog_add(SP_COUNT_STARTED, 1);
}

/* What the task cost before it started is complete, and end_record adds the rest. */
static void begin_record(struct sp_round *round, bool fetched_data, int64_t now)
{
    struct sp_task_fields *fields = &round->clock->record.task;
    const struct sp_measured_task *task = &round->clock->task;
    fields->ready = round->state.ready ? round->state.ready : round->state.submit;
    fields->worker = round->id;
    fields->kernel = task->kernel;
    fields->bytes = (int64_t)task->bytes;
    fields->name = round->state.name;
    fields->source = round->state.source;
    if (round->busy_since)
        fields->before = now - (round->busy_since > fields->ready ? round->busy_since : fields->ready);
    if (fetched_data && round->taken)
        fields->fetch = now - round->taken;
}

void sp_round_starts(struct sp_round *round, struct sp_start start)
{
    struct sp_worker_clock *clock = round->clock;
    count_start(round, start);
    round->submitted_before = sp_backlog_own(SP_COUNT_SUBMITTED);
    round->has_queued = round->is_split = false;
    if (clock->state == SP_WORKER_SLEEPING)
        sp_idle_ends(round->id, sp_quick_ns());
    sp_idle_task_is_taken();

    sp_gate_enter(sp_this_thread);
    clock->leads = round->task != NULL;
    if (clock->leads)
        atomic_store_explicit(&clock->started, clock->started + 1, memory_order_relaxed);
    /* StarPU counts a prologue as scheduling. */
    if (clock->state == SP_WORKER_WAITING && start.had_prologue)
        clock->state = SP_WORKER_SCHEDULING;
    int64_t now = sp_quick_ns();
    struct sp_core_meter *meter = meter_of_kernels(round);
    clock->record.task.off_core_before = 0;
    if (meter && !sp_meter_kernel_starts(meter, clock->task.kernel, now)) {
        sp_libraries_watch(now);
        now = sp_meter_look_before(meter, now);
        clock->record.task.off_core_before = meter->off_core;
    }
    clock->task.start = now;
    if (clock->leads)
        sp_board_show(round->id, now, clock->task.kernel, clock->task.name);
    if (clock->is_cpu)
        sp_blas_kernel_starts();
    sp_idle_kernel_starts(now);
    if (round->pipelines)
        sp_pipeline_kernel_starts(&round->pipeline, now);
    if (clock->streams)
        clock->running_since = round->pipeline.queued_until ? round->pipeline.queued_until : now;
    if (clock->leads && sp_recorder_is_on())
        begin_record(round, start.fetched_data, now);
    sp_worker_enter(clock, SP_WORKER_EXECUTING, now);
    sp_gate_leave(sp_this_thread);
    round->busy_since = round->taken = 0;
}

void sp_round_pushes(struct sp_round *round, int64_t now)
{
    if (!sp_round_is_after_kernel(round))
        return;
    sp_gate_enter(sp_this_thread);
    round->clock->active_until = now ? now : sp_quick_ns();
    sp_gate_leave(sp_this_thread);
}

void sp_round_calls_back(struct sp_round *round)
{
    if (round->clock->state != SP_WORKER_OTHER)
        return;
    sp_gate_enter(sp_this_thread);
    sp_worker_enter(round->clock, SP_WORKER_CALLBACK, sp_quick_ns());
    sp_gate_leave(sp_this_thread);
}

void sp_rounds_resume(void)
{
    resumed_at = sp_quick_ns();
}
