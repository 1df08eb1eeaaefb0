#include "starpu/counters.h"

#include "collect/runtime.h"
#include "collect/window.h"
#include "starpu/state.h"
#include "starpu/topology.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

typedef struct starpu_profiling_worker_info worker_info;

/* The times in a worker's info. A read resets only some: the others keep growing. */
static const struct {
    size_t offset;
    enum sp_worker_state state; /* or SP_WORKER_STATES */
    bool is_reset;
} times[] = {
    {offsetof(worker_info, executing_time), SP_WORKER_EXECUTING, true},
    {offsetof(worker_info, sleeping_time), SP_WORKER_SLEEPING, true},
#if SP_STARPU_1_4
    {offsetof(worker_info, callback_time), SP_WORKER_CALLBACK, false},
    {offsetof(worker_info, waiting_time), SP_WORKER_WAITING, false},
    {offsetof(worker_info, scheduling_time), SP_WORKER_SCHEDULING, false},
    {offsetof(worker_info, all_executing_time), SP_WORKER_STATES, false},
    {offsetof(worker_info, all_callback_time), SP_WORKER_STATES, false},
    {offsetof(worker_info, all_waiting_time), SP_WORKER_STATES, false},
    {offsetof(worker_info, all_sleeping_time), SP_WORKER_STATES, false},
    {offsetof(worker_info, all_scheduling_time), SP_WORKER_STATES, false},
#endif
};

struct worker {
    /* Written as tasks end, nearly always by the worker itself. */
    alignas(SP_CACHE_LINE) _Atomic uint64_t seen_tasks;
    _Atomic int64_t busy, busy_in_windows;

    alignas(SP_CACHE_LINE) worker_info last_read, for_program;
    bool read_by_us;
    int64_t busy_at_reset;
    uint64_t executed_tasks, unseen_tasks;
    int64_t total, time[SP_WORKER_STATES + 1]; /* in windows */
    struct sp_worker place;
    char name[128], kind[32];
};

struct bus {
    struct starpu_profiling_bus_info for_program;
    uint64_t transfers, bytes; /* in windows */
    char source[64], destination[64];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool attached;
static bool running, in_window;
static int program_status;
static struct worker *workers; /* they outlive StarPU, which may start again */
static int worker_count, most_workers;
static SP_ARRAY(struct bus) buses;
static uint64_t earlier_unseen_tasks;

static struct timespec *time_in(worker_info *info, size_t offset)
{
    return (struct timespec *)((char *)info + offset);
}

static void add_ns(struct timespec *time, int64_t ns)
{
    ns += sp_timespec_ns(*time);
    *time = (struct timespec){.tv_sec = ns / 1000000000, .tv_nsec = ns % 1000000000};
}

static int64_t instant_of(const worker_info *info)
{
    return sp_timespec_ns(info->start_time) + sp_timespec_ns(info->total_time);
}

static void read_worker(int id)
{
    struct worker *worker = &workers[id];
    worker_info info, *view = &worker->for_program;
    sp_real.profiling_worker_get_info(id, &info);
    bool counts = running && in_window;

    /* StarPU's totals leave out the moments between each read and its reset. */
    int64_t total = instant_of(&info) - instant_of(&worker->last_read);
    worker->total += counts ? total : 0;
    add_ns(&view->total_time, total);
    for (size_t i = 0; i < SP_LENGTH(times); i++) {
        int64_t ns = sp_timespec_ns(*time_in(&info, times[i].offset));
        ns -= times[i].is_reset ? 0 : sp_timespec_ns(*time_in(&worker->last_read, times[i].offset));
        worker->time[times[i].state] += counts ? ns : 0;
        add_ns(time_in(view, times[i].offset), program_status ? ns : 0);
    }
    worker->executed_tasks += (unsigned)info.executed_tasks;
    view->executed_tasks = (int)((unsigned)view->executed_tasks + (unsigned)info.executed_tasks);
    if (program_status) {
        view->used_cycles += info.used_cycles;
        view->stall_cycles += info.stall_cycles;
        view->energy_consumed += info.energy_consumed;
        view->flops += info.flops;
    }
    worker->last_read = info;
}

/* Buses come with disks, which a program may register at any time. NULL without memory. */
static struct bus *read_bus(int id)
{
    if (sp_array_extend(&buses, (size_t)id + 1))
        return NULL;
    struct bus *bus = &buses.items[id];
    struct starpu_profiling_bus_info info, *view = &bus->for_program;
    sp_real.bus_get_profiling_info(id, &info);
    if (running && in_window) {
        bus->transfers += (unsigned)info.transfer_count;
        bus->bytes += (uint64_t)info.transferred_bytes;
        sp_real.memory_node_get_name((unsigned)sp_real.bus_get_src(id), bus->source, sizeof bus->source);
        sp_real.memory_node_get_name((unsigned)sp_real.bus_get_dst(id), bus->destination,
                                     sizeof bus->destination);
    }
    if (!sp_timespec_ns(view->total_time))
        view->start_time = info.start_time;
    add_ns(&view->total_time, sp_timespec_ns(info.total_time));
    view->transferred_bytes += info.transferred_bytes;
    view->transfer_count = (int)((unsigned)view->transfer_count + (unsigned)info.transfer_count);
    return bus;
}

static void read_all(void)
{
    for (int id = 0; running && id < worker_count; id++) {
        read_worker(id);
        workers[id].read_by_us = true;
    }
    for (int id = 0; running && id < sp_real.bus_get_count(); id++)
        read_bus(id);
}

static void reset_view(struct worker *worker)
{
    worker_info *view = &worker->for_program;
    add_ns(&view->start_time, sp_timespec_ns(view->total_time));
    view->total_time = (struct timespec){0};
    for (size_t i = 0; i < SP_LENGTH(times); i++)
        if (times[i].is_reset)
            *time_in(view, times[i].offset) = (struct timespec){0};
    view->executed_tasks = 0;
    view->used_cycles = view->stall_cycles = 0;
    view->energy_consumed = view->flops = 0;
    worker->read_by_us = false;
    worker->busy_at_reset = worker->busy;
}

static void reset_views(void)
{
    read_all();
    for (int id = 0; id < worker_count; id++)
        reset_view(&workers[id]);
    SP_EACH (bus, buses)
        bus->for_program = (struct starpu_profiling_bus_info){0};
}

static void attach_worker(int id)
{
    struct worker *worker = &workers[id];
    worker->last_read = worker->for_program = (worker_info){0};
    read_worker(id);
    worker->for_program.start_time = worker->last_read.start_time;
    worker->for_program.total_time = worker->last_read.total_time;
    earlier_unseen_tasks += worker->unseen_tasks;
    worker->seen_tasks = 0;
    worker->executed_tasks = worker->unseen_tasks = 0;
    worker->busy_at_reset = worker->busy;

    worker->place.id = id;
    sp_topology_place(&worker->place);
    sp_real.worker_get_name(id, worker->name, sizeof worker->name);
    snprintf(worker->kind, sizeof worker->kind, "%s",
             sp_real.worker_get_type_as_string(sp_real.worker_get_type(id)));
    char *suffix = strstr(worker->kind, "_WORKER");
    if (suffix)
        *suffix = '\0';
    if (strncmp(worker->kind, "STARPU_", strlen("STARPU_")) == 0)
        memmove(worker->kind, worker->kind + strlen("STARPU_"), sizeof worker->kind - strlen("STARPU_"));
}

bool sp_counters_attach(void)
{
    int count = (int)sp_real.worker_get_count();
    pthread_mutex_lock(&lock);
    if (count > most_workers) {
        struct worker *more = aligned_alloc(alignof(struct worker), (size_t)count * sizeof *more);
        if (!more) {
            pthread_mutex_unlock(&lock);
            sp_message("tasks cannot be measured: there is not enough memory");
            return false;
        }
        memset(more, 0, (size_t)count * sizeof *more);
        if (workers)
            memcpy(more, workers, (size_t)most_workers * sizeof *more);
        free(workers);
        workers = more;
        most_workers = count;
    }
    worker_count = count;
    program_status = sp_real.profiling_status_get();
    SP_EACH (bus, buses)
        bus->for_program = (struct starpu_profiling_bus_info){0};
    if (!program_status)
        sp_real.profiling_status_set(STARPU_PROFILING_ENABLE);
    for (int id = 0; id < worker_count; id++)
        attach_worker(id);
    running = true;
    attached = true;
    pthread_mutex_unlock(&lock);
    return true;
}

void sp_counters_stop(void)
{
    pthread_mutex_lock(&lock);
    running = false;
    pthread_mutex_unlock(&lock);
}

void sp_counters_detach(void)
{
    attached = false;
}

/*
 * On 1.3, a read in the middle of a task counts its time so far, and its end counts that again. So there the
 * executing time is summed from the tasks.
 */
static void add_busy_time(const struct sp_finished_task *task)
{
    int size = sp_real.combined_worker_get_size(), *members = NULL;
    if (size > 1)
        sp_real.combined_worker_get_description(sp_real.combined_worker_get_id(), &size, &members);
    int64_t in_windows = sp_windows_overlap(task->start, task->end);
    for (int i = 0; members && i < size; i++)
        if (members[i] != task->worker && members[i] < worker_count)
            atomic_fetch_add_explicit(&workers[members[i]].busy_in_windows, in_windows, memory_order_relaxed);
    atomic_fetch_add_explicit(&workers[task->worker].busy_in_windows, in_windows, memory_order_relaxed);
    atomic_fetch_add_explicit(&workers[task->worker].busy, task->end - task->start, memory_order_relaxed);
}

void sp_counters_see_task(const struct sp_finished_task *task)
{
    if (task->worker < 0 || task->worker >= worker_count)
        return;
    if (!SP_STARPU_1_4)
        add_busy_time(task);
    atomic_fetch_add_explicit(&workers[task->worker].seen_tasks, 1, memory_order_release);
}

/*
 * StarPU counts a task before our hook does, and on 1.3 the program may learn of its end in between. A task
 * that does not show up within a second has gone round the hook, or waits for a dependency on its end.
 */
static void wait_for_hooks(int id)
{
    struct worker *worker = &workers[id];
    int64_t deadline = sp_clock_ns() + 1000000000;
    while (worker->seen_tasks + worker->unseen_tasks < worker->executed_tasks &&
           id != sp_real.worker_get_id() && sp_real.task_nsubmitted() && sp_clock_ns() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    uint64_t seen = worker->seen_tasks;
    worker->unseen_tasks = worker->executed_tasks > seen ? worker->executed_tasks - seen : 0;
}

static void forget_figures(void)
{
    for (int id = 0; id < most_workers; id++) {
        workers[id].total = 0;
        workers[id].busy_in_windows = 0;
        memset(workers[id].time, 0, sizeof workers[id].time);
    }
    SP_EACH (bus, buses)
        bus->transfers = bus->bytes = 0;
}

void sp_runtime_count(bool now_in_window)
{
    pthread_mutex_lock(&lock);
    read_all();
    in_window = now_in_window;
    pthread_mutex_unlock(&lock);
}

void sp_runtime_forget(void)
{
    pthread_mutex_lock(&lock);
    read_all();
    forget_figures();
    pthread_mutex_unlock(&lock);
}

static void describe_worker(struct sp_profile *profile, int rank, int id)
{
    const struct worker *worker = &workers[id];
    struct sp_worker *row = sp_profile_worker(profile, rank, id);
    if (!row)
        return;
    row->name = sp_profile_text(profile, worker->name);
    row->kind = sp_profile_text(profile, worker->kind);
    row->core = worker->place.core;
    row->package = worker->place.package;
    row->numa_node = worker->place.numa_node;
    row->total = sp_seconds(worker->total);
    for (size_t i = 0; i < SP_LENGTH(times); i++)
        if (times[i].state != SP_WORKER_STATES)
            row->time[times[i].state] = sp_seconds(worker->time[times[i].state]);
    if (!SP_STARPU_1_4)
        row->time[SP_WORKER_EXECUTING] = sp_seconds(worker->busy_in_windows);
}

void sp_counters_describe(struct sp_profile *profile, int rank, bool forget)
{
    pthread_mutex_lock(&lock);
    read_all();
    uint64_t unseen = earlier_unseen_tasks;
    for (int id = 0; id < most_workers; id++) {
        if (running && id < worker_count)
            wait_for_hooks(id);
        unseen += workers[id].unseen_tasks;
        describe_worker(profile, rank, id);
    }
    SP_EACH (bus, buses)
        if (bus->transfers)
            sp_profile_add_bus(
                profile, &(struct sp_bus){rank, bus->source, bus->destination, bus->transfers, bus->bytes});
    if (unseen && sp_real.worker_get_id() < 0)
        sp_profile_add_note(
            profile,
            "Tasks that StarPU executed and starprof did not see: %" PRIu64 " (such as "
            "conversions of data, or tasks whose callback was replaced after their submission).",
            unseen);
    if (forget)
        forget_figures();
    pthread_mutex_unlock(&lock);
}

/* Locks if the ledgers are in use. */
static bool enter(void)
{
    sp_real_find();
    return attached && pthread_mutex_lock(&lock) == 0;
}

int starpu_profiling_worker_get_info(int workerid, struct starpu_profiling_worker_info *worker_info_out)
{
    if (!enter())
        return sp_real.profiling_worker_get_info(workerid, worker_info_out);
    int status = 0;
    if (workerid >= 0 && workerid < worker_count) {
        struct worker *worker = &workers[workerid];
        read_worker(workerid);
        if (!SP_STARPU_1_4 && worker->read_by_us && program_status) {
            wait_for_hooks(workerid);
            worker->for_program.executing_time = (struct timespec){0};
            add_ns(&worker->for_program.executing_time, worker->busy - worker->busy_at_reset);
        }
        if (worker_info_out)
            *worker_info_out = worker->for_program;
        reset_view(worker);
    } else {
        status = sp_real.profiling_worker_get_info(workerid, worker_info_out);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

int starpu_bus_get_profiling_info(int busid, struct starpu_profiling_bus_info *bus_info)
{
    if (!enter())
        return sp_real.bus_get_profiling_info(busid, bus_info);
    struct bus *bus = busid >= 0 && busid < sp_real.bus_get_count() ? read_bus(busid) : NULL;
    int status = bus ? 0 : sp_real.bus_get_profiling_info(busid, bus_info);
    if (bus && bus_info)
        *bus_info = bus->for_program;
    if (bus)
        bus->for_program = (struct starpu_profiling_bus_info){0};
    pthread_mutex_unlock(&lock);
    return status;
}

int starpu_profiling_status_set(int status)
{
    if (!enter())
        return sp_real.profiling_status_set(status);
    if (status == STARPU_PROFILING_ENABLE)
        reset_views();
    else
        read_all();
    int previous = program_status;
    program_status = status;
    pthread_mutex_unlock(&lock);
    return previous;
}

/* The real one wipes the workers' state, on which 1.4 then asserts if profiling is on. */
void starpu_profiling_init(void)
{
    if (!enter()) {
        sp_real.profiling_init();
        return;
    }
    reset_views();
    pthread_mutex_unlock(&lock);
}
