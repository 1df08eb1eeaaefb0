/* The tables on single tasks: their times, against their size and their overhead, and the slow ones. */
#include "tool/report/sections/diagnosis.h"

#include <math.h>
#include <string.h>

/* A reader gets this many rows of a long table, or kernels in it; CSV gets them all. */
enum {
    MOST_KERNELS = 20,
    MOST_OUTLIERS = 5,
    MOST_SIZED_KERNELS = 4,
    SIZE_STEPS = 5
};

static void add_kernels(struct sp_tables *tables, const struct sp_report *report,
                        const struct sp_totals *totals)
{
    static const struct sp_column columns[] = {{"kernel", "kernel", SP_UNIT_TEXT},
                                               {"tasks", "tasks", SP_UNIT_COUNT},
                                               {"median", "median_s", SP_UNIT_SECONDS},
                                               {"99th pct.", "p99_s", SP_UNIT_SECONDS},
                                               {"longest", "longest_s", SP_UNIT_SECONDS},
                                               {"outliers", "outliers", SP_UNIT_COUNT},
                                               {NULL, "warm_ups", SP_UNIT_COUNT},
                                               {"on path", "critical_tasks", SP_UNIT_COUNT},
                                               {"path time", "critical_time_s", SP_UNIT_SECONDS},
                                               {"of path", NULL, SP_UNIT_SHARE}};
    const struct sp_analysis *analysis = report->analysis;
    size_t shown = sp_shown_rows(report, totals->kernels.count, MOST_KERNELS), hidden = 0;
    sp_tables_begin(tables, "task_times", "Task times, and the kernels of the critical path", columns,
                    SP_LENGTH(columns));
    for (size_t i = 0; i < totals->kernels.count; i++) {
        const struct sp_kernel *kernel = totals->kernels.items[i].kernel;
        const struct sp_kernel_analysis *row =
            &analysis->kernels.items[kernel - report->profile->kernels.items];
        if (i >= shown && !(row->critical_time > analysis->critical_path / MOST_KERNELS)) {
            hidden++;
            continue;
        }
        sp_cell_text(tables, kernel->name);
        sp_cell_count(tables, row->tasks);
        sp_cell_number(tables, row->median);
        sp_cell_number(tables, row->p99);
        sp_cell_number(tables, row->longest);
        sp_cell_count(tables, row->outliers);
        sp_cell_count(tables, row->warm_ups);
        sp_cell_index(tables, analysis->is_summed ? -1 : (int64_t)row->critical_tasks);
        sp_cell_number(tables, row->critical_time);
        sp_cell_number(tables, sp_ratio(row->critical_time, analysis->critical_path));
    }
    if (hidden)
        sp_tables_remark(tables, "%zu smaller kernels are left to JSON and CSV.", hidden);
}

static void add_outliers(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {
        {"kernel", "kernel", SP_UNIT_TEXT},    {"worker", "worker", SP_UNIT_TEXT},
        {"start", "start_s", SP_UNIT_SECONDS}, {"time", "time_s", SP_UNIT_SECONDS},
        {"usual", "usual_s", SP_UNIT_SECONDS}, {"kind", "kind", SP_UNIT_TEXT},
        {"task", "task", SP_UNIT_COUNT},       {"off core", "off_cpu_s", SP_UNIT_SECONDS},
        {"data", "data", SP_UNIT_TEXT}};
    const struct sp_analysis *analysis = report->analysis;
    size_t shown = sp_shown_rows(report, analysis->outliers.count, MOST_OUTLIERS);
    if (!shown)
        return;
    sp_tables_begin(tables, "outliers", "Slow tasks", columns, SP_LENGTH(columns));
    for (const struct sp_outlier *row = analysis->outliers.items; row < analysis->outliers.items + shown;
         row++) {
        sp_cell_text(tables, report->profile->kernels.items[row->kernel].name);
        sp_cell_text(tables, sp_worker_label(report->profile, row->worker).text);
        sp_cell_number(tables, row->start);
        sp_cell_number(tables, row->time);
        sp_cell_number(tables, row->usual);
        sp_cell_text(tables, row->warm_up ? "warm-up" : "outlier");
        sp_cell_count(tables, row->number);
        sp_cell_number(tables,
                       isnan(report->profile->workers.items[row->worker].off_cpu) ? NAN : row->off_core);
        struct sp_task_data_text data = sp_word_task_data(&row->data);
        sp_cell_text(tables, *data.text ? data.text : NULL);
    }
    size_t all = 0;
    SP_EACH (kernel, analysis->kernels)
        all += kernel->outliers + kernel->warm_ups;
    if (shown < all)
        sp_tables_remark(tables, "These are the %zu furthest above their usual time, of %zu.", shown, all);
}

static const struct sp_kernel_analysis *row_of(const struct sp_report *report,
                                               const struct sp_kernel_total *total)
{
    return &report->analysis->kernels.items[total->kernel - report->profile->kernels.items];
}

static void add_small_tasks(struct sp_tables *tables, const struct sp_report *report,
                            const struct sp_totals *totals)
{
    static const struct sp_column columns[] = {
        {"kernel", "kernel", SP_UNIT_TEXT},        {"tasks", "tasks", SP_UNIT_COUNT},
        {"of tasks", "task_share", SP_UNIT_SHARE}, {"of work", "work_share", SP_UNIT_SHARE},
        {"mean", "mean_s", SP_UNIT_SECONDS},       {"overhead on each", "overhead_s", SP_UNIT_SECONDS}};
    const struct sp_analysis *analysis = report->analysis;
    size_t shown = 0;
    SP_EACH (total, totals->kernels) {
        const struct sp_kernel_analysis *row = row_of(report, total);
        double tasks = (double)row->tasks, share = tasks / (double)analysis->task_count;
        if (!row->small || (!report->every_row && share < 1.0 / MOST_KERNELS))
            continue;
        if (!shown++)
            sp_tables_begin(tables, "small_tasks", "Small tasks", columns, SP_LENGTH(columns));
        sp_cell_text(tables, total->kernel->name);
        sp_cell_count(tables, row->tasks);
        sp_cell_number(tables, share);
        sp_cell_number(tables, sp_ratio(row->time, analysis->split.time[SP_EXECUTING]));
        sp_cell_number(tables, row->time / tasks);
        sp_cell_number(tables, analysis->details_known ? row->overhead / tasks : NAN);
    }
}

/* Flops where the kernel sets them, else bytes. */
static double size_of(const struct sp_task_class *task_class, const struct sp_kernel_analysis *kernel)
{
    return kernel->has_flops ? task_class->flops : (double)task_class->bytes;
}

struct size_step {
    double largest;
    struct sp_moments time;
};

/* Equal steps on a logarithmic scale from the kernel's least size to its largest. Gives how many hold tasks.
 */
static size_t find_steps(struct size_step steps[SIZE_STEPS], const struct sp_task_class *classes,
                         size_t count, const struct sp_kernel_analysis *kernel)
{
    double least = INFINITY, largest = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, fmax(1, size_of(&classes[i], kernel)));
        largest = fmax(largest, size_of(&classes[i], kernel));
    }
    size_t used = 0;
    for (size_t i = 0; largest > 1.25 * least && i < count; i++) {
        double size = size_of(&classes[i], kernel), place = log(fmax(1, size) / least) / log(largest / least);
        struct size_step *step = &steps[place < 1 ? (size_t)(place * SIZE_STEPS) : SIZE_STEPS - 1];
        used += !step->time.count;
        step->largest = fmax(step->largest, size);
        sp_moments_merge(&step->time, &classes[i].time);
    }
    return used;
}

static int compare_classes(const void *left, const void *right)
{
    const struct sp_task_class *a = left, *b = right;
    return a->kernel != b->kernel ? SP_COMPARE(a->kernel, b->kernel) : strcmp(a->kind, b->kind);
}

/* The classes are those of one kernel on one kind of worker. Tells whether it had rows. */
static bool add_steps(struct sp_tables *tables, const struct sp_report *report,
                      const struct sp_task_class *classes, size_t count, bool names_kind)
{
    const struct sp_kernel_analysis *kernel = &report->analysis->kernels.items[classes->kernel];
    struct size_step steps[SIZE_STEPS] = {0};
    if (find_steps(steps, classes, count, kernel) < 2)
        return false;
    for (const struct size_step *step = steps; step < steps + SIZE_STEPS; step++) {
        if (!step->time.count)
            continue;
        sp_cell_text(tables, report->profile->kernels.items[classes->kernel].name);
        sp_cell_text(tables, names_kind || report->every_row ? classes->kind : NULL);
        sp_cell_number(tables, kernel->has_flops ? step->largest / 1e6 : NAN);
        sp_cell_number(tables, kernel->has_flops ? NAN : step->largest);
        sp_cell_count(tables, step->time.count);
        sp_cell_number(tables, step->time.mean);
        sp_cell_number(tables, step->time.min);
        sp_cell_number(tables, step->time.max);
    }
    return true;
}

static void add_sizes(struct sp_tables *tables, const struct sp_report *report,
                      const struct sp_totals *totals)
{
    static const struct sp_column columns[] = {{"kernel", "kernel", SP_UNIT_TEXT},
                                               {"on", "worker_kind", SP_UNIT_TEXT},
                                               {"MFlop up to", "most_mflop", SP_UNIT_NUMBER},
                                               {"data up to", "most_bytes", SP_UNIT_BYTES},
                                               {"tasks", "tasks", SP_UNIT_COUNT},
                                               {"mean", "mean_s", SP_UNIT_SECONDS},
                                               {"min", "min_s", SP_UNIT_SECONDS},
                                               {"max", "max_s", SP_UNIT_SECONDS}};
    size_t count = report->analysis->classes.count, shown = 0;
    struct sp_task_class *classes = calloc(count + 1, sizeof *classes);
    size_t *firsts = calloc(report->analysis->kernels.count + 1, sizeof *firsts);
    tables->failed |= !classes || !firsts;
    if (!classes || !firsts || !count)
        goto done;
    memcpy(classes, report->analysis->classes.items, count * sizeof *classes);
    qsort(classes, count, sizeof *classes, compare_classes);
    bool several_kinds = false;
    for (size_t i = count; i-- > 0;) {
        firsts[classes[i].kernel] = i;
        several_kinds |= strcmp(classes[i].kind, classes->kind) != 0;
    }
    sp_tables_begin(tables, "task_sizes", "Task times against their size", columns, SP_LENGTH(columns));
    SP_EACH (total, totals->kernels) {
        size_t kernel = (size_t)(total->kernel - report->profile->kernels.items);
        if (!report->every_row && shown >= MOST_SIZED_KERNELS)
            break;
        for (size_t first = firsts[kernel], end = first; first < count && classes[first].kernel == kernel;
             first = end) {
            while (end < count && compare_classes(&classes[first], &classes[end]) == 0)
                end++;
            shown += add_steps(tables, report, classes + first, end - first, several_kinds);
        }
    }
done:
    free(firsts);
    free(classes);
}

void sp_task_time_tables(struct sp_tables *tables, const struct sp_report *report,
                         const struct sp_totals *totals)
{
    add_kernels(tables, report, totals);
    add_small_tasks(tables, report, totals);
    add_sizes(tables, report, totals);
    add_outliers(tables, report);
}
