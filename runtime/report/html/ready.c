/* How many tasks of each rank were ready and not yet taken by a worker, over time. */
#include "report/html/parts.h"

#include <math.h>

enum {
    MOST_STEPS = 30000, /* of all ranks together */
    FEWEST_STEPS = 16   /* of one rank */
};

/* The steps are [nanoseconds since the last step began, mean count, highest count]. */
struct series {
    json_t *steps;
    int64_t count;
    int64_t written, begin, now; /* where the last step began, and the extent of the one that is open */
    double area;
    int64_t peak;
};

static void close_step(struct series *series)
{
    if (series->now == series->begin)
        return;
    double mean = round(100 * series->area / (double)(series->now - series->begin)) / 100;
    series->steps =
        sp_json_append(series->steps, json_pack("[IfI]", (json_int_t)(series->begin - series->written), mean,
                                                (json_int_t)series->peak));
    series->written = series->begin;
    series->begin = series->now;
    series->area = 0;
    series->peak = 0;
}

/* Changes that fit within the grain share a step. */
static void advance(struct series *series, int64_t instant, int64_t grain)
{
    if (instant == series->now)
        return;
    if (instant - series->begin > grain)
        close_step(series);
    series->area += (double)series->count * (double)(instant - series->now);
    series->peak = sp_later(series->peak, series->count);
    series->now = instant;
}

/* A change's value is twice its rank's place, and 1 more if a task became ready. */
static size_t list_changes(struct sp_pair *changes, const struct sp_analysis *analysis,
                           const struct sp_trace *trace)
{
    size_t count = 0;
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED || task->start - task->before <= task->ready)
            continue;
        int64_t rank = analysis->schedule.workers.items[task->worker].rank;
        if (rank == SP_NONE)
            continue;
        changes[count++] = (struct sp_pair){task->ready, 2 * rank + 1};
        changes[count++] = (struct sp_pair){task->start - task->before, 2 * rank};
    }
    return count;
}

static void follow(struct series *all, size_t ranks, const struct sp_pair *changes, size_t count)
{
    int64_t first = count ? changes[0].key : 0, last = count ? changes[count - 1].key : 0;
    /* Two steps in a row are longer than the grain. */
    int64_t steps = sp_later(MOST_STEPS / (int64_t)ranks, FEWEST_STEPS);
    int64_t grain = count <= MOST_STEPS ? 0 : 2 * ((last - first) / steps + 1);
    for (size_t rank = 0; rank < ranks; rank++)
        all[rank] = (struct series){.steps = json_array(), .begin = first, .now = first};
    for (size_t i = 0; i < count; i++) {
        struct series *series = &all[changes[i].value / 2];
        advance(series, changes[i].key, grain);
        series->count += changes[i].value % 2 ? 1 : -1;
    }
    for (size_t rank = 0; rank < ranks; rank++)
        close_step(&all[rank]);
}

json_t *sp_html_ready_tasks(const struct sp_report *report, const struct sp_trace *trace)
{
    const struct sp_analysis *analysis = report->analysis;
    struct sp_pair *changes = calloc(2 * trace->tasks.count, sizeof *changes);
    struct series *all = calloc(analysis->ranks.count, sizeof *all);
    size_t count = changes ? list_changes(changes, analysis, trace) : 0;
    json_t *list = NULL;
    if (changes && all && !sp_sort_pairs(changes, count)) {
        follow(all, analysis->ranks.count, changes, count);
        list = json_array();
        for (size_t i = 0; i < analysis->ranks.count; i++)
            list = sp_json_append(list,
                                  SP_JSON_OBJECT({"rank", json_integer(report->profile->ranks.items[i].rank)},
                                                 {"workers", sp_json_count(analysis->ranks.items[i].workers)},
                                                 {"steps", all[i].steps}, {"end", json_integer(all[i].now)}));
    }
    free(changes);
    free(all);
    return list;
}
