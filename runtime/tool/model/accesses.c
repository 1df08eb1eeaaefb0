#include "tool/model/accesses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *sp_mode_name(enum sp_mode_of_access mode)
{
    static const char *const names[] = {
        [SP_ACCESSED] = "?",   [SP_READ] = "R",           [SP_OVERWRITTEN] = "W", [SP_UPDATED] = "RW",
        [SP_WRITTEN] = "W/RW", [SP_COMMUTED] = "commute", [SP_REDUCED] = "redux", [SP_SCRATCHED] = "scratch"};
    return names[mode];
}

int sp_trace_add_access(struct sp_trace *trace, struct sp_task *task, struct sp_data_access access)
{
    size_t count = trace->accesses.count;
    if (count >= SP_NONE - 1 || sp_array_reserve(&trace->accesses, count + 1))
        return -ENOMEM;
    if (task->accesses)
        trace->accesses.items[count - 1].is_last = false;
    else
        task->accesses = (uint32_t)count + 1;
    access.is_last = true;
    trace->accesses.items[trace->accesses.count++] = access;
    return 0;
}

int sp_trace_set_tag(struct sp_trace *trace, struct sp_task *task, uint64_t tag)
{
    if (sp_array_reserve(&trace->tags, trace->tags.count + 1))
        return -ENOMEM;
    trace->tags.items[trace->tags.count++] = tag;
    task->tag = (uint32_t)trace->tags.count;
    return 0;
}

/* 0 for more than can be compared in pairs, for each edge of the graph. */
static size_t few_accesses(const struct sp_trace *trace, const struct sp_task *task,
                           const struct sp_data_access **first)
{
    const size_t most = 64;
    *first = task->accesses ? &trace->accesses.items[task->accesses - 1] : NULL;
    for (size_t count = 0; *first && count < most;)
        if ((*first)[count++].is_last)
            return count;
    return 0;
}

bool sp_only_reuses(const struct sp_trace *trace, size_t earlier, size_t later, const bool *buffers)
{
    const struct sp_task *user = &trace->tasks.items[earlier], *writer = &trace->tasks.items[later];
    if (writer->kind != SP_TASK_EXECUTED || (user->kind != SP_TASK_EXECUTED && user->kind != SP_TASK_SEND) ||
        writer->added || user->added)
        return false;
    const struct sp_data_access *before, *after;
    size_t before_count = few_accesses(trace, user, &before),
           after_count = few_accesses(trace, writer, &after);
    bool reuses = false;
    for (size_t i = 0; i < before_count; i++) {
        bool conflicts = false, overwrites = !buffers || buffers[before[i].data];
        for (size_t j = 0; j < after_count; j++) {
            conflicts |= sp_accesses_conflict(before[i], after[j]);
            overwrites &= after[j].data != before[i].data || after[j].mode == SP_OVERWRITTEN;
        }
        if (conflicts && !overwrites)
            return false;
        reuses |= conflicts;
    }
    return reuses;
}

struct sp_task_data sp_task_data_of(const struct sp_trace *trace, const struct sp_task *task)
{
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
    const uint64_t *tag = sp_trace_tag(trace, task);
    struct sp_task_data data = {.count = (uint32_t)count, .has_tag = tag, .tag = tag ? *tag : 0};
    for (size_t i = 0; i < count && i < SP_SHOWN_ACCESSES; i++) {
        data.data[i] = sp_datum_at(&trace->movement, accesses[i].data);
        data.modes[i] = accesses[i].mode;
    }
    return data;
}

struct sp_task_data_text sp_word_task_data(const struct sp_task_data *data)
{
    struct sp_task_data_text out;
    _Static_assert(sizeof out.text > SP_SHOWN_ACCESSES * (SP_DATA_LABEL_SIZE + 16) + 64, "room for all");
    char *end = stpcpy(out.text, "");
    for (size_t i = 0; i < data->count && i < SP_SHOWN_ACCESSES; i++) {
        end = stpcpy(stpcpy(end, i ? ", " : ""), sp_datum_label(data->data[i]).text);
        end = stpcpy(stpcpy(stpcpy(end, " ["), sp_mode_name(data->modes[i])), "]");
    }
    if (data->count > SP_SHOWN_ACCESSES)
        end += snprintf(end, 32, " and %" PRIu32 " more", data->count - SP_SHOWN_ACCESSES);
    if (data->has_tag)
        snprintf(end, 32, "%stag %" PRIu64, data->count ? ", " : "", data->tag);
    return out;
}

struct sp_task_data_text sp_task_data_text(const struct sp_trace *trace, const struct sp_task *task)
{
    struct sp_task_data data = sp_task_data_of(trace, task);
    return sp_word_task_data(&data);
}

/* A transfer that no task has used yet. */
struct arrival {
    int64_t start;
    uint32_t transfer;
};

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->start != b->start ? SP_COMPARE(a->start, b->start) : SP_COMPARE(a->transfer, b->transfer);
}

/* Acquisitions and messages use the main memory. SP_NONE if the node is not known. */
static uint32_t node_of(const struct sp_trace *trace, const struct sp_profile *profile,
                        const struct sp_task *task)
{
    if (task->kind == SP_TASK_CONTROL)
        return SP_NONE;
    int id = task->kind == SP_TASK_EXECUTED ? profile->workers.items[task->worker].memory_node : 0;
    return sp_profile_find_memory_node(profile, trace->threads.items[task->thread].rank, id);
}

struct feeding {
    const struct sp_trace *trace;
    struct sp_map unused; /* from a datum and a node to the latest transfer there */
    int64_t *written;     /* by datum: when the last task that wrote it started */
    uint32_t *fed;
};

static void feed(struct feeding *feeding, uint32_t index, uint32_t node)
{
    const struct sp_task *task = &feeding->trace->tasks.items[index];
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(feeding->trace, task, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t data = accesses[i].data, transfer = sp_map_get(&feeding->unused, sp_map_pair(data, node));
        if (transfer != SP_NONE && feeding->fed[transfer] == SP_NONE && sp_mode_may_read(accesses[i].mode) &&
            feeding->trace->movement.transfers.items[transfer].start >= feeding->written[data] &&
            feeding->trace->movement.transfers.items[transfer].start <= task->start)
            feeding->fed[transfer] = index;
    }
    for (size_t i = 0; i < count; i++)
        if (sp_mode_writes(accesses[i].mode))
            feeding->written[accesses[i].data] = task->start;
}

uint32_t *sp_find_fed_tasks(const struct sp_trace *trace, const struct sp_profile *profile)
{
    const struct sp_movement *movement = &trace->movement;
    size_t count = movement->transfers.count, next = 0;
    struct arrival *arrivals = calloc(count + 1, sizeof *arrivals);
    struct feeding feeding = {.trace = trace,
                              .written = calloc(movement->data.count + 1, sizeof *feeding.written),
                              .fed = calloc(count + 1, sizeof *feeding.fed)};
    bool failed = !arrivals || !feeding.written || !feeding.fed;
    for (uint32_t i = 0; !failed && i < count; i++) {
        arrivals[i] = (struct arrival){movement->transfers.items[i].start, i};
        feeding.fed[i] = SP_NONE;
    }
    if (!failed)
        qsort(arrivals, count, sizeof *arrivals, compare_arrivals);
    /* Tasks stand nearly in the order of their starts, and exactly so where one writes what another uses. */
    for (uint32_t i = 0; !failed && count && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        for (; !failed && next < count && arrivals[next].start <= task->start; next++) {
            const struct sp_transfer *transfer = &movement->transfers.items[arrivals[next].transfer];
            failed =
                sp_map_put(&feeding.unused,
                           sp_map_pair(transfer->data, movement->links.items[transfer->link].destination),
                           arrivals[next].transfer) != 0;
        }
        feed(&feeding, i, node_of(trace, profile, task));
    }
    free(arrivals);
    free(feeding.written);
    sp_map_free(&feeding.unused);
    if (failed)
        free(feeding.fed);
    return failed ? NULL : feeding.fed;
}
