/* How each large kernel's task times are spread, in bins of equal ratio. */
#include "base/clock.h"
#include "report/html/parts.h"

#include <math.h>

enum {
    MOST_HISTOGRAMS = 24,
    BINS = 40
};

struct histogram {
    int64_t shortest, longest;
    size_t counts[BINS];
};

/* A logarithmic axis has no room for zero. */
static int64_t time_of(const struct sp_task *task)
{
    return sp_later(task->end - task->start, 1);
}

static size_t bin_of(const struct histogram *histogram, int64_t time)
{
    if (histogram->shortest == histogram->longest)
        return BINS / 2;
    double shortest = (double)histogram->shortest;
    double place = log((double)time / shortest) / log((double)histogram->longest / shortest);
    return place < 1 ? (size_t)(place * BINS) : BINS - 1;
}

/* `of_kernel` is NULL for a kernel that has no histogram. */
static void fill(struct histogram *const *of_kernel, const struct sp_trace *trace)
{
    SP_EACH (task, trace->tasks) {
        struct histogram *histogram = task->kind == SP_TASK_EXECUTED ? of_kernel[task->kernel] : NULL;
        if (histogram) {
            histogram->shortest = sp_earlier(histogram->shortest, time_of(task));
            histogram->longest = sp_later(histogram->longest, time_of(task));
        }
    }
    SP_EACH (task, trace->tasks) {
        struct histogram *histogram = task->kind == SP_TASK_EXECUTED ? of_kernel[task->kernel] : NULL;
        if (histogram)
            histogram->counts[bin_of(histogram, time_of(task))]++;
    }
}

static json_t *histogram_json(const struct sp_report *report, size_t kernel,
                              const struct histogram *histogram)
{
    const struct sp_kernel_analysis *figures = &report->analysis->kernels.items[kernel];
    json_t *counts = json_array();
    for (size_t bin = 0; bin < BINS; bin++)
        counts = sp_json_append(counts, sp_json_count(histogram->counts[bin]));
    return SP_JSON_OBJECT({"name", sp_html_name(report->profile->kernels.items[kernel].name)},
                          {"shortest", sp_json_real(sp_seconds(histogram->shortest))},
                          {"longest", sp_json_real(sp_seconds(histogram->longest))},
                          {"median", sp_json_real(figures->median)}, {"p99", sp_json_real(figures->p99)},
                          {"counts", counts});
}

json_t *sp_html_histograms(const struct sp_report *report, const struct sp_totals *totals,
                           const struct sp_trace *trace)
{
    struct histogram **of_kernel = calloc(report->profile->kernels.count, sizeof *of_kernel);
    if (!of_kernel)
        return NULL;
    struct histogram histograms[MOST_HISTOGRAMS];
    size_t kernels[MOST_HISTOGRAMS], count = 0, left_out = 0;
    SP_EACH (total, totals->kernels) {
        size_t kernel = (size_t)(total->kernel - report->profile->kernels.items);
        if (!report->analysis->kernels.items[kernel].tasks)
            continue;
        if (count == MOST_HISTOGRAMS) {
            left_out++;
            continue;
        }
        histograms[count] = (struct histogram){.shortest = INT64_MAX};
        of_kernel[kernel] = &histograms[count];
        kernels[count++] = kernel;
    }
    fill(of_kernel, trace);
    free(of_kernel);

    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = sp_json_append(list, histogram_json(report, kernels[i], &histograms[i]));
    return SP_JSON_OBJECT({"kernels", list}, {"leftOut", sp_json_count(left_out)});
}
