#include "synthetic.h"

#include "core/base/clock.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *pointer)
{
    if (!pointer)
        abort();
    return pointer;
}

#define PUSH(array) (*(__typeof__((array).items))checked(sp_array_push(&(array))))

void synthetic_begin(struct synthetic *run, int ranks, int workers)
{
    *run = (struct synthetic){.workers = workers, .iteration = SP_NONE, .region = SP_NONE};
    run->trace.complete = run->trace.edges_known = run->trace.details_known = run->trace.ranks_linked = true;
    run->profile.world_size = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        struct sp_rank *row = checked(sp_profile_rank(&run->profile, rank));
        row->complete = row->traced = true;
        PUSH(run->trace.threads) = (struct sp_trace_thread){.rank = rank, .worker = SP_NONE};
        for (int id = 0; id < workers; id++) {
            char name[32];
            snprintf(name, sizeof name, "CPU %d", id);
            struct sp_worker *worker = checked(sp_profile_worker(&run->profile, rank, id));
            worker->name = sp_profile_text(&run->profile, name);
            worker->kind = sp_profile_text(&run->profile, "CPU");
            worker->time[SP_WORKER_EXECUTING] = 0;
        }
    }
}

static void execute(struct synthetic *run, const struct synthetic_task *wanted, struct sp_task *task)
{
    int64_t *free_from = run->free_from[wanted->rank];
    int id = wanted->worker;
    for (int other = 0; !wanted->pinned && other < run->workers; other++)
        if (free_from[other] < free_from[id])
            id = other;
    task->before = wanted->before;
    task->fetch = wanted->fetch;
    task->after = wanted->after;
    task->start = sp_later(task->ready, free_from[id]) + wanted->neglect + task->before;
    task->end = task->start + wanted->time;
    task->worker = (uint32_t)(wanted->rank * run->workers + id);
    task->kernel = sp_profile_kernel(&run->profile, wanted->kernel ? wanted->kernel : "work", 0);
    free_from[id] = task->end + task->after;
    run->last_end[wanted->rank] = sp_later(run->last_end[wanted->rank], task->end);

    double time = sp_seconds(wanted->time);
    struct sp_kernel_part part = {.rank = wanted->rank, .worker = id};
    struct sp_timer_part stay = {.rank = wanted->rank,
                                 .tasks = sp_task_figures_of(sp_seconds(task->start), time, 0)};
    sp_kernel_figures_add_task(
        &part.figures, &(struct sp_task_sample){.time = time, .flops = 0, .bytes = (double)task->bytes});
    sp_profile_add_kernel_part(&run->profile, task->kernel, &part);
    sp_profile_add_iteration_tasks(&run->profile, task->iteration, &stay.tasks);
    sp_profile_add_timer_part(&run->profile, SP_REGION, task->region, &stay, NULL);
    run->profile.workers.items[task->worker].time[SP_WORKER_EXECUTING] += time;
}

uint32_t synthetic_add(struct synthetic *run, const struct synthetic_task *wanted)
{
    struct sp_task task = {.submit = run->clock[wanted->rank],
                           .ready = run->clock[wanted->rank],
                           .bytes = wanted->bytes,
                           .kernel = SP_NONE,
                           .worker = SP_NONE,
                           .region = run->region,
                           .iteration = run->iteration,
                           .thread = (uint32_t)wanted->rank,
                           .submitter = SP_NONE,
                           .first_edge = (uint32_t)run->trace.edges.count,
                           .kind = (uint8_t)wanted->kind};
    for (size_t i = 0; i < wanted->need_count; i++) {
        if (wanted->needs[i] == SP_NONE)
            continue;
        PUSH(run->trace.edges) = wanted->needs[i];
        task.ready = sp_later(task.ready, run->trace.tasks.items[wanted->needs[i]].end);
    }
    task.start = task.ready += wanted->release;
    task.end = task.start + wanted->time;
    if (wanted->kind == SP_TASK_EXECUTED)
        execute(run, wanted, &task);
    PUSH(run->trace.tasks) = task;
    return (uint32_t)run->trace.tasks.count - 1;
}

void synthetic_wait(struct synthetic *run, int rank, uint32_t task)
{
    struct sp_wait wait = {.begin = run->clock[rank],
                           .thread = (uint32_t)rank,
                           .kind = task == SP_NONE ? SP_WAIT_ALL : SP_WAIT_TASK,
                           .first_awaited = (uint32_t)run->trace.awaited.count,
                           .awaited_count = task != SP_NONE};
    wait.end = sp_later(wait.begin, task == SP_NONE ? run->last_end[rank] : run->trace.tasks.items[task].end);
    run->clock[rank] = wait.end;
    if (task != SP_NONE)
        PUSH(run->trace.awaited) = task;
    PUSH(run->trace.waits) = wait;
}

/* Adds the task that writes a tile, after its last writer and those of the tiles that it reads. */
static void update(struct synthetic *run, const char *kernel, int64_t time, uint32_t *tile, uint32_t left,
                   uint32_t right)
{
    /* Real times differ a little, which is what makes sorting and quantiles cost anything. */
    int64_t jitter = time / 1000 * (int64_t)(run->trace.tasks.count * 2654435761U % 97);
    *tile = ADD_TASK(run, .kernel = kernel, .time = time + jitter, .release = 300, .neglect = 500,
                     .before = 700, .fetch = 200, .after = 900, .bytes = 1 << 20, NEEDS(*tile, left, right));
    run->clock[0] += 2 * MICROSECOND;
}

void synthetic_cholesky(struct synthetic *run, size_t tiles, int64_t time)
{
    uint32_t *writers = checked(malloc(tiles * tiles * sizeof *writers));
    memset(writers, 0xff, tiles * tiles * sizeof *writers); /* SP_NONE */
    for (size_t k = 0; k < tiles; k++) {
        uint32_t *panel = writers + k * tiles;
        run->iteration = sp_profile_iteration(&run->profile, SP_NONE, k);
        update(run, "potrf", time, &panel[k], SP_NONE, SP_NONE);
        for (size_t m = k + 1; m < tiles; m++)
            update(run, "trsm", time, &panel[m], panel[k], SP_NONE);
        for (size_t n = k + 1; n < tiles; n++) {
            update(run, "syrk", time, &writers[n * tiles + n], panel[n], SP_NONE);
            for (size_t m = n + 1; m < tiles; m++)
                update(run, "gemm", 2 * time, &writers[n * tiles + m], panel[m], panel[n]);
        }
    }
    run->iteration = SP_NONE;
    free(writers);
}

void synthetic_end(struct synthetic *run)
{
    int64_t end = 0;
    SP_EACH (task, run->trace.tasks)
        end = sp_later(end, task->end);
    bool has_windows = run->trace.windows.count;
    SP_EACH (rank, run->profile.ranks) {
        rank->wall = sp_seconds(end);
        if (!has_windows)
            PUSH(run->trace.windows) = (struct sp_window){rank->rank, 0, end + 1};
    }
    SP_EACH (worker, run->profile.workers)
        worker->total = sp_seconds(end);
    if (run->profile.failed)
        abort();
}

const struct sp_analysis *synthetic_analyse(struct synthetic *run)
{
    synthetic_end(run);
    if (sp_analyse(&run->analysis, &run->profile, &run->trace))
        abort();
    return &run->analysis;
}

void synthetic_free(struct synthetic *run)
{
    sp_analysis_free(&run->analysis);
    sp_trace_free(&run->trace);
    sp_profile_free(&run->profile);
}
