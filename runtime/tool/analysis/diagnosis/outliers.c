/* Quantiles of kernel times, tasks that took too long, and workers that are slower than their peers. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/steps.h"

#include <math.h>

enum {
    LEAST_CLASS = 5,         /* tasks, for quartiles to mean something */
    LEAST_BATCH = 3,         /* for a median */
    LEAST_COMPARED = 10,     /* for a worker to be compared with its peers */
    LEAST_EXCESS_NS = 20000, /* an interrupt takes some microseconds */
};

/* A kernel varies if more than this share of its tasks is off its usual time by more than this factor. */
#define STRAY_SHARE 0.08
#define STRAY_FACTOR 1.5
#define NEARLY_ALL 0.85

/* The first call of such a kernel is a warm-up only this far above all of its later ones. */
#define COLD_FACTOR 3

/* The tasks of one class on one worker. */
struct batch {
    uint32_t task_class, worker;
    size_t first, count; /* in `samples` */
    size_t critical;     /* of those, on the critical path */
    int64_t median;
};

struct class_place {
    uint32_t last_batch;
    size_t next; /* in `samples`; ends up past the class's last */
};

struct survey {
    struct sp_analysis *analysis;
    const struct sp_trace *trace;
    struct sp_map class_index;
    SP_ARRAY(struct class_place) places;
    SP_ARRAY(struct batch) batches;
    bool *is_critical;  /* by task */
    uint32_t *batch_of; /* these three follow the schedule's `order`; SP_NONE for a task with no time */
    int64_t *whole_times;
    int64_t *times;   /* on the core */
    int64_t *samples; /* those by kernel, then class, then worker */
};

static uint32_t find_class(struct survey *survey, const struct sp_task *task, uint32_t kind, const char *name)
{
    uint64_t key =
        sp_class_key(task, sp_map_pair((uint32_t)sp_stage_of(&survey->analysis->stages, task), kind));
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
    uint32_t kind = row->kind;
    size_t first_batch = survey->batches.count;
    for (size_t at = row->first; at < row->first + row->tasks; at++) {
        sp_prefetch_task(&analysis->schedule, survey->trace, at);
        const struct sp_task *task = &survey->trace->tasks.items[analysis->schedule.order.items[at]];
        struct sp_kernel_analysis *kernel = &analysis->kernels.items[task->kernel];
        kernel->overhead += sp_seconds(sp_task_overhead(task));
        kernel->fetch += sp_seconds(task->fetch);
        kernel->off_core += sp_seconds(task->off_core);
        kernel->kinds |= 1U << kind;
        kernel->has_flops |= task->flops > 0;
        if (task->untimed) {
            survey->batch_of[at] = SP_NONE;
            continue;
        }

        uint32_t index = find_class(survey, task, kind, kind_name);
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
        survey->batches.items[*batch].critical += survey->is_critical[analysis->schedule.order.items[at]];
        survey->batch_of[at] = *batch;
        survey->whole_times[at] = task->end - task->start;
        survey->times[at] = sp_later(0, task->end - task->start - task->off_core);

        struct sp_task_class *task_class = &analysis->classes.items[index];
        sp_moments_add(&task_class->time, sp_seconds(task->end - task->start));
        task_class->flops = task->flops > task_class->flops ? task->flops : task_class->flops;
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
        if (sp_kind_bit(task_class->kind) != SP_RUNS_ON_CPU)
            sp_moments_merge(&analysis->kernels.items[task_class->kernel].offloaded, &task_class->time);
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
        if (survey->batch_of[at] != SP_NONE)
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
    size_t tasks, batches, slow_batches;
    double own, peers;
    double unsized; /* of own - peers, in classes with no flops */
};

/* A worker's pace in the kernels that do not vary, and in those that do. */
struct paces {
    struct pace steady, varying;
};

/* The batches are two or more of one class, sorted by median. */
static int64_t median_of_peers(const struct batch *batches, size_t count, size_t own)
{
    return batches[(count - 1) / 2 + ((count - 1) / 2 >= own)].median;
}

/*
 * Schedulers keep a block with its worker, so one heavy block looks like a slow worker. Two signs tell that
 * it may be: the worker's tasks are one chain, or it ran others at its peers' pace.
 */
static bool may_be_larger(const struct survey *survey, const struct batch *batch, int64_t peers)
{
    if (survey->analysis->classes.items[batch->task_class].flops > 0 ||
        (double)batch->median <= STRAY_FACTOR * (double)peers)
        return false;
    size_t fast = 0;
    for (size_t i = 0; i < batch->count; i++)
        fast += (double)survey->samples[batch->first + i] < SP_SLOW_WORKER * (double)peers;
    return (double)batch->critical > NEARLY_ALL * (double)batch->count ||
           (double)fast > STRAY_SHARE * (double)batch->count;
}

static void add_paces(const struct survey *survey, struct paces *paces, const struct batch *batches,
                      size_t count)
{
    const struct sp_task_class *task_class = &survey->analysis->classes.items[batches->task_class];
    struct sp_kernel_analysis *kernel = &survey->analysis->kernels.items[task_class->kernel];
    bool varies = kernel->varies;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (may_be_larger(survey, &batches[i], median_of_peers(batches, count, i))) {
            kernel->varies = true;
            return;
        }
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        double own = sp_seconds(batches[i].median), peers = sp_seconds(median_of_peers(batches, count, i));
        struct pace *pace = varies ? &paces[batches[i].worker].varying : &paces[batches[i].worker].steady;
        pace->tasks += batches[i].count;
        pace->batches++;
        pace->slow_batches += own > STRAY_FACTOR * peers;
        pace->own += (double)batches[i].count * own;
        pace->peers += (double)batches[i].count * peers;
        pace->unsized += task_class->flops > 0 ? 0 : (double)batches[i].count * (own - peers);
    }
}

/* Where times vary, a worker may just have had the larger tasks, unless it is far slower in every class. */
static void judge_pace(struct sp_worker_analysis *worker, const struct paces *paces)
{
    struct pace pace = paces->steady;
    if (paces->varying.batches > 1 && paces->varying.slow_batches == paces->varying.batches) {
        pace.tasks += paces->varying.tasks;
        pace.own += paces->varying.own;
        pace.peers += paces->varying.peers;
        pace.unsized += paces->varying.unsized;
    }
    if (pace.tasks >= LEAST_COMPARED)
        worker->slowness = sp_ratio(pace.own, pace.peers);
    /* Among the shortest tasks, a cache miss or two makes such a ratio. */
    if (worker->slowness >= SP_SLOW_WORKER && pace.own - pace.peers >= 1e-6 * (double)pace.tasks)
        worker->excess = pace.own - pace.peers;
    worker->by_flops = pace.unsized < worker->excess / 2;
}

/* Equal flops say that tasks are alike. Without flops, only times that nearly all agree can say so. */
static int find_varying_kernels(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    struct {
        size_t tasks, strays;
        size_t critical, long_critical;
    } *counts = calloc(analysis->kernels.count + 1, sizeof *counts);
    if (!counts)
        return -ENOMEM;
    SP_EACH (batch, survey->batches) {
        const struct sp_task_class *task_class = &analysis->classes.items[batch->task_class];
        int64_t *samples = survey->samples + batch->first;
        batch->median = sp_percentile(samples, batch->count, 50);
        if (task_class->flops > 0 || task_class->time.count < LEAST_CLASS)
            continue;
        double median = (double)batch->median;
        counts[task_class->kernel].tasks += batch->count;
        for (size_t i = 0; i < batch->count; i++)
            counts[task_class->kernel].strays +=
                (double)samples[i] > STRAY_FACTOR * median || STRAY_FACTOR * (double)samples[i] < median;
    }
    for (size_t at = 0; at < analysis->task_count; at++) {
        if (survey->batch_of[at] == SP_NONE || !survey->is_critical[analysis->schedule.order.items[at]])
            continue;
        const struct batch *batch = &survey->batches.items[survey->batch_of[at]];
        const struct sp_task_class *task_class = &analysis->classes.items[batch->task_class];
        counts[task_class->kernel].critical++;
        counts[task_class->kernel].long_critical +=
            !(task_class->flops > 0) && (double)survey->times[at] > STRAY_FACTOR * (double)batch->median;
    }
    for (size_t i = 0; i < analysis->kernels.count; i++) {
        /* One slow call on each worker may be a warm-up, however few the tasks are. */
        bool are_many = counts[i].strays > analysis->worker_count &&
                        (double)counts[i].strays > STRAY_SHARE * (double)counts[i].tasks;
        /* A long task in every step of the path is one heavy block, however many light ones there are. */
        bool recurs = counts[i].long_critical >= LEAST_CLASS &&
                      (double)counts[i].long_critical > NEARLY_ALL * (double)counts[i].critical;
        analysis->kernels.items[i].varies = are_many || recurs;
    }
    free(counts);
    return 0;
}

static int compare_workers(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    struct paces *paces = calloc(analysis->workers.count + 1, sizeof *paces);
    struct batch *sorted = calloc(survey->batches.count + 1, sizeof *sorted);
    int status = paces && sorted ? 0 : -ENOMEM;
    if (status)
        goto done;

    size_t count = 0;
    for (size_t i = 0; i < survey->batches.count; i++) {
        const struct batch *batch = &survey->batches.items[i];
        uint32_t kernel = analysis->classes.items[batch->task_class].kernel;
        /* Times of microseconds that vary are mostly noise. */
        if (batch->count >= LEAST_BATCH &&
            !(analysis->kernels.items[kernel].varies && batch->median < LEAST_EXCESS_NS))
            sorted[count++] = *batch;
    }
    qsort(sorted, count, sizeof *sorted, compare_batches);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].task_class == sorted[first].task_class)
            end++;
        add_paces(survey, paces, sorted + first, end - first);
    }
    for (size_t i = 0; i < analysis->workers.count; i++)
        judge_pace(&analysis->workers.items[i], &paces[i]);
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

/* After the batches' medians, since taking a quantile mixes the samples. */
static void take_class_quantiles(struct survey *survey)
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
}

/* A kernel's quantiles are of whole times, with what its tasks spent off their cores. */
static void take_kernel_quantiles(struct survey *survey)
{
    struct sp_analysis *analysis = survey->analysis;
    for (size_t at = 0; at < analysis->task_count; at++)
        if (survey->batch_of[at] != SP_NONE)
            survey->samples[survey->batches.items[survey->batch_of[at]].first++] = survey->whole_times[at];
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
    return order ? order : SP_COMPARE(a->number, b->number);
}

void sp_sort_outliers(struct sp_analysis *analysis)
{
    sp_array_sort(&analysis->outliers, compare_outliers);
}

/* What is known of a kernel's calls, in a walk along the workers. */
struct calls {
    uint32_t last_worker; /* plus one */
    double longest_later; /* of those that were not their worker's first */
};

static bool is_first_call(struct calls *calls, uint32_t worker)
{
    bool first = calls->last_worker != worker + 1;
    calls->last_worker = worker + 1;
    return first;
}

static void find_longest_later(const struct survey *survey, struct calls *kernels)
{
    const struct sp_analysis *analysis = survey->analysis;
    for (size_t at = 0; at < analysis->task_count; at++) {
        if (survey->batch_of[at] == SP_NONE)
            continue;
        const struct batch *batch = &survey->batches.items[survey->batch_of[at]];
        struct calls *calls = &kernels[analysis->classes.items[batch->task_class].kernel];
        if (!is_first_call(calls, batch->worker) && sp_seconds(survey->times[at]) > calls->longest_later)
            calls->longest_later = sp_seconds(survey->times[at]);
    }
    for (size_t i = 0; i < analysis->kernels.count; i++)
        kernels[i].last_worker = 0;
}

static int list_outliers(struct survey *survey, struct calls *kernels)
{
    struct sp_analysis *analysis = survey->analysis;
    find_longest_later(survey, kernels);
    for (size_t at = 0; at < analysis->task_count; at++) {
        if (survey->batch_of[at] == SP_NONE)
            continue;
        const struct batch *batch = &survey->batches.items[survey->batch_of[at]];
        const struct sp_task_class *task_class = &analysis->classes.items[batch->task_class];
        struct calls *calls = &kernels[task_class->kernel];
        bool first_call = is_first_call(calls, batch->worker) && !survey->trace->part.cut.continues;
        double time = sp_seconds(survey->whole_times[at]);
        if (time <= task_class->limit)
            continue;

        /* A slow worker is one fault, not one for each of its tasks. */
        double usual = task_class->median;
        if (analysis->workers.items[batch->worker].excess > 0 && batch->count >= LEAST_BATCH)
            usual = fmax(usual, sp_seconds(batch->median));
        if (time <= task_class->limit + 2 * (usual - task_class->median))
            continue;

        double off_core = sp_seconds(survey->whole_times[at] - survey->times[at]);
        bool disturbed = off_core > (time - usual) / 2;
        bool is_cold = first_call && time > COLD_FACTOR * calls->longest_later;
        if (!disturbed && !is_cold && analysis->kernels.items[task_class->kernel].varies)
            continue;
        first_call &= !disturbed;

        struct sp_outlier *outlier = sp_array_push(&analysis->outliers);
        if (!outlier)
            return -ENOMEM;
        uint32_t task = analysis->schedule.order.items[at];
        *outlier =
            (struct sp_outlier){.task = task,
                                .kernel = task_class->kernel,
                                .worker = batch->worker,
                                .number = sp_task_number(survey->trace, task),
                                .warm_up = first_call,
                                .disturbed = disturbed,
                                .start = sp_seconds(survey->trace->tasks.items[task].start),
                                .time = time,
                                .usual = usual,
                                .off_core = off_core,
                                .data = sp_task_data_of(survey->trace, &survey->trace->tasks.items[task])};
        analysis->kernels.items[task_class->kernel].warm_ups += first_call;
        analysis->kernels.items[task_class->kernel].outliers += !first_call;
    }
    sp_sort_outliers(analysis);
    return 0;
}

int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace)
{
    struct survey survey = {.analysis = analysis,
                            .trace = trace,
                            .is_critical = calloc(trace->tasks.count, sizeof *survey.is_critical),
                            .batch_of = calloc(analysis->task_count, sizeof *survey.batch_of),
                            .whole_times = calloc(analysis->task_count, sizeof *survey.whole_times),
                            .times = calloc(analysis->task_count, sizeof *survey.times),
                            .samples = calloc(analysis->task_count, sizeof *survey.samples)};
    struct calls *calls = calloc(analysis->kernels.count, sizeof *calls);
    int status =
        survey.is_critical && survey.batch_of && survey.whole_times && survey.times && survey.samples && calls
            ? 0
            : -ENOMEM;
    for (size_t i = 0; !status && i < analysis->critical_tasks.count; i++)
        survey.is_critical[analysis->critical_tasks.items[i]] = true;
    for (uint32_t worker = 0; !status && worker < analysis->workers.count; worker++)
        status = classify(&survey, worker, sp_worker_kind(&profile->workers.items[worker]));
    if (!status && survey.batches.items && !(status = gather_samples(&survey)) &&
        !(status = find_varying_kernels(&survey)) && !(status = compare_workers(&survey))) {
        take_class_quantiles(&survey);
        take_kernel_quantiles(&survey);
        status = list_outliers(&survey, calls);
    }
    /* Tasks with no time are in no quantile, and yet are tasks of their kernel. */
    for (size_t at = 0; !status && at < analysis->task_count; at++)
        if (survey.batch_of[at] == SP_NONE)
            analysis->kernels.items[trace->tasks.items[analysis->schedule.order.items[at]].kernel].tasks++;
    free(calls);
    free(survey.samples);
    free(survey.times);
    free(survey.whole_times);
    free(survey.batch_of);
    free(survey.is_critical);
    sp_array_free(&survey.batches);
    sp_array_free(&survey.places);
    sp_map_free(&survey.class_index);
    return status;
}
