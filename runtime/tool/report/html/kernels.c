/*
 * How each large kernel's tasks are spread over time and size, in cells of equal ratio. The page sums the
 * cells to a histogram, and draws each as a dot that leads to its slowest task.
 */
#include "tool/report/html/parts.h"

#include <math.h>

enum {
    MOST_KERNELS = 200,
    MOST_DRAWN = 24,
    MOST_CELLS = 6000,
    TIME_BINS = 40,
    SIZE_BINS = 32
};

struct range {
    double least, most;
};

struct listed_kernel {
    uint32_t index, slowest;
    bool is_drawn, has_flops;
    struct range times, sizes;
    json_t *cells;
};

/* The tasks of one kernel, stage, kind of worker, bin of time and bin of size. */
struct cell {
    uint32_t slowest, stage, bin;
    size_t tasks;
    int64_t time;
};

struct spread {
    const struct sp_page *page;
    struct listed_kernel kernels[MOST_KERNELS];
    size_t count;
    struct listed_kernel **of_kernel; /* NULL for one that is not listed */
    SP_ARRAY(struct cell) cells;
};

/* A logarithmic axis has no room for zero. */
static double time_of(const struct sp_task *task)
{
    return (double)sp_later(task->end - task->start, 1);
}

/* 0 if it is not known. */
static double size_of(const struct listed_kernel *kernel, const struct sp_task *task)
{
    double size = kernel->has_flops ? task->flops : (double)task->bytes;
    return isfinite(size) && size >= 1 ? size : 0;
}

static uint32_t bin_of(struct range range, double value, uint32_t bins)
{
    if (!(range.least < range.most && value > 0))
        return bins / 2;
    double place = log(value / range.least) / log(range.most / range.least);
    return place < 1 ? (uint32_t)(place * bins) : bins - 1;
}

static void widen(struct range *range, double value)
{
    if (value > 0)
        *range = (struct range){fmin(range->least, value), fmax(range->most, value)};
}

static struct listed_kernel *kernel_of(const struct spread *spread, const struct sp_task *task)
{
    return task->kind == SP_TASK_EXECUTED && !task->untimed ? spread->of_kernel[task->kernel] : NULL;
}

static void list_kernels(struct spread *spread)
{
    const struct sp_page *page = spread->page;
    SP_EACH (total, page->totals->kernels) {
        uint32_t index = (uint32_t)(total->kernel - page->profile->kernels.items);
        const struct sp_kernel_analysis *figures = &page->analysis->kernels.items[index];
        if (isnan(figures->median) || spread->count == MOST_KERNELS)
            continue;
        spread->of_kernel[index] = &spread->kernels[spread->count];
        *spread->of_kernel[index] = (struct listed_kernel){
            .index = index,
            .is_drawn = spread->count < MOST_DRAWN && page->report->sections & SP_SECTION_KERNELS,
            .has_flops = figures->has_flops,
            .times.least = INFINITY,
            .sizes.least = INFINITY,
            .cells = json_array()};
        spread->count++;
    }
    SP_EACH (task, page->trace->tasks) {
        struct listed_kernel *kernel = kernel_of(spread, task);
        if (!kernel)
            continue;
        if (time_of(task) > kernel->times.most)
            kernel->slowest = (uint32_t)(task - page->trace->tasks.items);
        widen(&kernel->times, time_of(task));
        widen(&kernel->sizes, size_of(kernel, task));
    }
}

static const char *kind_of(const struct sp_page *page, const struct sp_task *task)
{
    return sp_worker_kind(&page->profile->workers.items[task->worker]);
}

/* The profile holds each text once, so a kind's place among them tells it. */
static uint32_t *number_kinds(const struct sp_profile *profile)
{
    uint32_t *kinds = calloc(profile->workers.count, sizeof *kinds);
    for (size_t i = 0; kinds && i < profile->workers.count; i++)
        kinds[i] = sp_names_find(&profile->texts, sp_worker_kind(&profile->workers.items[i]));
    return kinds;
}

static int fill_cells(struct spread *spread, const uint32_t *kinds, uint32_t size_bins)
{
    const struct sp_page *page = spread->page;
    const struct sp_task *tasks = page->trace->tasks.items;
    struct sp_map places = {0};
    int status = 0;
    spread->cells.count = 0;
    for (uint32_t i = 0; !status && i < page->trace->tasks.count; i++) {
        const struct listed_kernel *kernel = kernel_of(spread, &tasks[i]);
        if (!kernel || !kernel->is_drawn)
            continue;
        uint32_t stage = (uint32_t)sp_stage_of(&page->analysis->stages, &tasks[i]);
        uint32_t bin = bin_of(kernel->times, time_of(&tasks[i]), TIME_BINS);
        uint32_t row = ((uint32_t)(kernel - spread->kernels) * SP_MAX_STAGES + stage) * TIME_BINS + bin;
        uint64_t key =
            sp_map_pair(kinds[tasks[i].worker],
                        row * size_bins + bin_of(kernel->sizes, size_of(kernel, &tasks[i]), size_bins));
        uint32_t place = sp_map_get(&places, key);
        if (place == SP_NONE) {
            place = (uint32_t)spread->cells.count;
            if (sp_array_extend(&spread->cells, (size_t)place + 1) || sp_map_put(&places, key, place)) {
                status = -ENOMEM;
                break;
            }
            spread->cells.items[place] = (struct cell){.slowest = i, .stage = stage, .bin = bin};
        }
        struct cell *cell = &spread->cells.items[place];
        cell->tasks++;
        cell->time += tasks[i].end - tasks[i].start;
        if (time_of(&tasks[i]) > time_of(&tasks[cell->slowest]))
            cell->slowest = i;
    }
    sp_map_free(&places);
    return status;
}

static void append_cell(struct spread *spread, const struct cell *cell)
{
    const struct sp_task *task = &spread->page->trace->tasks.items[cell->slowest];
    struct listed_kernel *kernel = kernel_of(spread, task);
    json_t *record = SP_HTML_RECORD(
        spread->page->layouts, "cell",
        {"stage", json_sprintf("%u", spread->page->analysis->stages.items[cell->stage].number)},
        {"bin", json_integer(cell->bin)}, {"tasks", sp_json_count(cell->tasks)},
        {"time", json_integer(cell->time)}, {"longest", json_integer(task->end - task->start)},
        {"size", sp_json_real(size_of(kernel, task))},
        {"slowest", sp_html_task_link(spread->page, cell->slowest)},
        {"kind", sp_html_name(kind_of(spread->page, task))});
    kernel->cells = sp_json_append(kernel->cells, record);
}

static json_t *kernel_json(const struct sp_page *page, const struct listed_kernel *kernel)
{
    const struct sp_kernel_analysis *figures = &page->analysis->kernels.items[kernel->index];
    return SP_JSON_OBJECT(
        {"name", sp_html_name(page->profile->kernels.items[kernel->index].name)},
        {"tasks", sp_json_count(figures->tasks)}, {"slowest", sp_html_task_link(page, kernel->slowest)},
        {"shortest", sp_json_real(kernel->times.least)}, {"longest", sp_json_real(kernel->times.most)},
        {"median", sp_json_real(1e9 * figures->median)}, {"p99", sp_json_real(1e9 * figures->p99)},
        {"hasFlops", json_boolean(kernel->has_flops)}, {"bins", json_integer(TIME_BINS)},
        {"cells", kernel->cells});
}

json_t *sp_html_kernels(const struct sp_page *page)
{
    struct spread spread = {.page = page,
                            .of_kernel = calloc(page->profile->kernels.count, sizeof *spread.of_kernel)};
    uint32_t *kinds = number_kinds(page->profile);
    int status = spread.of_kernel && kinds ? 0 : -ENOMEM;
    if (!status)
        list_kernels(&spread);
    for (uint32_t size_bins = SIZE_BINS; !status; size_bins /= 2) {
        status = fill_cells(&spread, kinds, size_bins);
        if (spread.cells.count <= MOST_CELLS || size_bins == 1)
            break;
    }
    json_t *list = status ? NULL : json_array();
    SP_EACH (cell, spread.cells)
        if (!status)
            append_cell(&spread, cell);
    for (size_t i = 0; i < spread.count; i++)
        list = sp_json_append(list, kernel_json(page, &spread.kernels[i]));
    sp_array_free(&spread.cells);
    free(spread.of_kernel);
    free(kinds);
    return list;
}
