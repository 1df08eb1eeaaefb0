#include "core/model/totals.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_wanted(int wanted, int rank)
{
    return wanted == SP_ALL_RANKS || wanted == rank;
}

static void spread_add(struct sp_spread *spread, int rank, double time)
{
    if (!spread->ranks.count || time < spread->ranks.min)
        spread->min_rank = rank;
    if (!spread->ranks.count || time > spread->ranks.max)
        spread->max_rank = rank;
    sp_moments_add(&spread->ranks, time);
}

double sp_imbalance(const struct sp_moments *moments)
{
    return moments->count > 1 ? sp_ratio(moments->max - moments->mean, moments->mean) : NAN;
}

static int compare_workers(const void *left, const void *right)
{
    const struct sp_worker *a = *(const struct sp_worker *const *)left;
    const struct sp_worker *b = *(const struct sp_worker *const *)right;
    return a->rank != b->rank ? SP_COMPARE(a->rank, b->rank) : SP_COMPARE(a->id, b->id);
}

static int compare_parts(const void *left, const void *right)
{
    const struct sp_kernel_part *a = left, *b = right;
    return a->rank != b->rank ? SP_COMPARE(a->rank, b->rank) : SP_COMPARE(a->worker, b->worker);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct sp_kernel_total *a = left, *b = right;
    int order = SP_COMPARE(sp_moments_sum(&b->figures.time), sp_moments_sum(&a->figures.time));
    return order ? order : strcmp(a->kernel->name, b->kernel->name);
}

static int compare_names(const void *left, const void *right)
{
    const struct sp_named_part *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : SP_COMPARE(a->rank, b->rank);
}

static int compare_named_times(const void *left, const void *right)
{
    const struct sp_named_part *a = left, *b = right;
    int order = SP_COMPARE(sp_moments_sum(&b->figures.time), sp_moments_sum(&a->figures.time));
    return order ? order : compare_names(a, b);
}

static int sum_names(struct sp_kernel_total *total, int rank)
{
    if (sp_array_reserve(&total->named, total->kernel->named.count))
        return -ENOMEM;
    SP_EACH (part, total->kernel->named)
        if (is_wanted(rank, part->rank) && sp_kernel_count(&part->figures))
            total->named.items[total->named.count++] = *part;
    sp_array_sort(&total->named, compare_names);
    size_t count = 0;
    SP_EACH (part, total->named) {
        if (count && total->named.items[count - 1].name == part->name)
            sp_kernel_figures_merge(&total->named.items[count - 1].figures, &part->figures);
        else
            total->named.items[count++] = *part;
    }
    total->named.count = count;
    sp_array_sort(&total->named, compare_named_times);
    return 0;
}

static int sum_kernel(struct sp_kernel_total *total, int rank)
{
    if (sp_array_reserve(&total->parts, total->kernel->parts.count))
        return -ENOMEM;
    SP_EACH (part, total->kernel->parts)
        if (is_wanted(rank, part->rank) && sp_kernel_count(&part->figures))
            total->parts.items[total->parts.count++] = *part;
    sp_array_sort(&total->parts, compare_parts);

    double rank_time = 0;
    SP_EACH (part, total->parts) {
        sp_kernel_figures_merge(&total->figures, &part->figures);
        rank_time += sp_moments_sum(&part->figures.time);
        if (part + 1 == total->parts.items + total->parts.count || part[1].rank != part->rank) {
            spread_add(&total->time, part->rank, rank_time);
            rank_time = 0;
        }
    }
    return 0;
}

static int sum_kernels(struct sp_totals *totals, const struct sp_profile *profile, int rank)
{
    if (sp_array_reserve(&totals->kernels, profile->kernels.count))
        return -ENOMEM;
    SP_EACH (kernel, profile->kernels) {
        struct sp_kernel_total total = {.kernel = kernel};
        if (sum_kernel(&total, rank))
            return -ENOMEM;
        if (total.parts.count)
            totals->kernels.items[totals->kernels.count++] = total;
        else
            sp_array_free(&total.parts);
    }
    sp_array_sort(&totals->kernels, compare_kernels);
    SP_EACH (total, totals->kernels) {
        sp_kernel_figures_merge(&totals->tasks, &total->figures);
        if (sum_names(total, rank))
            return -ENOMEM;
    }
    return 0;
}

/* A rank that has workers and ran none of the kernel's tasks counts as 0. `ranks` are those, in order. */
static void count_absent_ranks(struct sp_kernel_total *total, const int *ranks, size_t count)
{
    if (total->time.ranks.count >= count)
        return;
    size_t absent = 0;
    SP_EACH (part, total->parts)
        absent += part->rank == ranks[absent];
    struct sp_moments zeros = {.count = count - total->time.ranks.count};
    sp_moments_merge(&total->time.ranks, &zeros);
    total->time.min_rank = ranks[absent];
}

/* A rank whose workers ran nothing counts as 0: it is the worst imbalance of all. */
static int spread_busy_time(struct sp_totals *totals, const struct sp_profile *profile)
{
    double *times = calloc(profile->ranks.count + 1, sizeof *times);
    int *ranks = calloc(profile->ranks.count + 1, sizeof *ranks);
    if (!times || !ranks) {
        free(times);
        free(ranks);
        return -ENOMEM;
    }
    SP_EACH (total, totals->kernels)
        SP_EACH (part, total->parts) {
            const struct sp_rank *row = sp_profile_find_rank(profile, part->rank);
            if (row)
                times[row - profile->ranks.items] += sp_moments_sum(&part->figures.time);
        }
    const struct sp_rank *last = NULL;
    SP_EACH (worker, totals->workers) {
        const struct sp_rank *row = sp_profile_find_rank(profile, (*worker)->rank);
        if (row && row != last) {
            ranks[totals->busy.ranks.count] = row->rank;
            spread_add(&totals->busy, row->rank, times[row - profile->ranks.items]);
        }
        last = row;
    }
    SP_EACH (total, totals->kernels)
        count_absent_ranks(total, ranks, totals->busy.ranks.count);
    free(ranks);
    free(times);
    return 0;
}

static void sum_timer(struct sp_timer_total *total, int rank)
{
    SP_EACH (part, total->timer->parts) {
        if (!is_wanted(rank, part->rank))
            continue;
        sp_timer_figures_merge(&total->figures, &part->figures);
        sp_task_figures_merge(&total->tasks, &part->tasks);
        if (part->figures.threads.count)
            spread_add(&total->spread, part->rank, part->figures.threads.mean);
    }
    uint64_t threads = total->figures.threads.count;
    total->time = total->figures.threads.mean;
    total->self = threads ? fmin(total->figures.self / (double)threads, total->time) : 0;
}

static int sum_timers(struct sp_totals *totals, const struct sp_profile *profile, enum sp_timer_kind kind,
                      int rank)
{
    size_t count = profile->timers[kind].count;
    struct branch {
        struct sp_timer_total total;
        uint32_t size;        /* of the subtree that is shown; 0 if nothing in it ran */
        uint32_t place, next; /* its own place among the totals, and its next child's */
    } *branches = calloc(count + 1, sizeof *branches);
    if (!branches)
        return -ENOMEM;
    struct branch *root = &branches[count];

    for (size_t i = count; i-- > 0;) {
        struct branch *branch = &branches[i];
        const struct sp_timer *timer = &profile->timers[kind].items[i];
        struct branch *parent = timer->parent == SP_NONE ? root : &branches[timer->parent];
        branch->total.timer = timer;
        branch->total.index = (uint32_t)i;
        sum_timer(&branch->total, rank);
        branch->size += branch->size || branch->total.figures.threads.count || branch->total.tasks.count;
        parent->size += branch->size;
        sp_task_figures_merge(&parent->total.tasks, &branch->total.tasks);
    }

    int status = sp_array_extend(&totals->timers[kind], root->size);
    root->place = SP_NONE;
    for (struct branch *branch = branches; !status && branch < root; branch++) {
        if (!branch->size)
            continue;
        uint32_t parent_index = branch->total.timer->parent;
        struct branch *parent = parent_index == SP_NONE ? root : &branches[parent_index];
        branch->place = parent->next;
        branch->next = branch->place + 1;
        parent->next += branch->size;
        branch->total.parent = parent->place;
        branch->total.depth = parent == root ? 0 : parent->total.depth + 1;
        totals->timers[kind].items[branch->place] = branch->total;
    }
    free(branches);
    return status;
}

static int compare_iterations(const void *left, const void *right, void *profile)
{
    uint64_t a[SP_MAX_ITERATION_DEPTH], b[SP_MAX_ITERATION_DEPTH];
    size_t a_length = sp_iteration_path(profile, *(const uint32_t *)left, a);
    size_t b_length = sp_iteration_path(profile, *(const uint32_t *)right, b);
    for (size_t i = 0; i < a_length && i < b_length; i++)
        if (a[i] != b[i])
            return SP_COMPARE(a[i], b[i]);
    return SP_COMPARE(a_length, b_length);
}

static int compare_running(const void *left, const void *right)
{
    const struct sp_running_task *a = *(const struct sp_running_task *const *)left;
    const struct sp_running_task *b = *(const struct sp_running_task *const *)right;
    int order = SP_COMPARE(fmax(b->time, 0), fmax(a->time, 0));
    return order                ? order
           : a->rank != b->rank ? SP_COMPARE(a->rank, b->rank)
                                : SP_COMPARE(a->worker, b->worker);
}

/* A tally is unknown while it is negative. */
static void add_tally(int64_t *sum, int64_t tally)
{
    if (tally >= 0 && __builtin_add_overflow(*sum < 0 ? 0 : *sum, tally, sum))
        *sum = INT64_MAX;
}

int sp_totals_build(struct sp_totals *totals, const struct sp_profile *profile, int rank)
{
    *totals = (struct sp_totals){
        .complete = !sp_lacks_ranks(profile), .wall = NAN, .missed_tasks = -1, .waiting_tasks = -1};
    SP_EACH (row, profile->ranks) {
        totals->complete &= row->complete;
        if (!is_wanted(rank, row->rank))
            continue;
        totals->wall = fmax(totals->wall, row->wall);
        add_tally(&totals->missed_tasks, row->missed_tasks);
        add_tally(&totals->waiting_tasks, row->waiting_tasks);
    }

    if (sp_array_reserve(&totals->workers, profile->workers.count) ||
        sp_array_reserve(&totals->running, profile->running.count) ||
        sp_array_reserve(&totals->iterations, profile->iterations.count))
        return -ENOMEM;
    SP_EACH (task, profile->running)
        if (is_wanted(rank, task->rank))
            totals->running.items[totals->running.count++] = task;
    sp_array_sort(&totals->running, compare_running);
    SP_EACH (worker, profile->workers)
        if (is_wanted(rank, worker->rank))
            totals->workers.items[totals->workers.count++] = worker;
    sp_array_sort(&totals->workers, compare_workers);

    for (uint32_t i = 0; i < profile->iterations.count; i++)
        if (profile->iterations.items[i].tasks.count)
            totals->iterations.items[totals->iterations.count++] = i;
    if (totals->iterations.count)
        qsort_r(totals->iterations.items, totals->iterations.count, sizeof(uint32_t), compare_iterations,
                (void *)profile);

    int status = sum_kernels(totals, profile, rank);
    if (!status)
        status = spread_busy_time(totals, profile);
    for (int kind = 0; !status && kind < SP_TIMER_KINDS; kind++)
        status = sum_timers(totals, profile, (enum sp_timer_kind)kind, rank);
    return status;
}

bool sp_has_unmeasured_tasks(const struct sp_profile *profile)
{
    SP_EACH (note, profile->notes)
        if (strncmp(*note, SP_UNMEASURED_NOTE, strlen(SP_UNMEASURED_NOTE)) == 0)
            return true;
    return false;
}

void sp_totals_free(struct sp_totals *totals)
{
    SP_EACH (total, totals->kernels) {
        sp_array_free(&total->parts);
        sp_array_free(&total->named);
    }
    sp_array_free(&totals->running);
    sp_array_free(&totals->kernels);
    sp_array_free(&totals->workers);
    sp_array_free(&totals->iterations);
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        sp_array_free(&totals->timers[kind]);
}

size_t sp_iteration_path(const struct sp_profile *profile, uint32_t iteration,
                         uint64_t path[SP_MAX_ITERATION_DEPTH])
{
    const struct sp_iteration *rows = profile->iterations.items;
    size_t length = 0;
    for (uint32_t at = iteration; at != SP_NONE && length < SP_MAX_ITERATION_DEPTH; at = rows[at].parent)
        length++;
    for (size_t i = length; i-- > 0; iteration = rows[iteration].parent)
        path[i] = rows[iteration].number;
    return length;
}

size_t sp_region_path(const struct sp_profile *profile, uint32_t region,
                      const char *path[SP_MAX_REGION_DEPTH])
{
    const struct sp_timer *rows = profile->timers[SP_REGION].items;
    size_t length = 0;
    for (uint32_t at = region; at != SP_NONE && length < SP_MAX_REGION_DEPTH; at = rows[at].parent)
        length++;
    for (size_t i = length; i-- > 0; region = rows[region].parent)
        path[i] = rows[region].name;
    return length;
}

char *sp_iteration_label(const struct sp_profile *profile, uint32_t iteration)
{
    uint64_t path[SP_MAX_ITERATION_DEPTH];
    char label[SP_MAX_ITERATION_DEPTH * sizeof ".18446744073709551615"] = "";
    char *end = label;
    for (size_t i = 0, length = sp_iteration_path(profile, iteration, path); i < length; i++)
        end += sprintf(end, "%s%" PRIu64, i ? "." : "", path[i]);
    return strdup(label);
}

char *sp_region_label(const struct sp_profile *profile, uint32_t region)
{
    const char *path[SP_MAX_REGION_DEPTH];
    size_t length = sp_region_path(profile, region, path), size = 1;
    for (size_t i = 0; i < length; i++)
        size += 2 * strlen(path[i]) + 1;
    char *label = calloc(size, 1), *end = label;
    for (size_t i = 0; label && i < length; i++) {
        end = stpcpy(end, i ? "/" : "");
        for (const char *c = path[i]; *c; *end++ = *c++)
            if (*c == '/' || *c == '\\')
                *end++ = '\\';
    }
    return label;
}

static int compare_kernel_names(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : SP_COMPARE(!a, !b);
}

static int by_function(const void *first, const void *second)
{
    const struct sp_device_function *a = first, *b = second;
    int order = compare_kernel_names(a->kernel, b->kernel);
    return order ? order : strcmp(a->name, b->name);
}

static int by_function_time(const void *first, const void *second)
{
    const struct sp_device_function *a = first, *b = second;
    int order = compare_kernel_names(a->kernel, b->kernel);
    order = order ? order : SP_COMPARE(b->time, a->time);
    return order ? order : strcmp(a->name, b->name);
}

int sp_device_functions_sum(sp_device_functions *sums, const struct sp_profile *profile)
{
    *sums = (sp_device_functions){0};
    if (!profile->device_functions.count)
        return 0;
    if (sp_array_extend(sums, profile->device_functions.count) || !sums->items)
        return -ENOMEM;
    memcpy(sums->items, profile->device_functions.items, sums->count * sizeof *sums->items);
    sp_array_sort(sums, by_function);
    struct sp_device_function *last = sums->items;
    for (const struct sp_device_function *row = last + 1; row < sums->items + sums->count; row++) {
        if (by_function(last, row)) {
            *++last = *row;
        } else {
            last->launches += row->launches;
            last->time += row->time;
        }
    }
    sums->count = (size_t)(last - sums->items) + 1;
    sp_array_sort(sums, by_function_time);
    return 0;
}

const struct sp_device_function *sp_device_functions_of(const sp_device_functions *sums, const char *kernel,
                                                        size_t *count)
{
    size_t first = 0;
    for (size_t end = sums->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (compare_kernel_names(sums->items[middle].kernel, kernel) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < sums->count && !compare_kernel_names(sums->items[first + *count].kernel, kernel))
        ++*count;
    return *count ? sums->items + first : NULL;
}
