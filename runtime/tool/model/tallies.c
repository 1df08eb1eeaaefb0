#include "tool/model/tallies.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/model/devices.h"
#include "tool/model/sites.h"
#include "tool/model/trace.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    LEAST_SAMPLES_OF_SLEEP = 4,
    MOST_LISTED_FRAMES = 8
};

/* Where the functions and their lines stand in the tallies of one list. */
struct index {
    bool by_own_function;
    struct sp_map rows; /* a tally's number and a function, to a place in `rows_seen` */
    SP_ARRAY(struct row {
        uint32_t place;   /* in its tally */
        double most_time; /* of one line */
        double unoptimised;
    })
    rows_seen;
    struct sp_map lines; /* a place in `rows_seen` and a line, to a place in `line_times` */
    SP_ARRAY(double) line_times;
};

static void free_index(struct index *index)
{
    sp_map_free(&index->rows);
    sp_array_free(&index->rows_seen);
    sp_map_free(&index->lines);
    sp_array_free(&index->line_times);
}

/* Numbers the keys from 0, in the order of their first sight. SP_NONE without memory. */
static uint32_t number_of(struct sp_map *map, uint64_t key)
{
    uint32_t number = sp_map_get(map, key), next = (uint32_t)map->count;
    return number != SP_NONE || sp_map_put(map, key, next) ? number : next;
}

static int add_sample(struct index *index, struct sp_tally *tally, uint32_t number,
                      const struct sp_samples *samples, const struct sp_sample *sample)
{
    tally->samples[sample->counter]++;
    tally->amounts[sample->counter] += sample->weight;
    if (sample->counter != SP_COUNTER_TIME)
        return 0;
    uint32_t own = sp_sample_own_function(samples, sample);
    uint32_t function = index->by_own_function ? own : samples->stacks.items[sample->stack].function;
    size_t known = index->rows_seen.count;
    uint32_t seen = number_of(&index->rows, sp_map_pair(number, function));
    if (seen == SP_NONE || sp_array_extend(&index->rows_seen, (size_t)seen + 1) ||
        sp_array_extend(&tally->functions, tally->functions.count + (seen == known)))
        return -ENOMEM;
    struct row *row = &index->rows_seen.items[seen];
    if (seen == known)
        row->place = (uint32_t)tally->functions.count - 1;
    struct sp_hotspot *hotspot = &tally->functions.items[row->place];
    hotspot->function = samples->functions.items[function];
    hotspot->samples++;
    hotspot->time += sample->weight;
    row->unoptimised += sample->is_unoptimised ? sample->weight : 0;
    tally->unoptimised += sample->is_unoptimised ? sample->weight : 0;
    /* Functions meet by name, so one row may be of several files, or of several ranks' programs. */
    hotspot->function.is_unoptimised = row->unoptimised > hotspot->time / 2;
    if (sample->source == SP_NONE && own == function)
        return 0;
    /* A caller with no lines counts as one line. */
    uint32_t line =
        number_of(&index->lines, sp_map_pair(seen, sample->source == SP_NONE ? ~own : sample->source));
    if (line == SP_NONE || sp_array_extend(&index->line_times, (size_t)line + 1))
        return -ENOMEM;
    index->line_times.items[line] += sample->weight;
    if (index->line_times.items[line] > row->most_time) {
        row->most_time = index->line_times.items[line];
        hotspot->source = sample->source == SP_NONE ? NULL : samples->sources.items[sample->source];
        hotspot->caller = own == function ? NULL : samples->functions.items[own].name;
    }
    return 0;
}

static int compare_hotspots(const void *a, const void *b)
{
    const struct sp_hotspot *left = a, *right = b;
    return left->time != right->time ? SP_COMPARE(right->time, left->time)
                                     : strcmp(left->function.name, right->function.name);
}

static int compare_program_tallies(const void *a, const void *b)
{
    const struct sp_program_tally *left = a, *right = b;
    int order = SP_COMPARE(right->tally.amounts[SP_COUNTER_TIME], left->tally.amounts[SP_COUNTER_TIME]);
    return order ? order
                 : SP_COMPARE(sp_map_pair(left->period, left->region),
                              sp_map_pair(right->period, right->region));
}

static int add_samples(struct sp_hotspots *hotspots, const struct sp_samples *samples)
{
    struct index owners = {0}, kernels = {0}, program = {.by_own_function = true};
    struct sp_map program_places = {0};
    int status = 0;
    for (size_t i = 0; !status && i < samples->list.count; i++) {
        const struct sp_sample *sample = &samples->list.items[i];
        status = add_sample(&owners, &hotspots->owners[sample->owner], sample->owner, samples, sample);
        if (!status && sample->owner == SP_OWNER_KERNEL)
            status = add_sample(&kernels, &hotspots->kernels.items[sample->kernel], sample->kernel, samples,
                                sample);
        if (status || sample->owner != SP_OWNER_PROGRAM || sample->counter != SP_COUNTER_TIME)
            continue;
        uint32_t at = number_of(&program_places, sp_map_pair(sample->period, sample->region));
        if (at == SP_NONE || sp_array_extend(&hotspots->program, (size_t)at + 1)) {
            status = -ENOMEM;
            break;
        }
        hotspots->program.items[at].period = sample->period;
        hotspots->program.items[at].region = sample->region;
        status = add_sample(&program, &hotspots->program.items[at].tally, at, samples, sample);
    }
    free_index(&owners);
    free_index(&kernels);
    free_index(&program);
    sp_map_free(&program_places);

    for (int owner = 0; !status && owner < SP_OWNERS; owner++)
        sp_array_sort(&hotspots->owners[owner].functions, compare_hotspots);
    for (size_t i = 0; !status && i < hotspots->kernels.count; i++)
        sp_array_sort(&hotspots->kernels.items[i].functions, compare_hotspots);
    for (size_t i = 0; !status && i < hotspots->program.count; i++)
        sp_array_sort(&hotspots->program.items[i].tally.functions, compare_hotspots);
    sp_array_sort(&hotspots->program, compare_program_tallies);
    return status;
}

/* Boyer and Moore's vote: if one candidate has more than half of the time, it ends as the leader. */
struct majority {
    uint32_t leader;
    double lead, time;
};

static void vote(struct majority *majority, uint32_t candidate, double weight)
{
    majority->lead += candidate == majority->leader ? weight : -weight;
    if (majority->lead < 0)
        *majority = (struct majority){.leader = candidate, .lead = -majority->lead};
}

static bool is_kernel_asleep(const struct sp_sample *sample)
{
    return sample->counter == SP_COUNTER_ASLEEP && sample->owner == SP_OWNER_KERNEL;
}

/* A call is named if it has more than half of a kernel's sleep, and its caller if the two together have. */
static int add_sleeping_calls(struct sp_hotspots *hotspots, const struct sp_samples *samples)
{
    struct {
        struct majority call, stack;
    } *kernels = calloc(hotspots->kernels.count + 1, sizeof *kernels);
    if (!kernels)
        return -ENOMEM;
    const struct sp_stack *stacks = samples->stacks.items;
    SP_EACH (sample, samples->list) {
        if (!is_kernel_asleep(sample))
            continue;
        vote(&kernels[sample->kernel].call, stacks[sample->stack].function, sample->weight);
        vote(&kernels[sample->kernel].stack, sample->stack, sample->weight);
    }
    SP_EACH (sample, samples->list) {
        if (!is_kernel_asleep(sample))
            continue;
        struct majority *call = &kernels[sample->kernel].call;
        struct majority *stack = &kernels[sample->kernel].stack;
        call->time += call->leader == stacks[sample->stack].function ? sample->weight : 0;
        stack->time += stack->leader == sample->stack ? sample->weight : 0;
    }
    for (size_t i = 0; i < hotspots->kernels.count; i++) {
        struct sp_tally *tally = &hotspots->kernels.items[i];
        double half = tally->amounts[SP_COUNTER_ASLEEP] / 2;
        if (tally->samples[SP_COUNTER_ASLEEP] < LEAST_SAMPLES_OF_SLEEP || kernels[i].call.time <= half)
            continue;
        tally->sleeping_call = samples->functions.items[kernels[i].call.leader];
        uint32_t caller = kernels[i].stack.time > half ? stacks[kernels[i].stack.leader].caller : SP_NONE;
        if (caller != SP_NONE)
            tally->sleeping_caller = samples->functions.items[stacks[caller].function];
    }
    free(kernels);
    return 0;
}

static int compare_lines(const void *a, const void *b)
{
    const struct sp_submitting_line *left = a, *right = b;
    return left->kernel != right->kernel ? SP_COMPARE(left->kernel, right->kernel)
           : left->time != right->time   ? SP_COMPARE(right->time, left->time)
                                         : strcmp(left->site, right->site);
}

/* The row of the kernel and of the site's first frame, which is added if need be. SP_NONE without memory. */
static uint32_t line_of(struct sp_hotspots *hotspots, struct sp_names *rows, uint32_t kernel,
                        const char *site)
{
    char *key = sp_text_format("%" PRIu32 " %.*s", kernel, (int)sp_site_length(site, 1), site);
    uint32_t row = key ? sp_names_intern(rows, key) : SP_NONE;
    free(key);
    if (row == SP_NONE || sp_array_extend(&hotspots->lines, (size_t)row + 1))
        return SP_NONE;
    struct sp_submitting_line *line = &hotspots->lines.items[row];
    if (!line->site)
        *line = (struct sp_submitting_line){.kernel = kernel, .site = site, .frames = MOST_LISTED_FRAMES};
    while (!sp_sites_share(line->site, site, line->frames))
        line->frames--;
    return row;
}

static int add_lines(struct sp_hotspots *hotspots, const struct sp_trace *trace)
{
    struct sp_names rows = {0};
    struct sp_map known = {0};
    bool failed = false;
    SP_EACH (task, trace->tasks) {
        if (!task->source || task->kind != SP_TASK_EXECUTED)
            continue;
        uint64_t key = sp_map_pair(task->kernel, task->source);
        uint32_t row = sp_map_get(&known, key);
        if (row == SP_NONE) {
            row = line_of(hotspots, &rows, task->kernel, sp_trace_source(trace, task));
            if ((failed = row == SP_NONE || sp_map_put(&known, key, row)))
                break;
        }
        hotspots->lines.items[row].tasks++;
        hotspots->lines.items[row].time += sp_seconds(task->end - task->start);
    }
    sp_names_free(&rows);
    sp_map_free(&known);
    if (!failed)
        sp_array_sort(&hotspots->lines, compare_lines);
    return failed ? -ENOMEM : 0;
}

static int compare_waits(const void *a, const void *b)
{
    const struct sp_waiting_line *left = a, *right = b;
    return left->time != right->time ? SP_COMPARE(right->time, left->time) : strcmp(left->site, right->site);
}

static int add_waits(struct sp_hotspots *hotspots, const struct sp_trace *trace)
{
    struct sp_waiting_line *sums = calloc(trace->names.count + 1, sizeof *sums);
    if (!sums)
        return -ENOMEM;
    SP_EACH (wait, trace->waits) {
        sums[wait->source].calls++;
        sums[wait->source].time += sp_seconds(wait->end - wait->begin);
    }
    struct sp_names rows = {0};
    bool failed = false;
    for (size_t i = 1; i <= trace->names.count; i++) {
        if (!sums[i].calls)
            continue;
        const char *site = trace->names.items[i - 1];
        char *key = strndup(site, sp_site_length(site, SP_WAIT_FRAMES));
        uint32_t row = key ? sp_names_intern(&rows, key) : SP_NONE;
        free(key);
        if ((failed = row == SP_NONE || sp_array_extend(&hotspots->waits, (size_t)row + 1)))
            break;
        struct sp_waiting_line *line = &hotspots->waits.items[row];
        *line = (struct sp_waiting_line){line->site ? line->site : site, line->calls + sums[i].calls,
                                         line->time + sums[i].time};
    }
    sp_names_free(&rows);
    free(sums);
    sp_array_sort(&hotspots->waits, compare_waits);
    return failed ? -ENOMEM : 0;
}

int sp_hotspots_find(struct sp_profile *profile, const struct sp_trace *trace)
{
    struct sp_hotspots *hotspots = &profile->hotspots;
    const struct sp_samples *samples = &trace->samples;
    sp_hotspots_free(hotspots);
    hotspots->counters = samples->counters;
    hotspots->stage_count = samples->stage_count;
    hotspots->lost = samples->lost;
    hotspots->has_gaps = samples->has_gaps;
    int status = samples->counters ? sp_array_extend(&hotspots->kernels, profile->kernels.count) : 0;
    status = status ? status : add_samples(hotspots, samples);
    status = status ? status : add_sleeping_calls(hotspots, samples);
    status = status ? status : add_lines(hotspots, trace);
    status = status ? status : add_waits(hotspots, trace);
    if (status)
        sp_hotspots_free(hotspots);
    return status;
}

double sp_kernel_time_on_cores(const struct sp_profile *profile, size_t kernel)
{
    double time = 0;
    SP_EACH (part, profile->kernels.items[kernel].parts) {
        const struct sp_worker *worker = sp_profile_find_worker(profile, part->rank, part->worker);
        time += worker && sp_worker_is_device(worker) ? 0 : sp_moments_sum(&part->figures.time);
    }
    return time;
}

const struct sp_submitting_line *sp_kernel_lines(const struct sp_hotspots *hotspots, size_t kernel,
                                                 size_t *count)
{
    size_t first = 0;
    for (size_t after = hotspots->lines.count; first < after;) {
        size_t middle = (first + after) / 2;
        if (hotspots->lines.items[middle].kernel < kernel)
            first = middle + 1;
        else
            after = middle;
    }
    for (*count = 0;
         first + *count < hotspots->lines.count && hotspots->lines.items[first + *count].kernel == kernel;)
        ++*count;
    return *count ? &hotspots->lines.items[first] : NULL;
}

double sp_tally_amount(const struct sp_hotspots *hotspots, const struct sp_tally *tally,
                       enum sp_counter counter)
{
    return hotspots->counters >> counter & 1 ? tally->amounts[counter] : NAN;
}

double sp_tally_instructions_per_cycle(const struct sp_hotspots *hotspots, const struct sp_tally *tally)
{
    if (tally->samples[SP_COUNTER_CYCLES] < SP_ENOUGH_SAMPLES)
        return NAN;
    return sp_tally_amount(hotspots, tally, SP_COUNTER_INSTRUCTIONS) /
           sp_tally_amount(hotspots, tally, SP_COUNTER_CYCLES);
}
