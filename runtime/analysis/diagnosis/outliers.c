/* Quantiles of kernel times, tasks that took too long, and workers that are slower than their peers. */
#include "analysis/diagnosis/steps.h"
#include "base/clock.h"

#include <math.h>

enum {
    SIZE_BITS = 6,           /* the leading bits that tell data sizes apart */
    LEAST_CLASS = 5,         /* tasks, for quartiles to mean something */
    LEAST_BATCH = 3,         /* for a median */
    LEAST_COMPARED = 10,     /* for a worker to be compared with its peers */
    LEAST_EXCESS_NS = 20000, /* an interrupt takes some microseconds */
};
#define SLOW_WORKER 1.25

/* The tasks of one class on one worker. */
struct batch {
    uint32_t task_class, worker;
    size_t first, count; /* in `samples` */
    int64_t median;
};

struct class_place {
    uint32_t last_batch;
    size_t next; /* in `samples`; ends up past the class's last */
};

struct survey {
    struct sp_analysis *analysis;
    const struct sp_trace *trace;
    struct sp_names kinds;
    struct sp_map class_index;
    SP_ARRAY(struct class_place) places;
    SP_ARRAY(struct batch) batches;
    uint32_t *batch_of; /* these two follow the analysis's `order` */
    int64_t *times;
    int64_t *samples; /* the times by kernel, then class, then worker */
};

uint32_t sp_size_class(uint64_t bytes)
{
    int dropped = bytes >> SIZE_BITS ? 64 - __builtin_clzll(bytes) - SIZE_BITS : 0;
    return (uint32_t)dropped << SIZE_BITS | (uint32_t)(bytes >> dropped);
}

static uint32_t find_class(struct survey *survey, const struct sp_task *task, uint32_t kind, const char *name)
{
    uint64_t key = sp_map_pair(task->kernel, kind << 2 * SIZE_BITS | sp_size_class(task->bytes));
    uint32_t index = sp_map_get(&survey->class_index, key);
    if (index != SP_NONE)
        return index;
    index = (uint32_t)survey->places.count;
    struct class_place *place = sp_array_push(&survey->places);
    struct sp_task_class *added = sp_array_push(&survey->analysis->classes);
    if (!place || !added || sp_map_put(&survey->class_index, key, index))
        return SP_NONE;
    place->last_batch = SP_NONE;
    *added = (struct sp_task_class){.kernel = task->kernel, .kind = name};
    return index;
}

static int classify(struct survey *survey, uint32_t worker, const char *kind_name)
{
    struct sp_analysis *analysis = survey->analysis;
    const struct sp_worker_schedule *row = &analysis->schedule.workers.items[worker];
    uint32_t kind = sp_names_intern(&survey->kinds, kind_name);
    size_t first_batch = survey->batches.count;
    for (size_t at = row->first; at < row->first + row->tasks; at++) {
        sp_prefetch_task(&analysis->schedule, survey->trace, at);
        const struct sp_task *task = &survey->trace->tasks.items[analysis->schedule.order.items[at]];
        uint32_t index = kind == SP_NONE ? SP_NONE : find_class(survey, task, kind, kind_name);
        if (index == SP_NONE)
            return -ENOMEM;
        uint32_t *batch = &survey->places.items[index].last_batch;
        if (*batch == SP_NONE || *batch < first_batch) {
            *batch = (uint32_t)survey->batches.count;
            if (sp_array_extend(&survey->batches, survey->batches.count + 1))
                return -ENOMEM;
            survey->batches.items[*batch] = (struct batch){.task_class = index, .worker = worker};
        }
        survey->batches.items[*batch].count++;
        survey->batch_of[at] = *batch;
        survey->times[at] = task->end - task->start;

        struct sp_task_class *task_class = &analysis->classes.items[index];
        sp_moments_add(&task_class->time, sp_seconds(survey->times[at]));
        task_class->bytes = task->bytes > task_class->bytes ? task->bytes : task_class->bytes;
    }
    return 0;
}

static int gather_samples(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    size_t *next = calloc(analysis->kernels.count + 1, sizeof *next);
    if (!next)
        return -ENOMEM;
    SP_EACH (task_class, analysis->classes) {
        analysis->kernels.items[task_class->kernel].tasks += task_class->time.count;
        analysis->kernels.items[task_class->kernel].time += sp_moments_sum(&task_class->time);
    }
    for (size_t i = 0; i < analysis->kernels.count; i++)
        next[i + 1] = next[i] + analysis->kernels.items[i].tasks;
    for (size_t i = 0; i < survey->places.count; i++) {
        const struct sp_task_class *task_class = &analysis->classes.items[i];
        survey->places.items[i].next = next[task_class->kernel];
        next[task_class->kernel] += task_class->time.count;
    }
    for (size_t i = 0; i < survey->batches.count; i++) {
        struct batch *batch = &survey->batches.items[i];
        batch->first = survey->places.items[batch->task_class].next += batch->count;
    }
    for (size_t at = 0; at < analysis->task_count; at++)
        survey->samples[--survey->batches.items[survey->batch_of[at]].first] = survey->times[at];
    free(next);
    return 0;
}

static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left, *b = right;
    return a->task_class != b->task_class ? SP_COMPARE(a->task_class, b->task_class)
                                          : SP_COMPARE(a->median, b->median);
}

/* What a worker's tasks take at its own median times, and at those of its peers. */
struct pace {
    size_t tasks;
    double own, peers;
};

/* The batches are of one class, sorted by median. */
static void add_paces(struct pace *paces, const struct batch *batches, size_t count)
{
    for (size_t i = 0; count > 1 && i < count; i++) {
        size_t middle_of_others = (count - 1) / 2 + ((count - 1) / 2 >= i);
        struct pace *pace = &paces[batches[i].worker];
        pace->tasks += batches[i].count;
        pace->own += (double)batches[i].count * sp_seconds(batches[i].median);
        pace->peers += (double)batches[i].count * sp_seconds(batches[middle_of_others].median);
    }
}

static int compare_workers(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    struct pace *paces = calloc(analysis->workers.count + 1, sizeof *paces);
    struct batch *sorted = calloc(survey->batches.count + 1, sizeof *sorted);
    int status = paces && sorted ? 0 : -ENOMEM;
    if (status)
        goto done;

    size_t count = 0;
    for (size_t i = 0; i < survey->batches.count; i++) {
        struct batch *batch = &survey->batches.items[i];
        batch->median = sp_percentile(survey->samples + batch->first, batch->count, 50);
        if (batch->count >= LEAST_BATCH)
            sorted[count++] = *batch;
    }
    qsort(sorted, count, sizeof *sorted, compare_batches);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].task_class == sorted[first].task_class)
            end++;
        add_paces(paces, sorted + first, end - first);
    }
    for (size_t i = 0; i < analysis->workers.count; i++) {
        struct sp_worker_analysis *worker = &analysis->workers.items[i];
        double excess = paces[i].own - paces[i].peers;
        if (paces[i].tasks >= LEAST_COMPARED)
            worker->slowness = sp_ratio(paces[i].own, paces[i].peers);
        /* Among the shortest tasks, a cache miss or two makes such a ratio. */
        if (worker->slowness >= SLOW_WORKER && excess >= 1e-6 * (double)paces[i].tasks)
            worker->excess = excess;
    }
done:
    free(sorted);
    free(paces);
    return status;
}

/* Tukey's far fence, which a quarter of the tasks can pass without moving it. */
static double outlier_limit(int64_t *samples, size_t count, int64_t median)
{
    if (count < LEAST_CLASS)
        return INFINITY;
    int64_t lower = sp_percentile(samples, count, 25), upper = sp_percentile(samples, count, 75);
    return fmax(sp_seconds(upper) + 3 * sp_seconds(upper - lower),
                sp_seconds(median) + sp_seconds(sp_later(median, LEAST_EXCESS_NS)));
}

/* From the smallest sets to the largest, since taking a quantile mixes the samples. */
static void take_quantiles(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    for (size_t i = 0; i < survey->places.count; i++) {
        struct sp_task_class *task_class = &analysis->classes.items[i];
        size_t count = task_class->time.count;
        int64_t *samples = survey->samples + survey->places.items[i].next - count;
        int64_t median = sp_percentile(samples, count, 50);
        task_class->median = sp_seconds(median);
        task_class->limit = outlier_limit(samples, count, median);
        struct sp_kernel_analysis *kernel = &analysis->kernels.items[task_class->kernel];
        kernel->longest = fmax(kernel->longest, task_class->time.max);
    }
    int64_t *samples = survey->samples;
    SP_EACH (kernel, analysis->kernels) {
        if (!kernel->tasks)
            continue;
        kernel->median = sp_seconds(sp_percentile(samples, kernel->tasks, 50));
        kernel->p99 = sp_seconds(sp_percentile(samples, kernel->tasks, 99));
        samples += kernel->tasks;
    }
}

static int compare_outliers(const void *left, const void *right)
{
    const struct sp_outlier *a = left, *b = right;
    int order = SP_COMPARE(b->time - b->usual, a->time - a->usual);
    return order ? order : SP_COMPARE(a->task, b->task);
}

/* `last_worker` holds, for each kernel, one more than the last worker that was seen to run it. */
static int list_outliers(struct survey *survey, uint32_t *last_worker)
{
    struct sp_analysis *analysis = survey->analysis;
    for (size_t at = 0; at < analysis->task_count; at++) {
        const struct batch *batch = &survey->batches.items[survey->batch_of[at]];
        const struct sp_task_class *task_class = &analysis->classes.items[batch->task_class];
        bool first_call = last_worker[task_class->kernel] != batch->worker + 1;
        last_worker[task_class->kernel] = batch->worker + 1;
        double time = sp_seconds(survey->times[at]);
        if (time <= task_class->limit)
            continue;

        /* A slow worker is one fault, not one for each of its tasks. */
        double usual = task_class->median;
        if (analysis->workers.items[batch->worker].excess > 0 && batch->count >= LEAST_BATCH)
            usual = fmax(usual, sp_seconds(batch->median));
        if (time <= task_class->limit + 2 * (usual - task_class->median))
            continue;

        struct sp_outlier *outlier = sp_array_push(&analysis->outliers);
        if (!outlier)
            return -ENOMEM;
        uint32_t task = analysis->schedule.order.items[at];
        *outlier = (struct sp_outlier){.task = task,
                                       .kernel = task_class->kernel,
                                       .worker = batch->worker,
                                       .warm_up = first_call,
                                       .start = sp_seconds(survey->trace->tasks.items[task].start -
                                                           analysis->schedule.axis.first_window),
                                       .time = time,
                                       .usual = usual};
        analysis->kernels.items[task_class->kernel].warm_ups += first_call;
        analysis->kernels.items[task_class->kernel].outliers += !first_call;
    }
    sp_array_sort(&analysis->outliers, compare_outliers);
    return 0;
}

int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace)
{
    struct survey survey = {.analysis = analysis,
                            .trace = trace,
                            .batch_of = calloc(analysis->task_count, sizeof *survey.batch_of),
                            .times = calloc(analysis->task_count, sizeof *survey.times),
                            .samples = calloc(analysis->task_count, sizeof *survey.samples)};
    uint32_t *last_worker = calloc(analysis->kernels.count, sizeof *last_worker);
    int status = survey.batch_of && survey.times && survey.samples && last_worker ? 0 : -ENOMEM;
    for (uint32_t worker = 0; !status && worker < analysis->workers.count; worker++)
        status = classify(&survey, worker, sp_worker_kind(&profile->workers.items[worker]));
    if (!status && survey.batches.items && !(status = gather_samples(&survey)) &&
        !(status = compare_workers(&survey))) {
        take_quantiles(&survey);
        status = list_outliers(&survey, last_worker);
    }
    free(last_worker);
    free(survey.samples);
    free(survey.times);
    free(survey.batch_of);
    sp_array_free(&survey.batches);
    sp_array_free(&survey.places);
    sp_map_free(&survey.class_index);
    sp_names_free(&survey.kinds);
    return status;
}
