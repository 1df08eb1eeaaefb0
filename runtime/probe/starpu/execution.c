/*
 * A worker's round: it looks for a task, takes one, starts it, ends it, and runs its callbacks.
 *
 * StarPU calls no hook at the end of an OpenMP task's piece, nor of a task that waits for a dependency on its
 * end. A worker that looks for the next task, or starts one, has ended those too.
 */
#include "core/model/devices.h"
#include "probe/collect/dropped.h"
#include "probe/collect/iterations.h"
#include "probe/collect/regions.h"
#include "probe/collect/workers.h"
#include "probe/cores/meter.h"
#include "probe/starpu/data.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/topology.h"
#include "probe/starpu/trace.h"

#include <math.h>
#include <string.h>

/*
 * A driver spins until its kernel is done. If, after long callbacks, it spins for no longer than one round of
 * its loop may take, the kernel had ended during them. Processor time tells that also on a shared core.
 */
#define LONG_CALLBACKS_NS 60000
#define FIRST_POLL_NS 500000
#define CALLBACKS_PER_POLL 8

/* What only the thread that drives a worker reads. */
struct sp_seat {
    struct sp_task_state
        state; /* a copy of its latest task's, which may be freed at any time after its kernel */
    struct sp_worker_clock *clock;
    struct sp_core_meter *meter; /* or NULL */
    const struct starpu_task *task;
    const struct starpu_task *given; /* to the hooks: each member of a team gets a copy of the task */
    int id;
    bool is_cpu; /* any other worker looks for tasks while one is running */
    bool is_introduced;
    bool has_queued;           /* it took a task while one was running */
    int64_t busy_since, taken; /* for the next task; 0 if not known */
    int64_t stamped_before;    /* the end that StarPU had given the running task at an earlier run, or 0 */
    uint64_t submitted_before; /* by its thread, when the running task started */
    const int *sleepers;       /* the workers whose cores the running task has too */
    int sleeper_count;
    struct sp_map teams; /* a hash of their members, to their numbers in the trace */

    /* For a device that runs the next task while its thread is still busy with the last one. */
    bool pipelines;
    int64_t queued_until; /* the end of the kernel that the running one was queued behind, or 0 */
    int64_t spun_before;  /* the thread's processor time when that one was announced, after long callbacks */
    /* The clock's times at the last kernel's end; once a queued one starts, what they have gained since. */
    struct aftermath {
        int64_t callback, other;
    } aftermath;
    /* The last two times of kernels whose ends were seen. One alone may be that of a slow first call. */
    struct like_tasks {
        uint64_t key;
        int64_t latest, earlier;
    } likes[16];
};

static struct sp_seat *seats;
static int seat_count;
static bool has_kinds;
static _Atomic int64_t resumed_at;

static void name_worker(struct sp_worker_clock *clock, int id)
{
    sp_real.worker_get_name(id, clock->name, sizeof clock->name);
    const char *kind = sp_real.worker_get_type_as_string(sp_real.worker_get_type(id));
    kind += strncmp(kind, "STARPU_", strlen("STARPU_")) == 0 ? strlen("STARPU_") : 0;
    const char *suffix = strstr(kind, "_WORKER");
    snprintf(clock->kind, sizeof clock->kind, "%.*s", (int)(suffix ? (size_t)(suffix - kind) : strlen(kind)),
             kind);
    /* A worker that the program drives itself gets its name only when that begins. */
    if (!*clock->name)
        snprintf(clock->name, sizeof clock->name, "%.30s %d", clock->kind, id);
}

int sp_execution_attach(void)
{
    for (int id = 0; id < seat_count; id++) {
        free(seats[id].state.more_accesses);
        sp_map_free(&seats[id].teams);
    }
    sp_lines_free(seats);
    seat_count = 0;
    int count = (int)sp_real.worker_get_count();
    seats = sp_lines_allocate((size_t)count * sizeof *seats);
    if (!seats || sp_workers_run(count))
        return -ENOMEM;
    for (int id = 0; id < count; id++) {
        seats[id] = (struct sp_seat){.clock = &sp_worker_clocks[id],
                                     .id = id,
                                     .is_cpu = sp_real.worker_get_type(id) == STARPU_CPU_WORKER};
        name_worker(&sp_worker_clocks[id], id);
        sp_topology_place(&sp_worker_clocks[id], id);
        seats[id].pipelines =
            sp_kind_bit(sp_worker_clocks[id].kind) & (SP_RUNS_ON_CUDA | SP_RUNS_ON_OPENCL | SP_RUNS_ON_HIP);
        has_kinds |= !seats[id].is_cpu;
    }
    sp_workers_find_streams();
    seat_count = count;
    return 0;
}

static void introduce(struct sp_seat *seat)
{
    seat->is_introduced = true;
    seat->meter = sp_meter_start(seat->id, seat->is_cpu);
    int64_t thread = sp_recorder_thread();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_THREAD, .thread = {thread, 0, thread, seat->id}});
}

/* NULL on a thread that is no worker. One thread may drive several, as for the streams of a GPU. */
static struct sp_seat *this_seat(void)
{
    int id = sp_real.worker_get_id();
    if (id < 0 || id >= seat_count || !sp_thread())
        return NULL;
    if (!seats[id].is_introduced)
        introduce(&seats[id]);
    return &seats[id];
}

const struct sp_task_state *sp_latest_task(const struct starpu_task *task)
{
    const struct sp_seat *seat = this_seat();
    return seat && seat->task && (!task || seat->task == task) ? &seat->state : NULL;
}

/* What a kernel or a callback has left open would take in every later task of its thread. */
static void end_labels_of(const struct starpu_task *task)
{
    struct sp_thread *thread = sp_this_thread;
    if (thread && thread->region && thread->outermost_task == task)
        sp_regions_end_all(thread, "its task ends");
    if (thread && thread->iterating_task == task) {
        thread->iterating_task = NULL;
        while (sp_iteration_pop())
            continue;
    }
}

static void lend_cores(const struct sp_seat *seat, int64_t start, int64_t end)
{
    int64_t time = end - (start > sp_windows.opened ? start : sp_windows.opened);
    for (int i = 0; i < seat->sleeper_count && time > 0; i++)
        if (seat->sleepers[i] != seat->id && seat->sleepers[i] >= 0 && seat->sleepers[i] < seat_count) {
            struct sp_worker_clock *blocked = &sp_worker_clocks[seat->sleepers[i]];
            blocked->lent[blocked->state] += time;
        }
}

static int64_t stamped_end(const struct starpu_task *task)
{
    return task->profiling_info ? sp_timespec_ns(task->profiling_info->end_time) : 0;
}

/*
 * Our hook comes once StarPU has released the task's data, which takes a moment. With STARPU_PROFILING=1
 * StarPU has timed the kernel alone, and our figures are to agree with its own.
 */
static int64_t without_release(const struct sp_seat *seat, const struct starpu_task *task, int64_t now)
{
    if (!task || !task->profiling_info || stamped_end(task) == seat->stamped_before)
        return now;
    int64_t start = seat->clock->task.start,
            time = stamped_end(task) - sp_timespec_ns(task->profiling_info->start_time);
    return time >= 0 && start + time < now ? start + time : now;
}

/* Takes as much of `wanted` from the time as it has. */
static int64_t take_from(int64_t *time, int64_t wanted)
{
    int64_t taken = wanted < 0 || *time < 0 ? 0 : wanted < *time ? wanted : *time;
    *time -= taken;
    return taken;
}

/*
 * Inside the gate. StarPU announces a queued kernel after the callbacks of the one before, but the device
 * began it as that one ended. If it also ended during them, it is taken to be as long as its like were.
 */
static void time_on_device(struct sp_seat *seat)
{
    struct sp_worker_clock *clock = seat->clock;
    struct sp_measured_task *task = &clock->task;
    uint64_t key = (sp_map_pair(task->kernel, task->name) ^ task->bytes) * 0x9e3779b97f4a7c15U;
    struct like_tasks *like = &seat->likes[(key >> 32) % SP_LENGTH(seat->likes)];
    if (like->key != key)
        *like = (struct like_tasks){.key = key};
    int64_t late = seat->queued_until ? task->start - seat->queued_until : 0, seen = task->end - task->start;
    int64_t spun =
        late > LONG_CALLBACKS_NS ? sp_thread_clock_ns(pthread_self()) - seat->spun_before : FIRST_POLL_NS;
    if (spun < FIRST_POLL_NS && late > CALLBACKS_PER_POLL * spun) {
        int64_t missing = (like->latest < like->earlier ? like->latest : like->earlier) - seen;
        late = take_from(&late, missing);
    } else {
        like->earlier = like->latest;
        like->latest = late + seen;
    }
    seat->queued_until = 0;
    if (late <= 0)
        return;
    task->start -= late;
    clock->record.task.before = clock->record.task.fetch = 0;
    int64_t callback = take_from(&late, seat->aftermath.callback),
            other = take_from(&late, seat->aftermath.other);
    clock->time[SP_WORKER_EXECUTING] += take_from(&clock->time[SP_WORKER_CALLBACK], callback) +
                                        take_from(&clock->time[SP_WORKER_OTHER], other);
}

/* `task` is NULL if it may be gone. */
static void end_kernel(struct sp_seat *seat, const struct starpu_task *task, bool has_callback, int64_t stamp)
{
    int64_t now = without_release(seat, task, stamp);
    struct sp_worker_clock *clock = seat->clock;
    struct sp_thread *thread = sp_this_thread;
    int64_t off_core = sp_meter_pass(seat->is_cpu ? seat->meter : NULL, stamp, false);
    end_labels_of(seat->task);
    sp_gate_enter(thread);
    struct sp_measured_task *measured = &clock->task;
    measured->end = now;
    if (seat->pipelines)
        time_on_device(seat);
    if (clock->streams)
        sp_stream_ends(clock, now);
    if (clock->leads && sp_windows.is_open) {
        /* A kernel may set its flops itself. */
        if (task)
            measured->flops = task->flops;
        measured->flops = measured->flops > 0 && isfinite(measured->flops) ? measured->flops : 0;
        sp_task_count(thread, measured);
        if (seat->sleeper_count)
            lend_cores(seat, measured->start, now);
        if (sp_recorder_is_on()) {
            clock->active_until = stamp;
            clock->record.task.end = now;
            clock->record.task.duration = now - measured->start;
            memcpy(&clock->record.task.flops, &measured->flops, sizeof measured->flops);
            clock->record.task.off_core = off_core < now - measured->start ? off_core : now - measured->start;
            clock->holds_record = true;
            sp_trace_unblock(&seat->state, now);
        }
    }
    clock->leads &= has_callback;
    sp_worker_enter(clock, clock->leads ? SP_WORKER_CALLBACK : SP_WORKER_OTHER, now);
    seat->aftermath = (struct aftermath){clock->time[SP_WORKER_CALLBACK], clock->time[SP_WORKER_OTHER]};
    sp_gate_leave(thread);
}

/* Inside the gate: the worker has done all that it does after a kernel. */
static void end_round(struct sp_seat *seat, int64_t now)
{
    struct sp_worker_clock *clock = seat->clock;
    /* StarPU stops a paused worker just before it looks for a task. */
    if (atomic_load_explicit(&resumed_at, memory_order_relaxed) > clock->task.end)
        clock->state = SP_WORKER_SLEEPING;
    if (clock->holds_record)
        sp_worker_release_record(clock, now);
    clock->leads = false;
}

static bool is_after_kernel(const struct sp_worker_clock *clock)
{
    return clock->state == SP_WORKER_OTHER || clock->state == SP_WORKER_CALLBACK;
}

static void move_on(struct sp_seat *seat, enum sp_worker_state state, int64_t now)
{
    struct sp_worker_clock *clock = seat->clock;
    if (clock->state == SP_WORKER_EXECUTING)
        end_kernel(seat, NULL, false, now);
    bool was_after_kernel = is_after_kernel(clock);
    if (was_after_kernel)
        end_labels_of(seat->task);
    sp_gate_enter(sp_this_thread);
    if (was_after_kernel)
        end_round(seat, now);
    sp_worker_enter(clock, state, now);
    sp_gate_leave(sp_this_thread);
}

struct sp_seat *sp_worker_looks(void)
{
    struct sp_seat *seat = this_seat();
    if (!seat)
        return NULL;
    enum sp_worker_state state = seat->clock->state;
    if (state != SP_WORKER_SLEEPING && state != SP_WORKER_SCHEDULING &&
        (seat->is_cpu || state != SP_WORKER_EXECUTING))
        move_on(seat, SP_WORKER_SCHEDULING, seat->busy_since = sp_clock_ns());
    return seat;
}

void sp_worker_found(struct sp_seat *seat, const struct starpu_task *task)
{
    enum sp_worker_state state = seat->clock->state;
    if (state == SP_WORKER_EXECUTING && !seat->is_cpu) {
        seat->has_queued |= task != NULL;
    } else if (task) {
        seat->taken = sp_clock_ns();
        __builtin_prefetch(&task->SP_FIRST_CALLBACK);
        __builtin_prefetch(&task->flops);
        sp_task_state_prefetch(task);
        if (state != SP_WORKER_SCHEDULING)
            seat->busy_since = seat->taken;
        move_on(seat, SP_WORKER_WAITING, seat->taken);
    } else if (state != SP_WORKER_SLEEPING) {
        seat->busy_since = seat->taken = 0;
        move_on(seat, SP_WORKER_SLEEPING, sp_clock_ns());
    }
}

void sp_workers_resume(void)
{
    resumed_at = sp_clock_ns();
}

static void note_activity(int64_t now)
{
    struct sp_seat *seat = this_seat();
    if (!seat || !is_after_kernel(seat->clock))
        return;
    sp_gate_enter(sp_this_thread);
    seat->clock->active_until = now;
    sp_gate_leave(sp_this_thread);
}

void sp_worker_calls_back(void)
{
    struct sp_seat *seat = this_seat();
    if (!seat || seat->clock->state != SP_WORKER_OTHER)
        return;
    sp_gate_enter(sp_this_thread);
    sp_worker_enter(seat->clock, SP_WORKER_CALLBACK, sp_clock_ns());
    sp_gate_leave(sp_this_thread);
}

void sp_task_ready(struct starpu_task *task)
{
    struct sp_task_state *state = sp_task_state_at(task);
    if (state)
        note_activity(state->ready = sp_clock_ns());
}

/* A pinned task passes the policy by, and only its prologue tells when the worker takes it. */
static void pinned_task_is_taken(void *unused)
{
    (void)unused;
    struct starpu_task *task = sp_real.task_get_current();
    task->prologue_callback_pop_func = NULL;
    struct sp_seat *seat = sp_starpu_is_measured() ? this_seat() : NULL;
    if (seat)
        sp_worker_found(seat, task);
}

void sp_task_pinned(struct starpu_task *task)
{
    if (sp_recorder_is_on())
        sp_task_ready(task);
    /* Only a wait for data makes the instant matter. */
    if (sp_data_may_move() && !task->prologue_callback_pop_func)
        task->prologue_callback_pop_func = pinned_task_is_taken;
}

void sp_task_wrap(struct starpu_task *task, struct sp_task_state *state)
{
    if (task->SP_FIRST_CALLBACK == sp_task_calls_back)
        return;
    state->replaced = task->SP_FIRST_CALLBACK;
    state->is_wrapped = true;
    task->SP_FIRST_CALLBACK = sp_task_calls_back;
}

/* Gives the workers that the task holds, or 0 if that is only this one. */
static int find_team(const struct starpu_task *task, bool has_copies, int **members)
{
    int size = 0;
    if (task->sched_ctx && !sp_real.sched_ctx_get_sched_policy(task->sched_ctx))
        size = (int)sp_real.sched_ctx_get_workers_list_raw(task->sched_ctx, members);
    else if (has_copies)
        sp_real.combined_worker_get_description(sp_real.combined_worker_get_id(), &size, members);
    return size > 1 ? size : 0;
}

/* The team's number in the trace, or 0 without memory. */
static uint32_t record_team(struct sp_seat *seat, const int *members, int size)
{
    static atomic_uint teams;
    uint64_t hash = 0;
    for (int i = 0; i < size; i++)
        hash = (hash + (uint64_t)members[i] + 1) * 0x9e3779b97f4a7c15U;
    uint32_t team = sp_map_get(&seat->teams, hash);
    if (team != SP_NONE)
        return team;
    uint64_t *keys = calloc((size_t)size, sizeof *keys);
    if (!keys)
        return 0;
    for (int i = 0; i < size; i++)
        keys[i] = (uint64_t)members[i];
    sp_map_put(&seat->teams, hash, team = ++teams);
    sp_recorder_add(
        &(struct sp_record){.type = SP_RECORD_TEAM, .count = (uint32_t)size, .keys = keys, .team = {team}});
    free(keys);
    return team;
}

/* Inside the gate. */
static void take_state(struct sp_seat *seat, struct sp_task_state *state, struct starpu_task *task)
{
    if (seat->state.more_accesses)
        free(seat->state.more_accesses);
    if (sp_recorder_is_on()) {
        memcpy(&seat->state, state, sizeof *state);
        state->more_accesses = NULL;
        state->access_count = 0;
    } else {
        seat->state.labels = state->labels;
        seat->state.more_accesses = NULL;
    }
    seat->clock->task = (struct sp_measured_task){.kernel = state->kernel,
                                                  .name = (uint32_t)state->name - 1,
                                                  .labels = state->labels,
                                                  .worker = seat->id,
                                                  .flops = task->flops,
                                                  .bytes = state->bytes};
    atomic_store_explicit(&seat->clock->started, seat->clock->started + 1, memory_order_relaxed);
    atomic_store_explicit(&state->phase, SP_PHASE_STARTED, memory_order_relaxed);
}

/* A codelet's own test of a worker may exclude any, and is not ours to call. */
static int64_t runs_on(const struct starpu_task *task)
{
    const struct starpu_codelet *codelet = task->cl;
    if (!codelet || codelet->can_execute)
        return 0;
    uint32_t where = (uint32_t)task->where, named = STARPU_CPU | STARPU_CUDA | STARPU_OPENCL | SP_STARPU_HIP;
    return (where & STARPU_CPU && codelet->cpu_funcs[0] ? SP_RUNS_ON_CPU : 0) |
           (where & STARPU_CUDA && codelet->cuda_funcs[0] ? SP_RUNS_ON_CUDA : 0) |
           (where & STARPU_OPENCL && codelet->opencl_funcs[0] ? SP_RUNS_ON_OPENCL : 0) |
           (where & SP_STARPU_HIP ? SP_RUNS_ON_HIP : 0) | (where & ~named ? SP_RUNS_ON_OTHER : 0);
}

/* Inside the gate. What the task cost before `start` is complete, and end_kernel adds the rest. */
static void begin_record(struct sp_seat *seat, const struct starpu_task *task, uint32_t team, int64_t start)
{
    struct sp_task_fields *fields = &seat->clock->record.task;
    fields->ready = seat->state.ready ? seat->state.ready : seat->state.submit;
    fields->worker = seat->id;
    fields->kernel = seat->state.kernel;
    fields->name = seat->state.name;
    fields->source = seat->state.source;
    fields->team = team;
    fields->flags |= SP_TASK_EXECUTED | (has_kinds ? runs_on(task) << SP_TASK_RUNS_ON_SHIFT : 0);
    if (seat->busy_since)
        fields->before = start - (seat->busy_since > fields->ready ? seat->busy_since : fields->ready);
    /* With one memory node nothing moves, and taking hold of the data is StarPU's own work. */
    if (sp_data_may_move() && seat->taken && !task->prologue_callback_pop_func &&
        STARPU_TASK_GET_NBUFFERS(task))
        fields->fetch = start - seat->taken;
}

/* The worker comes straight from another kernel: its task was queued on a device, or is pinned. */
static void catch_up_with(struct sp_seat *seat, const struct starpu_task *task)
{
    struct sp_worker_clock *clock = seat->clock;
    int64_t now = sp_clock_ns();
    /* A driver makes a task the current one to launch it, and not to announce one that it launched earlier.
     */
    bool is_running = seat->pipelines && is_after_kernel(clock) && sp_real.task_get_current() != task;
    bool waited = !is_running && seat->has_queued && clock->state == SP_WORKER_OTHER;
    seat->taken = waited ? clock->since : 0;
    seat->busy_since = waited ? clock->since : now;
    move_on(seat, SP_WORKER_WAITING, seat->busy_since);
    if (!is_running)
        return;
    sp_gate_enter(sp_this_thread);
    seat->queued_until = clock->task.end;
    seat->aftermath = (struct aftermath){clock->time[SP_WORKER_CALLBACK] - seat->aftermath.callback,
                                         clock->time[SP_WORKER_OTHER] - seat->aftermath.other};
    sp_gate_leave(sp_this_thread);
}

static void start(struct sp_seat *seat, struct starpu_task *task, struct sp_task_state *state,
                  bool has_copies)
{
    struct sp_worker_clock *clock = seat->clock;
    bool traced = state && sp_recorder_is_on();
    int *members = NULL, size = state ? find_team(task, has_copies, &members) : 0;
    uint32_t team = traced && size ? record_team(seat, members, size) : 0;
    seat->sleepers = members;
    seat->sleeper_count = has_copies ? 0 : size;
    if (traced && state->is_internal && sp_real.binds_itself && !SP_STARPU_1_4)
        sp_trace_successors(state, task);
    if (state && (state->is_internal || (SP_STARPU_1_4 && task->SP_FIRST_CALLBACK)))
        sp_task_wrap(task, state);
    if (state && task->prologue_callback_pop_func == pinned_task_is_taken)
        task->prologue_callback_pop_func = NULL;

    sp_gate_enter(sp_this_thread);
    if (state)
        take_state(seat, state, task);
    if (traced)
        sp_trace_describe(&clock->record, &seat->state, task, 0);
    /* StarPU counts a prologue as scheduling. */
    if (clock->state == SP_WORKER_WAITING && task->prologue_callback_pop_func)
        clock->state = SP_WORKER_SCHEDULING;
    int64_t now = sp_clock_ns();
    clock->record.task.off_core_before = sp_meter_pass(seat->is_cpu ? seat->meter : NULL, now, true);
    if (seat->meter && seat->meter->looked == now)
        now = sp_clock_ns(); /* that took microseconds */
    clock->task.start = now;
    if (seat->queued_until && now - seat->queued_until > LONG_CALLBACKS_NS)
        seat->spun_before = sp_thread_clock_ns(pthread_self());
    if (clock->streams)
        clock->running_since = seat->queued_until ? seat->queued_until : now;
    if (traced)
        begin_record(seat, task, team, now);
    clock->leads = state != NULL;
    sp_worker_enter(clock, SP_WORKER_EXECUTING, now);
    sp_gate_leave(sp_this_thread);
    seat->busy_since = seat->taken = 0;
    seat->has_queued = false;
    seat->stamped_before = stamped_end(task);
    seat->submitted_before = sp_this_thread->submitted;
}

void sp_task_starts(struct starpu_task *given)
{
    struct sp_seat *seat = this_seat();
    if (!seat)
        return;
    struct starpu_task *current = seat->is_cpu ? sp_real.task_get_current() : NULL,
                       *task = current ? current : given;
    bool leads = task == given || sp_real.combined_worker_get_rank() == 0;
    struct sp_task_state *state = leads ? sp_task_state_at(task) : NULL;
    bool is_submitted = state && state->phase == SP_PHASE_SUBMITTED;
    /* In a context with no policy, StarPU calls the hook of every other context that the worker is in. */
    if (seat->clock->state == SP_WORKER_EXECUTING && seat->given == given && !is_submitted)
        return;
    if (seat->clock->state == SP_WORKER_EXECUTING || is_after_kernel(seat->clock))
        catch_up_with(seat, given);
    if (leads && !is_submitted && !(state = sp_task_adopt(task)))
        sp_dropped_add(SP_DROPPED_TASK, 1);
    seat->task = state ? task : NULL;
    seat->given = given;
    start(seat, task, state, task != given);
}

static bool has_callback(const struct starpu_task *task)
{
    return task->callback_func || (task->cl && task->cl->callback_func);
}

void sp_task_stops(const struct starpu_task *task)
{
    struct sp_seat *seat = this_seat();
    if (seat && seat->clock->state == SP_WORKER_EXECUTING && seat->task == task)
        end_kernel(seat, task, false, sp_clock_ns());
}

void sp_reduction_begins(void)
{
    struct sp_seat *seat = this_seat();
    if (seat && seat->is_cpu && seat->clock->state == SP_WORKER_EXECUTING && seat->task &&
        seat->task == sp_real.task_get_current() && seat->submitted_before == sp_this_thread->submitted)
        end_kernel(seat, seat->task, has_callback(seat->task), sp_clock_ns());
}

/* The last that a thread does with a task's state: the program may submit the task again, or StarPU free it.
 */
static void leave(const struct sp_seat *seat, struct starpu_task *task)
{
    struct sp_task_state *state = sp_task_state_at(task);
    if (!state)
        return;
    if (sp_real.binds_itself && sp_recorder_is_on() && (SP_STARPU_1_4 || !state->is_internal))
        sp_trace_successors(&seat->state, task);
    atomic_store_explicit(&state->has_ended, true, memory_order_release);
    if (task->destroy && task->detach && !state->is_wrapped &&
        atomic_load_explicit(&sp_task_state_count, memory_order_relaxed) > SP_RESIDENT_STATES)
        sp_task_state_drop(task);
}

void sp_task_ends(struct starpu_task *given)
{
    int64_t now = sp_clock_ns();
    struct sp_seat *seat = this_seat();
    if (!seat || seat->given != given)
        return;
    struct starpu_task *task = (struct starpu_task *)seat->task;
    if (seat->clock->state == SP_WORKER_EXECUTING)
        end_kernel(seat, task, task && has_callback(task), now);
    else if (!is_after_kernel(seat->clock))
        return;
    seat->given = NULL;
    if (task)
        leave(seat, task);
}

void sp_task_passes(struct starpu_task *task, struct sp_task_state *state, unsigned flags)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return;
    struct sp_record record;
    sp_gate_enter(thread);
    if (sp_windows.is_open) {
        sp_trace_describe(&record, state, task, sp_clock_ns());
        record.task.flags |= SP_TASK_CONTROL | flags;
        sp_recorder_add(&record);
        sp_trace_unblock(state, record.task.end);
    }
    sp_gate_leave(thread);
    if (sp_real.binds_itself)
        sp_trace_successors(state, task);
    state->has_ended = !(flags & SP_TASK_UNTIMED);
    if (state->has_ended && has_callback(task))
        sp_worker_calls_back();
}

void sp_task_calls_back(void *argument)
{
    int64_t now = sp_clock_ns();
    struct starpu_task *task = sp_real.task_get_current();
    struct sp_task_state *state = sp_task_state_at(task);
    sp_callback *callback = task->SP_FIRST_CALLBACK = state->replaced;
    state->is_wrapped = false;
    if (!SP_STARPU_1_4 && !callback && task->cl)
        callback = task->cl->callback_func;

    struct sp_seat *seat = sp_starpu_is_measured() ? this_seat() : NULL;
    if (!task->cl || task->where == STARPU_NOWHERE) {
        if (sp_starpu_is_traced())
            sp_task_passes(task, state, 0);
    } else if (seat && seat->task == task) {
        if (seat->clock->state == SP_WORKER_EXECUTING)
            end_kernel(seat, task, callback || has_callback(task), now);
        if (state->is_internal)
            leave(seat, task);
    }
    if (callback) {
        callback(argument);
        end_labels_of(task);
    }
}
