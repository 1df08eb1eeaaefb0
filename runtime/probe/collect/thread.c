#include "probe/collect/thread.h"

#include "core/base/guard.h"
#include "core/base/signals.h"
#include "core/base/threads.h"
#include "probe/collect/recorder.h"
#include "probe/collect/ticks.h"

#include <linux/membarrier.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FROZEN = 1,
    OWN_BARRIER = 2 /* membarrier is not to be had, or not yet, so the thread puts one at each entry */
};

SP_THREAD_LOCAL struct sp_thread *sp_this_thread;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER; /* held from freeze to thaw */
static struct sp_thread *first_thread;
static struct sp_profile exited;
static unsigned char usual_detours = OWN_BARRIER; /* under list_lock */
static pthread_key_t exit_key;
static void (*thread_at_exit)(struct sp_thread *thread);

static bool is_open(const struct sp_thread *thread, const struct sp_thread_timer *timer)
{
    const struct sp_thread_timer *open = thread->region;
    while (open && open != timer)
        open = open->outer;
    return open || timer == thread->phase;
}

static void add_timers(struct sp_profile *profile, const struct sp_thread *thread, enum sp_timer_kind kind,
                       double tick)
{
    SP_EACH (place, (kind == SP_REGION ? &thread->regions : &thread->phases)->list) {
        const struct sp_thread_timer *timer = *place;
        struct sp_timer_ticks sums = timer->sums;
        double time = fmax(tick * (double)(sums.earlier_calls + sums.call), 0);
        if (!sums.calls && time == 0)
            continue;
        /* A call that is under way may be the longest already, but is not known to be the shortest. */
        int64_t shortest = sums.shortest;
        sp_timer_close_call(&sums);
        if (shortest && is_open(thread, timer))
            sums.shortest = shortest;

        struct sp_timer_part part = {.figures = {.calls = sums.calls,
                                                 .self = fmax(time - tick * (double)sums.inner, 0),
                                                 .shortest = tick * (double)sums.shortest,
                                                 .longest = tick * (double)sums.longest,
                                                 .work = sp_sum_value(sums.work)}};
        sp_moments_add(&part.figures.threads, time);
        sp_profile_add_timer_part(profile, kind, sp_registry_export_timer(profile, kind, timer->number),
                                  &part, timer->unit);
    }
}

/* The times inside a kernel are estimates and whole ticks, so their sum may exceed the kernel's own. */
static struct sp_kernel_figures fitted(struct sp_kernel_figures figures)
{
    figures.off_cpu = fmin(figures.off_cpu, figures.watched);
    figures.asleep = fmin(figures.asleep, figures.watched - figures.off_cpu);
    figures.system = fmin(figures.system, figures.watched - figures.off_cpu - figures.asleep);
    return figures;
}

static void describe(struct sp_profile *profile, const struct sp_thread *thread)
{
    double tick = sp_seconds_per_tick();
    add_timers(profile, thread, SP_REGION, tick);
    add_timers(profile, thread, SP_PHASE, tick);
    SP_EACH (cell, thread->by_worker.list)
        if (sp_kernel_count(&cell->figures))
            sp_profile_add_kernel_part(
                profile, sp_registry_export_kernel(profile, cell->kernel),
                &(struct sp_kernel_part){.worker = (int)cell->part, .figures = fitted(cell->figures)});
    SP_EACH (cell, thread->by_name.list)
        if (sp_kernel_count(&cell->figures))
            sp_profile_add_named_part(
                profile, sp_registry_export_kernel(profile, cell->kernel),
                &(struct sp_named_part){.name = sp_registry_name(SP_TASK_NAME, cell->part),
                                        .figures = fitted(cell->figures)});
    for (uint32_t i = 0; i < thread->region_tasks.count; i++)
        if (thread->region_tasks.items[i].count)
            sp_profile_add_timer_part(profile, SP_REGION, sp_registry_export_timer(profile, SP_REGION, i),
                                      &(struct sp_timer_part){.tasks = thread->region_tasks.items[i]}, NULL);
    for (uint32_t i = 0; i < thread->iteration_tasks.count; i++)
        if (thread->iteration_tasks.items[i].count)
            sp_profile_add_iteration_tasks(profile, sp_registry_export_iteration(profile, i),
                                           &thread->iteration_tasks.items[i]);
}

static void free_timers(struct sp_thread_timers *timers)
{
    SP_EACH (timer, timers->list)
        free(*timer);
    sp_array_free(&timers->list);
    sp_map_free(&timers->by_number);
}

static void free_cells(struct sp_kernel_cells *cells)
{
    sp_array_free(&cells->list);
    sp_map_free(&cells->index);
}

static void retire(void *value)
{
    struct sp_thread *thread = value;
    if (thread != sp_this_thread) /* in a forked child */
        return;
    SP_GUARD_BLOCK;
    thread_at_exit(thread);
    sp_this_thread = NULL;

    pthread_mutex_lock(&list_lock);
    describe(&exited, thread);
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    pthread_mutex_unlock(&list_lock);

    free_timers(&thread->regions);
    free_timers(&thread->phases);
    free_cells(&thread->by_worker);
    free_cells(&thread->by_name);
    sp_array_free(&thread->region_tasks);
    sp_array_free(&thread->iteration_tasks);
    sp_map_free(&thread->regions_by_key);
    sp_map_free(&thread->kernels_by_function);
    sp_map_free(&thread->sources);
    sp_known_stacks_forget(&thread->stacks);
    for (int kind = 0; kind < SP_NAME_KINDS; kind++)
        sp_name_cache_free(&thread->names[kind]);
    sp_lines_free(thread);
}

static void *register_for_barriers(void *unused)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0))
        return unused;
    pthread_mutex_lock(&list_lock);
    usual_detours = 0;
    sp_threads_thaw();
    return unused;
}

/* A folder has two links, and one for each folder in it. */
static bool is_only_thread(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

int sp_threads_open(void (*at_exit)(struct sp_thread *thread))
{
    thread_at_exit = at_exit;
    /* Once there are other threads, such as OpenBLAS's, the kernel takes 5 to 20 ms to register a process. */
    pthread_t helper;
    if (!is_only_thread() && sp_start_quiet_thread(&helper, register_for_barriers, "starprof-start") == 0)
        pthread_detach(helper);
    else
        register_for_barriers(NULL);
    return -pthread_key_create(&exit_key, retire);
}

struct sp_thread *sp_thread_create(void)
{
    if (!sp_is_on())
        return NULL;
    SP_GUARD_BLOCK;
    struct sp_thread *thread = sp_lines_allocate(sizeof *thread);
    if (!thread || pthread_setspecific(exit_key, thread)) {
        sp_lines_free(thread);
        return NULL;
    }
    memset(thread, 0, sizeof *thread);
    thread->number = sp_recorder_thread();
    thread->is_main = sp_thread_id() == getpid();

    pthread_mutex_lock(&list_lock);
    atomic_init(&thread->detours, usual_detours);
    thread->link = &first_thread;
    thread->next = first_thread;
    if (first_thread)
        first_thread->link = &thread->next;
    first_thread = thread;
    pthread_mutex_unlock(&list_lock);
    return sp_this_thread = thread;
}

void sp_gate_wait(struct sp_thread *thread)
{
    atomic_store(&thread->inside_gate, true);
    if (!(atomic_load(&thread->detours) & FROZEN))
        return;
    /* Entering under the lock, so that one freeze after another cannot keep this thread out for ever. */
    sp_gate_leave(thread);
    pthread_mutex_lock(&list_lock);
    atomic_store(&thread->inside_gate, true);
    pthread_mutex_unlock(&list_lock);
}

struct sp_thread *sp_threads_freeze(void)
{
    pthread_mutex_lock(&list_lock);
    for (struct sp_thread *thread = first_thread; thread; thread = thread->next)
        atomic_store(&thread->detours, usual_detours | FROZEN);
    if (first_thread && !usual_detours)
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    for (struct sp_thread *thread = first_thread; thread; thread = thread->next)
        while (atomic_load(&thread->inside_gate))
            sched_yield();
    return first_thread;
}

void sp_threads_thaw(void)
{
    for (struct sp_thread *thread = first_thread; thread; thread = thread->next)
        atomic_store_explicit(&thread->detours, usual_detours, memory_order_release);
    pthread_mutex_unlock(&list_lock);
}

void sp_threads_describe(struct sp_profile *profile)
{
    sp_registry_export_timers(profile);
    sp_profile_merge(profile, &exited);
    for (const struct sp_thread *thread = first_thread; thread; thread = thread->next)
        describe(profile, thread);
}

struct sp_profile *sp_threads_exited(void)
{
    return &exited;
}

struct sp_thread_timer *sp_thread_timer(struct sp_thread *thread, struct sp_thread_timers *timers,
                                        uint32_t number)
{
    uint32_t place = sp_map_get(&timers->by_number, number);
    if (place != SP_NONE)
        return timers->list.items[place];

    struct sp_thread_timer *timer = calloc(1, sizeof *timer);
    sp_gate_enter(thread);
    if (!timer || sp_array_reserve(&timers->list, timers->list.count + 1) ||
        sp_map_put(&timers->by_number, number, (uint32_t)timers->list.count)) {
        free(timer);
        timer = NULL;
    } else {
        timer->number = number;
        timers->list.items[timers->list.count++] = timer;
    }
    sp_gate_leave(thread);
    return timer;
}
