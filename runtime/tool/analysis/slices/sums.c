/* A slice's analysis as bytes, and the sum of many. The two halves read and write in the same order. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/slices/steps.h"
#include "tool/analysis/sort.h"

#include <string.h>

/* Each slice keeps so many of its slow tasks, and the run so many. All of them are counted. */
#define OUTLIERS_OF_SLICE 16
#define OUTLIERS_OF_RUN 1000

/* A bin of times has this many leading bits in common, so its middle is within 0.8% of each. */
#define BIN_BITS 7

struct head {
    size_t tasks, longest_chain, class_count;
    double length, critical_path, area, work, lost_before, lost_after;
    struct sp_rank_analysis rank;
    struct sp_submission submission;
};

typedef SP_ARRAY(struct sp_program) programs; /* by thread */

/* How many tasks of a kernel took about that many nanoseconds. */
struct sp_time_bin {
    uint32_t kernel;
    int64_t time;
    uint64_t tasks;
};

static int64_t middle_of_bin(int64_t time)
{
    int dropped = time >> BIN_BITS ? 64 - BIN_BITS - __builtin_clzll((uint64_t)time) : 0;
    return dropped ? (time >> dropped << dropped) + (INT64_C(1) << (dropped - 1)) : time;
}

static int add_to_bin(struct sp_total *total, struct sp_time_bin bin)
{
    uint64_t key = (uint64_t)bin.time * 0x9e3779b97f4a7c15U + bin.kernel;
    uint32_t place = sp_map_get(&total->bin_places, key);
    if (place != SP_NONE) {
        total->bins.items[place].tasks += bin.tasks;
        return 0;
    }
    if (sp_map_put(&total->bin_places, key, (uint32_t)total->bins.count) ||
        sp_array_extend(&total->bins, total->bins.count + 1) != 0)
        return -ENOMEM;
    total->bins.items[total->bins.count - 1] = bin;
    return 0;
}

/* Classes of one kernel and kind of worker are kept apart as far as the table of sizes needs. */
static int add_class(struct sp_total *total, const struct sp_task_class *added)
{
    uint64_t size = (uint64_t)(8 * log2(1 + added->flops)) << 16 ^ sp_size_class(added->bytes) / 4;
    uint64_t key = (sp_names_hash(added->kind) + added->kernel) * 0x9e3779b97f4a7c15U + size;
    __typeof__(total->analysis->classes) *classes = &total->analysis->classes;
    uint32_t place = sp_map_get(&total->class_places, key);
    if (place == SP_NONE) {
        if (sp_map_put(&total->class_places, key, (uint32_t)classes->count) ||
            sp_array_extend(classes, classes->count + 1))
            return -ENOMEM;
        classes->items[classes->count - 1] = *added;
        return 0;
    }
    struct sp_task_class *into = &classes->items[place];
    double share = sp_ratio((double)added->time.count, (double)(into->time.count + added->time.count));
    into->median += share * (added->median - into->median);
    into->bytes = added->bytes > into->bytes ? added->bytes : into->bytes;
    into->flops = fmax(into->flops, added->flops);
    sp_moments_merge(&into->time, &added->time);
    return 0;
}

static void put_bins_and_classes(struct sp_bytes *bytes, const struct sp_analysis *analysis,
                                 const struct sp_trace *slice)
{
    struct sp_analysis fewer = {0};
    struct sp_total own = {.analysis = &fewer};
    SP_EACH (task, slice->tasks)
        if (task->kind == SP_TASK_EXECUTED && !task->untimed)
            bytes->failed |=
                add_to_bin(
                    &own, (struct sp_time_bin){task->kernel, middle_of_bin(task->end - task->start), 1}) != 0;
    SP_BYTES_PUT_ARRAY(bytes, &own.bins);
    SP_EACH (task_class, analysis->classes)
        bytes->failed |= add_class(&own, task_class) != 0;
    sp_bytes_put(bytes, &fewer.classes.count, sizeof(size_t));
    SP_EACH (task_class, fewer.classes) {
        sp_bytes_put(bytes, task_class, sizeof *task_class);
        sp_bytes_put_text(bytes, task_class->kind);
    }
    sp_array_free(&fewer.classes);
    sp_total_free(&own);
}

/* Long lists of rows are mostly empty in a slice: each row that is not comes after its index. */
static void put_rows(struct sp_bytes *bytes, const void *rows, size_t count, size_t size,
                     bool (*is_used)(const void *))
{
    for (uint32_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * size;
        if (!is_used(row))
            continue;
        sp_bytes_put(bytes, &i, sizeof i);
        sp_bytes_put(bytes, row, size);
    }
    sp_bytes_put(bytes, &(uint32_t){SP_NONE}, sizeof(uint32_t));
}

#define PUT_ROWS(bytes, array, is_used)                                                                      \
    put_rows((bytes), (array).items, (array).count, sizeof *(array).items, (is_used))

static bool has_time(const void *split)
{
    return sp_split_total(split) > 0;
}

static bool has_tasks(const void *kernel)
{
    return ((const struct sp_kernel_analysis *)kernel)->tasks;
}

static void put_outliers(struct sp_bytes *bytes, const struct sp_analysis *analysis)
{
    size_t count =
        analysis->outliers.count < OUTLIERS_OF_SLICE ? analysis->outliers.count : OUTLIERS_OF_SLICE;
    sp_bytes_put(bytes, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        const struct sp_outlier *outlier = &analysis->outliers.items[i];
        sp_bytes_put(bytes, outlier, sizeof *outlier);
        for (size_t j = 0; j < SP_SHOWN_ACCESSES; j++) {
            sp_bytes_put_text(bytes, outlier->data.data[j].label);
            sp_bytes_put_text(bytes, outlier->data.data[j].origin);
        }
    }
}

static bool has_submitted(const void *program)
{
    return ((const struct sp_program *)program)->tasks;
}

static void put_programs(struct sp_bytes *bytes, const struct sp_trace *slice)
{
    programs threads = {0};
    bytes->failed |= sp_array_extend(&threads, slice->threads.count) != 0;
    SP_EACH (task, slice->tasks)
        if (threads.count && sp_is_the_programs(slice, task))
            sp_program_add(&threads.items[task->thread], (struct sp_program){task->submit, task->submit, 1});
    PUT_ROWS(bytes, threads, has_submitted);
    sp_array_free(&threads);
}

void sp_put_slice_sums(struct sp_bytes *bytes, struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *slice)
{
    struct sp_evidence evidence = {.analysis = analysis, .profile = profile, .trace = slice};
    bytes->failed |= sp_find_lost_time(&evidence) != 0;
    free(evidence.lost);
    struct head head = {.tasks = analysis->task_count,
                        .longest_chain = analysis->longest_chain,
                        .class_count = analysis->schedule.kinds.class_count,
                        .length = sp_seconds(analysis->schedule.axis.length),
                        .critical_path = fmax(analysis->critical_path, 0),
                        .area = fmax(analysis->area_bound * (double)analysis->worker_count, 0),
                        .work = fmax(analysis->parallelism * analysis->critical_path, 0),
                        .lost_before = evidence.lost_before,
                        .lost_after = evidence.lost_after,
                        .rank = *analysis->ranks.items,
                        .submission = analysis->submission};
    /* With one kind of worker, the work is the time in kernels, also that of the tasks across a cut. */
    if (analysis->schedule.kinds.count == 1)
        head.area = head.work = analysis->split.time[SP_EXECUTING];
    sp_bytes_put(bytes, &head, sizeof head);
    SP_BYTES_PUT_ARRAY(bytes, &analysis->workers);
    PUT_ROWS(bytes, analysis->kernels, has_tasks);
    PUT_ROWS(bytes, analysis->iterations, has_time);
    PUT_ROWS(bytes, analysis->regions, has_time);
    put_bins_and_classes(bytes, analysis, slice);
    put_outliers(bytes, analysis);
    put_programs(bytes, slice);
}

/* From the rows of a rank's own profile to the run's. */
typedef SP_ARRAY(uint32_t) row_places;

struct adding {
    struct sp_total *total;
    const struct sp_indexed_file *file;
    uint32_t rank;
    row_places workers, kernels, iterations, regions;
    struct sp_analysis *targets[2]; /* the run, and the slice's stage if that is another */
    size_t target_count;
    struct sp_bytes bytes;
    double lengths[SP_MAX_STAGES + 1];
    programs threads[SP_MAX_STAGES];
};

static uint32_t place_of(const row_places *places, uint32_t row)
{
    return row < places->count ? places->items[row] : SP_NONE;
}

/* The outline has given the run's profile every row, so none is added here. */
static int find_places(struct adding *adding, const struct sp_profile *own)
{
    struct sp_profile *all = &adding->total->run->profile;
    const struct sp_analysis *analysis = adding->total->analysis;
    if (sp_array_extend(&adding->workers, own->workers.count) ||
        sp_array_extend(&adding->kernels, own->kernels.count) ||
        sp_array_extend(&adding->iterations, own->iterations.count) ||
        sp_array_extend(&adding->regions, own->timers[SP_REGION].count))
        return -ENOMEM;
    for (size_t i = 0; i < own->workers.count; i++) {
        const struct sp_worker *worker =
            sp_profile_find_worker(all, own->workers.items[i].rank, own->workers.items[i].id);
        adding->workers.items[i] = worker ? (uint32_t)(worker - all->workers.items) : SP_NONE;
    }
    for (size_t i = 0; i < own->kernels.count; i++) {
        uint32_t kernel = sp_profile_kernel(all, own->kernels.items[i].name, 0);
        adding->kernels.items[i] = kernel < analysis->kernels.count ? kernel : SP_NONE;
    }
    for (size_t i = 0; i < own->iterations.count; i++) {
        const struct sp_iteration *iteration = &own->iterations.items[i];
        adding->iterations.items[i] = sp_profile_find_iteration(
            all, place_of(&adding->iterations, iteration->parent), iteration->number);
    }
    for (size_t i = 0; i < own->timers[SP_REGION].count; i++) {
        const struct sp_timer *region = &own->timers[SP_REGION].items[i];
        adding->regions.items[i] =
            sp_profile_timer(all, SP_REGION, place_of(&adding->regions, region->parent), region->name);
    }
    return 0;
}

static void add_rank(struct sp_rank_analysis *into, const struct sp_rank_analysis *from)
{
    into->starved += from->starved;
    into->blocked += from->blocked;
    into->spawning += from->spawning;
    into->draining += from->draining;
    into->finished += from->finished;
    into->idle_in_waits += from->idle_in_waits;
    into->idle_outside_waits += from->idle_outside_waits;
    into->queued += from->queued;
}

/* Until the total is closed, `in_flight`, `area_bound` and `parallelism` are the sums that they come from. */
static void add_head(struct sp_analysis *into, uint32_t rank, const struct head *head, int64_t path,
                     int64_t chain)
{
    into->task_count += head->tasks;
    into->critical_path = fmax(into->critical_path, fmax(head->critical_path, sp_seconds(path)));
    into->longest_chain =
        (size_t)sp_later((int64_t)into->longest_chain, sp_later((int64_t)head->longest_chain, chain));
    into->area_bound = fmax(into->area_bound, 0) + head->area;
    into->parallelism = fmax(into->parallelism, 0) + head->work;
    into->lost_before += head->lost_before;
    into->lost_after += head->lost_after;
    into->schedule.kinds.class_count |= head->class_count > 0;
    add_rank(&into->ranks.items[rank], &head->rank);
    struct sp_submission *submission = &into->submission;
    submission->time += isnan(head->submission.time) ? NAN : 0;
    submission->paused += head->submission.paused;
    submission->in_flight += fmax(head->submission.in_flight * head->length, 0);
    for (int kind = 0; kind < SP_WAIT_KINDS; kind++) {
        submission->waits[kind] += head->submission.waits[kind];
        submission->waited[kind] += head->submission.waited[kind];
        submission->time -= head->submission.waited[kind];
    }
}

/* A worker's slowness is the mean of its slices', by its time in kernels. */
static void add_worker(struct sp_worker_analysis *into, const struct sp_worker_analysis *from)
{
    double time = from->split.time[SP_EXECUTING];
    if (isnan(into->slowness))
        into->slowness = from->slowness;
    else if (!isnan(from->slowness) && time > 0)
        into->slowness += (from->slowness - into->slowness) * time / (time + into->split.time[SP_EXECUTING]);
    sp_split_add(&into->split, &from->split);
    into->by_flops = from->excess > into->excess ? from->by_flops : into->by_flops;
    into->excess += from->excess;
    into->off_core += from->off_core;
    into->launch += from->launch;
    into->warm_up += from->warm_up;
    into->outliers += from->outliers;
}

static void add_kernel(struct sp_kernel_analysis *into, const struct sp_kernel_analysis *from)
{
    into->tasks += from->tasks;
    into->outliers += from->outliers;
    into->warm_ups += from->warm_ups;
    into->time += from->time;
    into->longest = fmax(into->longest, from->longest);
    into->overhead += from->overhead;
    into->fetch += from->fetch;
    into->off_core += from->off_core;
    into->flops += from->flops;
    into->flops_time += from->flops_time;
    sp_moments_merge(&into->offloaded, &from->offloaded);
    into->has_flops |= from->has_flops;
    into->varies |= from->varies;
}

/* Gives the place in the run of the next row of those that put_rows wrote. False after the last. */
static bool take_row(struct sp_bytes *bytes, const row_places *places, uint32_t *place, void *row,
                     size_t size)
{
    uint32_t index;
    sp_bytes_take(bytes, &index, sizeof index);
    if (index == SP_NONE || bytes->failed)
        return false;
    sp_bytes_take(bytes, row, size);
    *place = place_of(places, index);
    return true;
}

static void add_rows(struct adding *adding)
{
    struct sp_bytes *bytes = &adding->bytes;
    struct sp_analysis *run = adding->total->analysis;
    struct sp_worker_analysis worker;
    uint32_t place;
    for (size_t i = 0, count = sp_bytes_take_count(bytes, sizeof worker); i < count; i++) {
        sp_bytes_take(bytes, &worker, sizeof worker);
        place = place_of(&adding->workers, (uint32_t)i);
        for (size_t j = 0; place < run->workers.count && j < adding->target_count; j++)
            add_worker(&adding->targets[j]->workers.items[place], &worker);
    }
    struct sp_kernel_analysis kernel;
    while (take_row(bytes, &adding->kernels, &place, &kernel, sizeof kernel))
        for (size_t j = 0; place != SP_NONE && j < adding->target_count; j++)
            add_kernel(&adding->targets[j]->kernels.items[place], &kernel);
    struct sp_split split;
    while (take_row(bytes, &adding->iterations, &place, &split, sizeof split))
        if (place < run->iterations.count)
            sp_split_add(&run->iterations.items[place], &split);
    while (take_row(bytes, &adding->regions, &place, &split, sizeof split))
        if (place < run->regions.count)
            sp_split_add(&run->regions.items[place], &split);
}

static void add_bins_and_classes(struct adding *adding)
{
    struct sp_bytes *bytes = &adding->bytes;
    struct sp_time_bin bin;
    for (size_t count = sp_bytes_take_count(bytes, sizeof bin); count--;) {
        sp_bytes_take(bytes, &bin, sizeof bin);
        if ((bin.kernel = place_of(&adding->kernels, bin.kernel)) != SP_NONE)
            bytes->failed |= add_to_bin(adding->total, bin) != 0;
    }
    struct sp_task_class task_class;
    for (size_t count = sp_bytes_take_count(bytes, sizeof task_class); count--;) {
        sp_bytes_take(bytes, &task_class, sizeof task_class);
        task_class.kind = sp_profile_text(&adding->total->run->profile, sp_bytes_take_text(bytes));
        if (task_class.kind && (task_class.kernel = place_of(&adding->kernels, task_class.kernel)) != SP_NONE)
            bytes->failed |= add_class(adding->total, &task_class) != 0;
    }
}

static void keep_worst_outliers(struct sp_analysis *analysis)
{
    sp_sort_outliers(analysis);
    if (analysis->outliers.count > OUTLIERS_OF_RUN)
        analysis->outliers.count = OUTLIERS_OF_RUN;
}

static void add_outliers(struct adding *adding)
{
    struct sp_bytes *bytes = &adding->bytes;
    struct sp_analysis *run = adding->total->analysis;
    struct sp_profile *profile = &adding->total->run->profile;
    struct sp_outlier outlier;
    for (size_t count = sp_bytes_take_count(bytes, sizeof outlier); count--;) {
        sp_bytes_take(bytes, &outlier, sizeof outlier);
        for (size_t j = 0; j < SP_SHOWN_ACCESSES; j++) {
            outlier.data.data[j].label = sp_profile_text(profile, sp_bytes_take_text(bytes));
            outlier.data.data[j].origin = sp_profile_text(profile, sp_bytes_take_text(bytes));
        }
        outlier.task = SP_NONE;
        outlier.number += adding->file->first_number;
        outlier.start += sp_seconds(adding->file->clock.shift);
        outlier.kernel = place_of(&adding->kernels, outlier.kernel);
        outlier.worker = place_of(&adding->workers, outlier.worker);
        if (outlier.kernel == SP_NONE || outlier.worker == SP_NONE ||
            (bytes->failed |= sp_array_extend(&run->outliers, run->outliers.count + 1) != 0))
            continue;
        run->outliers.items[run->outliers.count - 1] = outlier;
    }
    if (run->outliers.count > 4 * (size_t)OUTLIERS_OF_RUN)
        keep_worst_outliers(run);
}

static void add_programs(struct adding *adding, programs *threads)
{
    for (;;) {
        uint32_t thread;
        struct sp_program program;
        sp_bytes_take(&adding->bytes, &thread, sizeof thread);
        if (thread == SP_NONE || (adding->bytes.failed |= sp_array_extend(threads, (size_t)thread + 1) != 0))
            return;
        sp_bytes_take(&adding->bytes, &program, sizeof program);
        sp_program_add(&threads->items[thread], program);
    }
}

static void add_submitting(struct sp_submission *into, const programs *threads)
{
    SP_EACH (program, *threads) {
        into->time += sp_seconds(program->last - program->first);
        into->steps += fdim((double)program->tasks, 1);
    }
}

/* A thread's tasks are spread over the slices, so its time between them is known once the rank is added. */
static void close_programs(struct adding *adding)
{
    struct sp_analysis *run = adding->total->analysis;
    for (size_t stage = 0; stage < run->stages.count; stage++) {
        add_submitting(&run->submission, &adding->threads[stage]);
        if (run->stages.count > 1)
            add_submitting(&run->parts[stage].submission, &adding->threads[stage]);
        sp_array_free(&adding->threads[stage]);
    }
}

static int add_slice(struct adding *adding, const struct sp_slice_summary *slice)
{
    struct sp_total *total = adding->total;
    struct sp_analysis *run = total->analysis;
    const int64_t *paths = slice->paths.of;
    struct head head;
    adding->bytes = slice->sums;
    sp_bytes_take(&adding->bytes, &head, sizeof head);
    adding->targets[0] = run;
    adding->target_count = 1;
    add_head(run, adding->rank, &head, paths[SP_RUN_TIME], paths[SP_RUN_TASKS]);
    adding->lengths[SP_MAX_STAGES] += head.length;
    if (slice->stage != SP_NONE && run->stages.count > 1) {
        adding->targets[adding->target_count++] = &run->parts[slice->stage];
        add_head(&run->parts[slice->stage], adding->rank, &head, paths[SP_STAGE_TIME], paths[SP_STAGE_TASKS]);
    }
    if (slice->stage != SP_NONE) {
        struct sp_slice_loss *loss = sp_array_push(&total->losses);
        if (!loss)
            return -ENOMEM;
        int64_t shift = adding->file->clock.shift;
        double all = sp_split_total(&head.rank.split);
        *loss = (struct sp_slice_loss){{slice->key.after + 1 + shift, slice->key.until + shift},
                                       slice->stage,
                                       all - head.rank.split.time[SP_EXECUTING] + SP_LEAST_LOSS * all};
        adding->lengths[slice->stage] += head.length;
    }
    add_rows(adding);
    add_bins_and_classes(adding);
    add_outliers(adding);
    if (slice->stage != SP_NONE)
        add_programs(adding, &adding->threads[slice->stage]);
    return adding->bytes.failed ? -ENOMEM : 0;
}

int sp_total_add_rank(struct sp_total *total, const struct sp_rank_summary *summary)
{
    struct adding adding = {.total = total,
                            .file = summary->file,
                            .rank = sp_rank_place(&total->run->profile, summary->file->rank)};
    int status = find_places(&adding, sp_summary_profile(summary, total->run));
    SP_EACH (slice, summary->slices)
        status = status ? status : add_slice(&adding, slice);
    for (size_t i = 0; i < SP_LENGTH(total->lengths); i++)
        total->lengths[i] = fmax(total->lengths[i], adding.lengths[i]);
    close_programs(&adding);
    sp_array_free(&adding.workers);
    sp_array_free(&adding.kernels);
    sp_array_free(&adding.iterations);
    sp_array_free(&adding.regions);
    return status;
}

static int compare_bins(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_time_bin *)left)->time, ((const struct sp_time_bin *)right)->time);
}

static void take_quantiles(struct sp_total *total)
{
    struct sp_kernel_analysis *kernels = total->analysis->kernels.items;
    struct {
        uint64_t all, passed;
    } *counts = calloc(total->analysis->kernels.count + 1, sizeof *counts);
    if (!counts)
        return;
    sp_array_sort(&total->bins, compare_bins);
    SP_EACH (bin, total->bins)
        counts[bin->kernel].all += bin->tasks;
    SP_EACH (bin, total->bins) {
        struct sp_kernel_analysis *kernel = &kernels[bin->kernel];
        uint64_t percent = 100 * (counts[bin->kernel].passed += bin->tasks) / counts[bin->kernel].all;
        double time = fmin(sp_seconds(bin->time), kernel->longest);
        kernel->median = isnan(kernel->median) && percent >= 50 ? time : kernel->median;
        kernel->p99 = isnan(kernel->p99) && percent >= 99 ? time : kernel->p99;
    }
    free(counts);
}

/* A rank has no slice before its first window or after its last. Its workers had no task then. */
static void close_workers(struct sp_analysis *analysis)
{
    for (size_t i = 0; i < analysis->workers.count; i++) {
        const struct sp_worker_schedule *own = &analysis->schedule.workers.items[i];
        struct sp_worker_analysis *worker = &analysis->workers.items[i];
        if (own->rank == SP_NONE || own->device != i)
            continue;
        struct sp_rank_analysis *rank = &analysis->ranks.items[own->rank];
        double absent = fdim(analysis->makespan, sp_split_total(&worker->split));
        worker->split.time[SP_SUBMISSION] += absent;
        rank->finished += absent;
        worker->excess = worker->slowness >= SP_SLOW_WORKER ? worker->excess : 0;
        sp_split_add(&rank->split, &worker->split);
        sp_split_add(&analysis->kinds[own->kind], &worker->split);
        sp_split_add(&analysis->split, &worker->split);
    }
}

/* With one window a stage has all of its time. With more, it has what lies between their first and last
 * tasks. */
static void close_analysis(struct sp_analysis *analysis, int64_t start, int64_t end, double longest,
                           bool has_one_window)
{
    analysis->makespan = has_one_window ? sp_seconds(end - start) : longest;
    close_workers(analysis);
    analysis->area_bound = sp_ratio(analysis->area_bound, (double)analysis->worker_count);
    analysis->parallelism = sp_ratio(analysis->parallelism, analysis->critical_path);
    struct sp_submission *submission = &analysis->submission;
    submission->time = submission->time < 0 ? 0 : submission->time;
    submission->cost = sp_ratio(submission->time, submission->steps);
    submission->in_flight = sp_ratio(submission->in_flight, analysis->makespan);
    submission->starving_region = submission->blocking_region = SP_NONE;
    sp_find_small_kernels(analysis);
    SP_EACH (kernel, analysis->kernels)
        kernel->critical_time = NAN;
    analysis->is_summed = analysis->path_partial = true;
}

void sp_total_close(struct sp_total *total)
{
    struct sp_analysis *run = total->analysis;
    struct sp_stages *stages = &run->stages;
    const struct sp_axis *axis = &run->schedule.axis;
    bool has_one_window = axis->windows == axis->last_window - axis->first_window;
    for (size_t i = 0; i < stages->count; i++) {
        struct sp_stage *stage = &stages->items[i];
        stage->tasks = stages->count > 1 ? run->parts[i].task_count : run->task_count;
        if (stages->count == 1)
            break;
        run->parts[i].stages = (struct sp_stages){{*stage}, 1};
        close_analysis(&run->parts[i], stage->start, stage->end, total->lengths[i], has_one_window);
    }
    close_analysis(run, stages->items->start, stages->items[stages->count - 1].end,
                   total->lengths[SP_MAX_STAGES], has_one_window);
    take_quantiles(total);
    keep_worst_outliers(run);
}

void sp_total_free(struct sp_total *total)
{
    sp_map_free(&total->class_places);
    sp_map_free(&total->bin_places);
    sp_array_free(&total->bins);
    sp_array_free(&total->losses);
}
