#include "tool/analysis/schedule.h"

#include <string.h>

enum {
    SIZE_BITS = 6, /* the leading bits that tell data sizes apart */
    FLOPS_BITS = 4 /* of the mantissa, that tell flops apart */
};

uint32_t sp_size_class(uint64_t bytes)
{
    int dropped = bytes >> SIZE_BITS ? 64 - __builtin_clzll(bytes) - SIZE_BITS : 0;
    return (uint32_t)dropped << SIZE_BITS | (uint32_t)(bytes >> dropped);
}

uint64_t sp_class_key(const struct sp_task *task, uint64_t more)
{
    uint64_t flops;
    memcpy(&flops, &task->flops, sizeof flops);
    uint64_t sizes = (flops >> (52 - FLOPS_BITS)) << 16 | sp_size_class(task->bytes);
    uint64_t key = sp_map_pair(task->kernel, task->name) * 0x9e3779b97f4a7c15U;
    key = (key ^ key >> 32 ^ more) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32 ^ ((uint64_t)task->team << 32 | sizes);
}

static uint32_t place_kind(struct sp_kinds *kinds, const char *name)
{
    for (uint32_t i = 0; i < kinds->count; i++)
        if (strcmp(kinds->items[i].name, name) == 0 || i + 1 == SP_MOST_KINDS)
            return i;
    kinds->items[kinds->count] = (struct sp_kind){.name = name, .bit = sp_kind_bit(name)};
    return (uint32_t)kinds->count++;
}

/*
 * An import that knows workers only by their memory has a kind for each GPU. Gives those kinds as bits, if
 * they are several: they count as one. A memory that more workers share is a NUMA node's.
 */
static uint32_t find_lone_devices(struct sp_kinds *found, const struct sp_schedule *schedule,
                                  const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        if (sp_is_known_by_memory(worker) && sp_first_stream(profile, worker) == worker)
            found->items[place_kind(found, sp_worker_kind(worker))].workers++;
    uint32_t lone = 0;
    for (size_t kind = 0; kind < found->count; kind++)
        lone |= found->items[kind].workers <= schedule->rank_count ? 1U << kind : 0;
    return __builtin_popcount(lone) > 1 ? lone : 0;
}

/* Tells whether any device has several streams. */
static bool sort_workers(struct sp_schedule *schedule, const struct sp_profile *profile)
{
    bool has_streams = false;
    struct sp_kinds memories = {0};
    uint32_t lone = find_lone_devices(&memories, schedule, profile);
    for (uint32_t i = 0; i < schedule->workers.count; i++) {
        struct sp_worker_schedule *worker = &schedule->workers.items[i];
        const struct sp_worker *row = &profile->workers.items[i];
        worker->device = (uint32_t)(sp_first_stream(profile, row) - profile->workers.items);
        if (worker->rank == SP_NONE)
            continue;
        const char *name = sp_worker_kind(row);
        if (sp_is_known_by_memory(row) && lone >> place_kind(&memories, name) & 1)
            name = "other memory nodes";
        worker->kind = place_kind(&schedule->kinds, name);
        schedule->kinds.items[worker->kind].workers += worker->device == i;
        schedule->worker_count += worker->device == i;
        has_streams |= worker->device != i;
    }
    return has_streams;
}

/* How much of its device a task would have had by `instant`, had it been running all along. */
struct sharing {
    double had;
    int64_t instant, running;
};

/* A turn's value is twice its task, and one more at the task's end. */
static void follow_turns(struct sp_schedule *schedule, const struct sp_trace *trace,
                         const struct sp_pair *turns, size_t count, struct sharing *devices)
{
    for (const struct sp_pair *turn = turns; turn < turns + count; turn++) {
        size_t task = (size_t)turn->value / 2;
        struct sharing *device = &devices[schedule->workers.items[trace->tasks.items[task].worker].device];
        if (device->running)
            device->had += (double)(turn->key - device->instant) / (double)device->running;
        device->instant = turn->key;
        bool ends = turn->value % 2;
        device->running += ends ? -1 : 1;
        int64_t *share = &schedule->kinds.shares.items[task];
        *share = (int64_t)device->had - (ends ? *share : 0);
    }
}

static int share_devices(struct sp_schedule *schedule, const struct sp_profile *profile,
                         const struct sp_trace *trace)
{
    struct sp_pair *turns = calloc(2 * schedule->task_count, sizeof *turns);
    struct sharing *devices = calloc(schedule->workers.count, sizeof *devices);
    int status = turns && devices ? sp_array_extend(&schedule->kinds.shares, trace->tasks.count) : -ENOMEM;
    size_t count = 0;
    for (size_t i = 0; !status && i < schedule->workers.count; i++) {
        const struct sp_worker_schedule *worker = &schedule->workers.items[i];
        bool shares = sp_shares_device(profile, &profile->workers.items[i]);
        for (size_t at = worker->first; at < worker->first + worker->tasks; at++) {
            int64_t index = schedule->order.items[at];
            const struct sp_task *task = &trace->tasks.items[index];
            schedule->kinds.shares.items[index] = task->end - task->start;
            if (shares) {
                turns[count++] = (struct sp_pair){task->start, 2 * index};
                turns[count++] = (struct sp_pair){task->end, 2 * index + 1};
            }
        }
    }
    if (!status && !(status = sp_sort_pairs(turns, count)))
        follow_turns(schedule, trace, turns, count, devices);
    free(devices);
    free(turns);
    return status;
}

/* The kinds that ran a class, as bits, and its number once it is known that they are several. */
struct class_kinds {
    uint32_t kinds, number;
};

/* A parallel task needs its team, and StarPU places the tasks of a reduction beside their data. */
static int classify(struct sp_schedule *schedule, const struct sp_trace *trace)
{
    struct sp_kinds *kinds = &schedule->kinds;
    SP_ARRAY(struct class_kinds) kinds_of_classes = {0};
    struct sp_map index = {0};
    int status = sp_array_extend(&kinds->classes, trace->tasks.count);
    for (size_t i = 0; !status && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        kinds->classes.items[i] = SP_NONE;
        if (task->kind != SP_TASK_EXECUTED || task->team || task->added)
            continue;
        uint64_t key = sp_class_key(task, task->runs_on);
        uint32_t found = sp_map_get(&index, key);
        if (found == SP_NONE) {
            found = (uint32_t)kinds_of_classes.count;
            if ((status = sp_array_extend(&kinds_of_classes, found + 1U) ? -ENOMEM
                                                                         : sp_map_put(&index, key, found)))
                break;
        }
        kinds->classes.items[i] = found;
        kinds_of_classes.items[found].kinds |= 1U << schedule->workers.items[task->worker].kind;
    }
    SP_EACH (ran_on, kinds_of_classes)
        ran_on->number = __builtin_popcount(ran_on->kinds) > 1 ? (uint32_t)kinds->class_count++ : SP_NONE;
    SP_EACH (task_class, kinds->classes)
        if (!status && *task_class < kinds_of_classes.count)
            *task_class = kinds_of_classes.items[*task_class].number;
    sp_map_free(&index);
    sp_array_free(&kinds_of_classes);
    return status;
}

/* The median, since the first call of a kernel on a GPU may take a hundred times as long as the others. */
static int take_medians(struct sp_schedule *schedule, const struct sp_trace *trace)
{
    struct sp_kinds *kinds = &schedule->kinds;
    size_t cells = kinds->class_count * kinds->count;
    size_t *first = calloc(cells + 1, sizeof *first);
    int64_t *samples = calloc(schedule->task_count, sizeof *samples);
    int status = first && samples ? sp_array_extend(&kinds->medians, cells) : -ENOMEM;
    for (size_t i = 0; !status && i < trace->tasks.count; i++)
        if (sp_class_of(kinds, i) != SP_NONE)
            first[sp_class_cell(schedule, trace, i)]++;
    for (size_t cell = 1; !status && cell <= cells; cell++)
        first[cell] += first[cell - 1];
    for (size_t i = 0; !status && i < trace->tasks.count; i++)
        if (sp_class_of(kinds, i) != SP_NONE)
            samples[--first[sp_class_cell(schedule, trace, i)]] = sp_task_time(kinds, trace, i);
    for (size_t cell = 0; !status && cell < cells; cell++) {
        size_t count = first[cell + 1] - first[cell];
        kinds->medians.items[cell] = count ? sp_percentile(samples + first[cell], count, 50) : -1;
    }
    free(samples);
    free(first);
    return status;
}

int sp_find_kinds(struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace)
{
    bool has_streams = sort_workers(schedule, profile);
    if (!schedule->task_count)
        return 0;
    int status = has_streams ? share_devices(schedule, profile, trace) : 0;
    if (!status && schedule->kinds.count > 1)
        status = classify(schedule, trace);
    return !status && schedule->kinds.class_count ? take_medians(schedule, trace) : status;
}

void sp_kinds_free(struct sp_kinds *kinds)
{
    sp_array_free(&kinds->shares);
    sp_array_free(&kinds->classes);
    sp_array_free(&kinds->medians);
}
