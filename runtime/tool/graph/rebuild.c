#include "tool/graph/rebuild.h"

#include "core/base/clock.h"
#include "core/model/devices.h"
#include "tool/graph/loader.h"

#include <math.h>

/* What one thread spent in one region or phase. */
struct stay {
    uint32_t thread, timer;
    int rank;
    enum sp_timer_kind kind;
    struct sp_timer_figures figures;
    double time;
};

struct stays {
    SP_ARRAY(struct stay) rows;
    struct sp_map index[SP_TIMER_KINDS];
};

struct sp_rebuild {
    struct sp_profile *profile;
    const struct sp_trace *trace; /* the latest slice */
    const struct sp_map *stale;
    struct sp_kernel_figures *stored;
    size_t stored_count;
    struct stays stays;
    bool all_iterations;
};

static bool is_stale(const struct sp_map *stale, int rank)
{
    return !stale || sp_map_get(stale, (uint32_t)rank) != SP_NONE;
}

/* Empties the stale ranks' kernel and timer figures, and tells whether they had counted any task. */
static bool forget(struct sp_profile *profile, const struct sp_map *stale)
{
    bool counted = false;
    SP_EACH (kernel, profile->kernels) {
        SP_EACH (part, kernel->parts) {
            if (!is_stale(stale, part->rank))
                continue;
            counted |= part->figures.time.count > 0;
            part->figures = (struct sp_kernel_figures){0};
        }
        SP_EACH (part, kernel->named)
            if (is_stale(stale, part->rank))
                part->figures = (struct sp_kernel_figures){0};
    }
    for (int kind = SP_REGION; kind <= SP_PHASE; kind++)
        SP_EACH (timer, profile->timers[kind])
            SP_EACH (part, timer->parts)
                if (is_stale(stale, part->rank))
                    *part = (struct sp_timer_part){.rank = part->rank};
    return counted;
}

static void reset_workers(struct sp_profile *profile, const struct sp_map *stale)
{
    SP_EACH (worker, profile->workers) {
        const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
        if (!rank || !is_stale(stale, worker->rank))
            continue;
        worker->total = rank->wall;
        for (int state = 0; state < SP_WORKER_STATES; state++)
            worker->time[state] = state == SP_WORKER_EXECUTING ? 0 : NAN;
    }
}

/*
 * A part of a run has only the time off the core that its trace tells of, and its tasks' device times. A rank
 * that was killed left the latest device times inside CUPTI.
 */
static void reset_hardware(struct sp_profile *profile, const struct sp_map *stale)
{
    SP_EACH (worker, profile->workers) {
        if (!is_stale(stale, worker->rank))
            continue;
        worker->device = stale || isnan(worker->device) ? NAN : 0;
        if (sp_shares_device(profile, worker))
            worker->occupied = 0;
        if (stale)
            continue;
        worker->off_cpu = isnan(worker->off_cpu) ? NAN : 0;
        worker->off_cpu_executing = isnan(worker->off_cpu_executing) ? NAN : 0;
    }
}

static void count_hardware(struct sp_profile *profile, const struct sp_trace *trace)
{
    SP_EACH (off, trace->off_core)
        profile->workers.items[off->worker].off_cpu += sp_seconds(off->time);
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        profile->workers.items[task->worker].off_cpu_executing += sp_seconds(task->off_core);
        profile->workers.items[task->worker].device += sp_seconds(task->device);
    }
}

static int compare_starts(const void *left, const void *right)
{
    return SP_COMPARE((*(const struct sp_task *const *)left)->start,
                      (*(const struct sp_task *const *)right)->start);
}

/* Where kernels overlap on the streams of one device, the stream of the earlier one has the time. */
static void recount_occupied(const struct sp_rebuild *rebuild)
{
    struct sp_profile *profile = rebuild->profile;
    struct stream {
        struct stream *first; /* NULL unless the worker is recounted */
        int64_t counted_until;
    } *streams = calloc(profile->workers.count + 1, sizeof *streams);
    SP_ARRAY(const struct sp_task *) tasks = {0};
    profile->failed |= !streams;
    bool any = false;
    for (size_t i = 0; streams && i < profile->workers.count; i++) {
        struct sp_worker *worker = &profile->workers.items[i];
        if (!is_stale(rebuild->stale, worker->rank) || !sp_shares_device(profile, worker))
            continue;
        streams[i] =
            (struct stream){&streams[sp_first_stream(profile, worker) - profile->workers.items], INT64_MIN};
        any = true;
    }
    if (any && !(profile->failed |= sp_array_reserve(&tasks, rebuild->trace->tasks.count) != 0))
        SP_EACH (task, rebuild->trace->tasks)
            if (task->kind == SP_TASK_EXECUTED && streams[task->worker].first)
                tasks.items[tasks.count++] = task;
    sp_array_sort(&tasks, compare_starts);
    SP_EACH (task, tasks) {
        struct stream *first = streams[(*task)->worker].first;
        if (!first || (*task)->end <= first->counted_until)
            continue;
        int64_t *until = &first->counted_until;
        profile->workers.items[(*task)->worker].occupied +=
            sp_seconds((*task)->end - ((*task)->start > *until ? (*task)->start : *until));
        *until = (*task)->end;
    }
    sp_array_free(&tasks);
    free(streams);
}

/* Of a rank that keeps its figures, only the iterations may need the task. */
static void count_task(const struct sp_rebuild *rebuild, const struct sp_task *task, bool in_iteration)
{
    struct sp_profile *profile = rebuild->profile;
    const struct sp_worker *worker = &profile->workers.items[task->worker];
    struct sp_task_place place = {worker->rank, worker->id, SP_NONE, SP_NONE, task->iteration, NULL};
    struct sp_task_sample sample = {.start = sp_seconds(task->start),
                                    .time = sp_seconds(task->end - task->start),
                                    .flops = task->flops,
                                    .bytes = (double)task->bytes,
                                    .untimed = task->untimed,
                                    .device = sp_seconds(task->device)};
    bool stale = is_stale(rebuild->stale, worker->rank);
    if (stale) {
        place.kernel = task->kernel;
        place.region = task->region;
        place.name = sp_trace_name(rebuild->trace, task);
        size_t size;
        for (const uint32_t *team = sp_trace_team(rebuild->trace, task, &size); size--;) {
            struct sp_worker *member = &profile->workers.items[team[size]];
            member->time[SP_WORKER_EXECUTING] =
                fmin(member->total, member->time[SP_WORKER_EXECUTING] + sample.time);
        }
    }
    if (stale || in_iteration)
        sp_profile_add_task(profile, &place, &sample);
}

static void count_span(struct sp_profile *profile, struct stays *stays, const struct sp_span *span, int rank)
{
    uint64_t key = sp_map_pair(span->thread, span->timer);
    uint32_t row = sp_map_get(&stays->index[span->kind], key);
    if (row == SP_NONE) {
        row = (uint32_t)stays->rows.count;
        profile->failed |=
            sp_array_extend(&stays->rows, row + 1) || sp_map_put(&stays->index[span->kind], key, row);
        if (profile->failed)
            return;
        stays->rows.items[row] =
            (struct stay){.thread = span->thread, .timer = span->timer, .rank = rank, .kind = span->kind};
    }
    struct stay *stay = &stays->rows.items[row];
    double time = sp_seconds(span->end - span->begin);
    stay->figures.shortest = stay->figures.calls++ ? fmin(stay->figures.shortest, time) : time;
    stay->figures.longest = fmax(stay->figures.longest, time);
    stay->figures.self += time;
    stay->time += time;
}

static void add_stays(struct sp_profile *profile, struct stays stays)
{
    SP_EACH (stay, stays.rows) {
        uint32_t parent = profile->timers[stay->kind].items[stay->timer].parent;
        uint32_t row = sp_map_get(&stays.index[stay->kind], sp_map_pair(stay->thread, parent));
        if (row != SP_NONE)
            stays.rows.items[row].figures.self -= stay->time;
    }
    SP_EACH (stay, stays.rows) {
        struct sp_timer_part part = {.rank = stay->rank, .figures = stay->figures};
        part.figures.self = fmax(0, part.figures.self);
        sp_moments_add(&part.figures.threads, stay->time);
        sp_profile_add_timer_part(profile, stay->kind, stay->timer, &part, NULL);
    }
    sp_array_free(&stays.rows);
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        sp_map_free(&stays.index[kind]);
}

/* A trace has no amounts of work, so a sum with a stale rank in it is not known. */
static void forget_work(struct sp_profile *profile, const struct sp_map *stale)
{
    SP_EACH (region, profile->timers[SP_REGION])
        SP_EACH (part, region->parts)
            if (is_stale(stale, part->rank))
                part->figures.work = NAN;
}

static bool is_stale_on_core(const struct sp_rebuild *rebuild, const struct sp_kernel_part *part)
{
    const struct sp_worker *worker = sp_profile_find_worker(rebuild->profile, part->rank, part->worker);
    return is_stale(rebuild->stale, part->rank) && !(worker && sp_worker_is_device(worker));
}

/* Each kernel's figures on the stale ranks' cores, before they are forgotten. NULL without memory. */
static struct sp_kernel_figures *sum_kernels(const struct sp_rebuild *rebuild)
{
    const struct sp_profile *profile = rebuild->profile;
    struct sp_kernel_figures *sums = calloc(profile->kernels.count + 1, sizeof *sums);
    for (size_t i = 0; sums && i < profile->kernels.count; i++)
        SP_EACH (part, profile->kernels.items[i].parts)
            if (is_stale_on_core(rebuild, part))
                sp_kernel_figures_merge(&sums[i], &part->figures);
    return sums;
}

/* A trace has neither the insides nor the BLAS calls of single tasks, so they get their kernel's usual ones.
 */
static void share_out(const struct sp_rebuild *rebuild, struct sp_kernel_part *part,
                      const struct sp_kernel_figures *stored)
{
    struct sp_kernel_figures *figures = &part->figures;
    double share = fmax(sp_ratio(sp_moments_sum(&figures->time), sp_moments_sum(&stored->time)), 0);
#define SHARE_OUT(member, ...) figures->member = share * stored->member;
    SP_KERNEL_INSIDE_FIGURES(SHARE_OUT)
    share = fmax(sp_ratio(figures->flops, stored->flops), 0);
    SP_KERNEL_BLAS_FIGURES(SHARE_OUT)

    /* Flops of unknown precision cannot be held against the peak. */
    struct sp_rank *rank = sp_profile_rank(rebuild->profile, part->rank);
    if (rank && figures->flops > 0 && !(stored->flops > 0))
        rank->peak_gflops = NAN;
}

struct sp_rebuild *sp_rebuild_begin(struct sp_profile *profile, const struct sp_map *stale)
{
    struct sp_rebuild *rebuild = malloc(sizeof *rebuild);
    if (!rebuild)
        return NULL;
    *rebuild =
        (struct sp_rebuild){.profile = profile, .stale = stale, .stored_count = profile->kernels.count};
    if (!(rebuild->stored = sum_kernels(rebuild))) {
        free(rebuild);
        return NULL;
    }
    /* Iterations are summed over the ranks, so what a stale rank had added cannot be taken out alone. */
    rebuild->all_iterations = forget(profile, stale);
    if (rebuild->all_iterations)
        SP_EACH (iteration, profile->iterations)
            iteration->tasks = (struct sp_task_figures){0};
    reset_workers(profile, stale);
    reset_hardware(profile, stale);
    sp_movement_forget(profile, stale);
    return rebuild;
}

void sp_rebuild_add(struct sp_rebuild *rebuild, const struct sp_trace *trace)
{
    struct sp_profile *profile = rebuild->profile;
    bool is_first = !rebuild->trace;
    rebuild->trace = trace;
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            count_task(rebuild, task, rebuild->all_iterations);
    if (!rebuild->stale)
        count_hardware(profile, trace);
    recount_occupied(rebuild);
    SP_EACH (span, trace->spans) {
        int rank = trace->threads.items[span->thread].rank;
        if (!profile->failed && is_stale(rebuild->stale, rank))
            count_span(profile, &rebuild->stays, span, rank);
    }
    profile->failed |= sp_movement_count(&trace->movement, profile, rebuild->stale, is_first) != 0;
}

int sp_rebuild_end(struct sp_rebuild *rebuild)
{
    struct sp_profile *profile = rebuild->profile;
    for (size_t i = 0; i < rebuild->stored_count; i++)
        SP_EACH (part, profile->kernels.items[i].parts)
            if (is_stale_on_core(rebuild, part))
                share_out(rebuild, part, &rebuild->stored[i]);
    SP_EACH (worker, profile->workers)
        if (is_stale(rebuild->stale, worker->rank) && !isnan(worker->launch))
            worker->launch = sp_launch_overhead(worker->time[SP_WORKER_EXECUTING], worker->device);
    add_stays(profile, rebuild->stays);
    forget_work(profile, rebuild->stale);
    free(rebuild->stored);
    free(rebuild);
    return profile->failed ? -ENOMEM : 0;
}

int sp_rebuild_figures(struct sp_profile *profile, const struct sp_trace *trace, const struct sp_map *stale)
{
    struct sp_rebuild *rebuild = sp_rebuild_begin(profile, stale);
    if (!rebuild)
        return -ENOMEM;
    sp_rebuild_add(rebuild, trace);
    return sp_rebuild_end(rebuild);
}

/* Sums of a trace's tasks, by an iteration and SP_NONE, or by a region and a rank. */
struct task_sums {
    SP_ARRAY(struct sp_task_figures) rows;
    struct sp_map index;
};

static int add_to_sum(struct task_sums *sums, uint32_t subject, uint32_t rank, const struct sp_task *task)
{
    if (subject == SP_NONE)
        return 0;
    uint32_t row = sp_map_get(&sums->index, sp_map_pair(subject, rank));
    if (row == SP_NONE) {
        row = (uint32_t)sums->rows.count;
        if (sp_array_extend(&sums->rows, row + 1) ||
            sp_map_put(&sums->index, sp_map_pair(subject, rank), row))
            return -ENOMEM;
    }
    struct sp_task_figures figures = sp_task_figures_of(
        sp_seconds(task->start), task->untimed ? 0 : sp_seconds(task->end - task->start), 0);
    sp_task_figures_merge(&sums->rows.items[row], &figures);
    return 0;
}

static void take_instants(struct sp_task_figures *stored, const struct task_sums *sums, uint32_t subject,
                          uint32_t rank)
{
    uint32_t row = sp_map_get(&sums->index, sp_map_pair(subject, rank));
    if (row < sums->rows.count && sums->rows.items[row].count == stored->count) {
        stored->first_start = sums->rows.items[row].first_start;
        stored->last_end = sums->rows.items[row].last_end;
    }
}

/*
 * Puts iterations and regions on the trace's axis, if it has all their tasks. Each rank stores instants from
 * its own start, and earlier releases stored them from the first window.
 */
static int align_instants(struct sp_profile *profile, const struct sp_trace *trace)
{
    struct task_sums sums = {0};
    bool failed = false;
    SP_EACH (task, trace->tasks)
        if (!failed && task->kind == SP_TASK_EXECUTED)
            failed =
                add_to_sum(&sums, task->iteration, SP_NONE, task) ||
                add_to_sum(&sums, task->region, (uint32_t)profile->workers.items[task->worker].rank, task);
    for (uint32_t i = 0; i < profile->iterations.count; i++)
        take_instants(&profile->iterations.items[i].tasks, &sums, i, SP_NONE);
    for (uint32_t i = 0; i < profile->timers[SP_REGION].count; i++)
        SP_EACH (part, profile->timers[SP_REGION].items[i].parts)
            take_instants(&part->tasks, &sums, i, (uint32_t)part->rank);
    sp_array_free(&sums.rows);
    sp_map_free(&sums.index);
    return failed ? -ENOMEM : 0;
}

void sp_loader_rebuild(struct sp_loader *loader)
{
    struct sp_map own = {0};
    struct sp_map *stale = loader->is_part ? loader->stale : &own;
    if (!stale)
        return;
    SP_EACH (rank, loader->ranks) {
        struct sp_rank *row = rank->stale ? sp_profile_rank(loader->profile, rank->rank) : NULL;
        if (!row)
            continue;
        double wall = 0;
        SP_EACH (window, rank->windows)
            wall += sp_seconds(window->end - window->begin);
        /* What a rank stored as it ran may be newer than its trace, and has the tasks that never ended. */
        if (!isnan(row->stored_at) && row->wall >= wall)
            continue;
        loader->failed |= sp_map_put(stale, (uint32_t)rank->rank, 0) != 0;
        row->pruning = (struct sp_pruning){-1, -1, -1, -1, -1};
        row->wall = wall;
    }
    if (own.count && !loader->failed)
        loader->failed = sp_rebuild_figures(loader->profile, loader->trace, &own) != 0;
    sp_map_free(&own);
    if (!loader->is_part && !loader->failed)
        loader->failed = align_instants(loader->profile, loader->trace) != 0;
}
