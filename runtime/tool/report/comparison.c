#include "tool/report/comparison.h"

#include "core/base/demangle.h"
#include "core/model/totals.h"
#include "tool/analysis/compare/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SECONDS(time) sp_shown(SP_UNIT_SECONDS, (time)).text

#define LARGE_FOR_NOISE 0.05

/* A kernel's change is told with its net effect, once other kernels take back this share of it. */
#define MOVED_SHARE 0.1
#define MOVED "Time moved between kernels"

/* A longer table shows only its changes, and at most this many. */
enum {
    MOST_ROWS = 15
};

static double relative_delta(const struct sp_change *change)
{
    return sp_ratio(sp_change_delta(change), change->time[SP_BEFORE]);
}

static const char *verdict_of(const struct sp_change *change)
{
    if (!change->significant)
        return "noise";
    double delta = sp_change_delta(change);
    if (fabs(delta) <= change->noise)
        return change->task_time[SP_AFTER] > change->task_time[SP_BEFORE] ? "tasks slower" : "tasks faster";
    if (change->time[SP_BEFORE] == 0 || change->time[SP_AFTER] == 0)
        return delta > 0 ? "new" : "gone";
    return delta > 0 ? "worse" : "better";
}

/* The real change that goes furthest in the direction of `sign`, or NULL. */
static const struct sp_change *leading_change(const struct sp_comparison *comparison,
                                              enum sp_change_kind kind, double sign)
{
    const struct sp_change *leader = NULL;
    SP_EACH (change, comparison->changes[kind]) {
        double delta = sign * sp_change_delta(change);
        bool is_work = kind == SP_BY_CAUSE && strcmp(change->name, sp_cause_names[SP_EXECUTING]) == 0;
        if (change->significant && !is_work && delta > (leader ? sign * sp_change_delta(leader) : 0))
            leader = change;
    }
    return leader;
}

/* Whether only some of the kernel's tasks differ, so that its time tells little of what it does to the run.
 */
static bool changed_unevenly(const struct sp_change *kernel)
{
    const double much_spread = 0.25;
    double spreads[SP_SIDES];
    for (int which = 0; which < SP_SIDES; which++)
        spreads[which] = sp_ratio(sp_moments_deviation(&kernel->tasks[which]), kernel->tasks[which].mean);
    return kernel->tasks[SP_BEFORE].count == kernel->tasks[SP_AFTER].count &&
           fabs(spreads[SP_AFTER] - spreads[SP_BEFORE]) > much_spread;
}

/* The kernels' time moved far enough to explain the run's, but within its own noise, or in only some tasks.
 */
static bool is_too_uneven(const struct sp_comparison *comparison)
{
    double sign = sp_change_delta(&comparison->run) > 0 ? 1 : -1;
    const struct sp_change *kernel = leading_change(comparison, SP_BY_KERNEL, sign);
    return comparison->main_factor == SP_FROM_SCHEDULE &&
           sign * relative_delta(&comparison->work) > 2 * LARGE_FOR_NOISE &&
           (!kernel || changed_unevenly(kernel)) &&
           2 * sign * sp_change_delta(&comparison->work) > sign * sp_change_delta(&comparison->run);
}

bool sp_comparison_names_factor(const struct sp_comparison *comparison)
{
    return comparison->run.significant && !is_too_uneven(comparison) &&
           !comparison->sides[SP_BEFORE].missing_tasks && !comparison->sides[SP_AFTER].missing_tasks;
}

static const char *more_or_less(double delta)
{
    return delta > 0 ? "more" : "less";
}

/* The kernel that changed most the other way, if others take back a good part of this one's change. Or NULL.
 */
static const struct sp_change *counterpart_of(const struct sp_comparison *comparison,
                                              const struct sp_change *kernel)
{
    double delta = sp_change_delta(kernel), sign = delta > 0 ? -1 : 1, taken_back = 0;
    SP_EACH (change, comparison->changes[SP_BY_KERNEL])
        taken_back += change->significant ? fmax(0, sign * sp_change_delta(change)) : 0;
    return taken_back > MOVED_SHARE * fabs(delta) ? leading_change(comparison, SP_BY_KERNEL, sign) : NULL;
}

static void remark_on_move(struct sp_tables *tables, const struct sp_comparison *comparison,
                           const char *opening, const struct sp_change *kernel, const struct sp_change *other)
{
    double net = sp_change_delta(&comparison->work), delta = sp_change_delta(kernel);
    sp_tables_remark(tables, "%s: together they take %s %s. While %s takes %s %s, %s takes %s %s.", opening,
                     SECONDS(fabs(net)), more_or_less(net), kernel->name, SECONDS(fabs(delta)),
                     more_or_less(delta), other->name, SECONDS(fabs(sp_change_delta(other))),
                     more_or_less(-delta));
}

static void remark_on_kernel(struct sp_tables *tables, const char *opening, const struct sp_change *kernel)
{
    const struct sp_moments *tasks = kernel->tasks;
    double delta = sp_change_delta(kernel);
    if (tasks[SP_BEFORE].count == tasks[SP_AFTER].count)
        sp_tables_remark(tables, "%s: %s takes %s a task instead of %s, %s %s in all.", opening, kernel->name,
                         SECONDS(tasks[SP_AFTER].mean), SECONDS(tasks[SP_BEFORE].mean), SECONDS(fabs(delta)),
                         more_or_less(delta));
    else
        sp_tables_remark(tables, "%s: %s runs %" PRIu64 " tasks instead of %" PRIu64 ", %s %s in all.",
                         opening, kernel->name, tasks[SP_AFTER].count, tasks[SP_BEFORE].count,
                         SECONDS(fabs(delta)), more_or_less(delta));
}

static void remark_on_factor(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    double delta = sp_change_delta(&comparison->run);
    bool worse = delta > 0;
    const struct sp_change *kernel = leading_change(comparison, SP_BY_KERNEL, worse ? 1 : -1);
    const struct sp_change *other = kernel ? counterpart_of(comparison, kernel) : NULL;
    const struct sp_change *cause = leading_change(comparison, SP_BY_CAUSE, worse ? 1 : -1);
    const char *kernels = worse ? "The kernels got worse" : "The kernels got better";
    const char *schedule = worse ? "The schedule got worse" : "The schedule got better";
    if (comparison->main_factor == SP_FROM_WORKERS)
        sp_tables_remark(tables, "It has %s workers.", worse ? "fewer" : "more");
    else if (comparison->main_factor == SP_FROM_KERNELS && other)
        remark_on_move(tables, comparison, sp_change_delta(&comparison->work) * delta > 0 ? kernels : MOVED,
                       kernel, other);
    else if (comparison->main_factor == SP_FROM_KERNELS && kernel)
        remark_on_kernel(tables, kernels, kernel);
    else if (comparison->main_factor == SP_FROM_KERNELS)
        sp_tables_remark(tables, "%s, each by too little to tell from noise.", kernels);
    else if (cause)
        sp_tables_remark(tables, "%s: workers lose %s %s to %s.", schedule,
                         SECONDS(fabs(sp_change_delta(cause))), more_or_less(delta), cause->name);
    else
        sp_tables_remark(tables, "%s: the difference is in time outside the kernels.", schedule);
    if (comparison->main_factor != SP_FROM_KERNELS && other)
        remark_on_move(tables, comparison, MOVED, kernel, other);
}

static void remark_on_no_change(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    const struct sp_change *run = &comparison->run, *kernel = leading_change(comparison, SP_BY_KERNEL, 1);
    const struct sp_change *other = kernel ? counterpart_of(comparison, kernel) : NULL;
    sp_tables_remark(tables, "No change beyond noise: the %s went from %s to %s, and the noise is %s.",
                     sp_measure_name(comparison->traced), SECONDS(run->time[SP_BEFORE]),
                     SECONDS(run->time[SP_AFTER]), SECONDS(run->noise));
    if (fabs(relative_delta(run)) > LARGE_FOR_NOISE)
        sp_tables_remark(tables, "That is much noise: a real change of this size would be missed. %s",
                         comparison->repeated ? "More repeats narrow it."
                         : SP_DRIFT * run->time[SP_BEFORE] < SP_CHANCE_DELAY
                             ? "Runs this short must be repeated."
                             : "Other processes took the cores for a part of a run.");
    if (other)
        remark_on_move(tables, comparison, MOVED, kernel, other);
    else if (kernel)
        remark_on_kernel(tables, "Yet a kernel got worse", kernel);
}

/* The function that went furthest the way that the run did, or else the one that grew most. */
static void remark_on_function(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    bool shrank = comparison->run.significant && sp_change_delta(&comparison->run) < 0;
    const struct sp_change *function = leading_change(comparison, SP_BY_FUNCTION, shrank ? -1 : 1);
    if (!function)
        return;
    const char *within = strcmp(function->within, SP_WITHIN_PROGRAM) == 0 ? "the program's own code"
                         : strcmp(function->within, SP_WITHIN_RUNTIME) == 0
                             ? sp_owner_meanings[SP_OWNER_RUNTIME]
                             : function->within;
    /* The other run may have spent that time under another name: inlined, renamed or stripped. */
    if (function->time[shrank ? SP_AFTER : SP_BEFORE] == 0)
        sp_tables_remark(tables, "Only the %s run has samples of %s, in %s: it takes %s there.",
                         shrank ? "first" : "second", sp_brief_name(function->name).text, within,
                         SECONDS(fabs(sp_change_delta(function))));
    else
        sp_tables_remark(tables, "The function that %s most is %s, in %s: it takes %s instead of %s.",
                         shrank ? "shrank" : "grew", sp_brief_name(function->name).text, within,
                         SECONDS(function->time[SP_AFTER]), SECONDS(function->time[SP_BEFORE]));
}

static void remark_on_runs(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    static const char *const ordinals[SP_SIDES] = {"first", "second"};
    const struct sp_compared_side *sides = comparison->sides;
    bool first_is_single = sides[SP_BEFORE].runs == 1;
    if (!comparison->repeated)
        sp_tables_remark(
            tables,
            "Note: With single runs, starprof cannot know how much runs differ by chance, so it "
            "allows %g%%, at least %g ms, and what other processes took. To measure it, store both "
            "with starprof run --repeat 5.",
            100 * SP_DRIFT, 1000 * SP_CHANCE_DELAY);
    else if (first_is_single || sides[SP_AFTER].runs == 1)
        sp_tables_remark(tables,
                         "Note: The %s is a single run, whose own noise starprof cannot know. It is taken to "
                         "vary as the other's %zu repeats do.",
                         ordinals[!first_is_single], sides[first_is_single].runs);
    else
        sp_tables_remark(tables, "The figures are means of %zu and %zu repeats%s.", sides[SP_BEFORE].runs,
                         sides[SP_AFTER].runs,
                         comparison->alternated ? " that took turns, whose spread gives the noise"
                                                : ". The noise covers their spread and the machine's drift");
    for (int which = 0; which < SP_SIDES; which++) {
        if (sides[which].incomplete)
            sp_tables_remark(tables,
                             "Note: The %s run is incomplete, so its figures cover only a part of it.",
                             ordinals[which]);
        if (sides[which].missing_tasks)
            sp_tables_remark(
                tables, "Note: starprof missed tasks of the %s run, so its kernels' figures are too low.",
                ordinals[which]);
        if (sides[which].sharing_cores)
            sp_tables_remark(tables,
                             "Note: Workers shared their cores in %zu of %zu runs on the %s side, which "
                             "lengthens kernels; starprof report says with whom.",
                             sides[which].sharing_cores, sides[which].runs, ordinals[which]);
        if (sides[which].left_out)
            sp_tables_remark(
                tables, "Note: Left out of the %s series, as failed or incomplete: %zu of %zu runs.",
                ordinals[which], sides[which].left_out, sides[which].left_out + sides[which].runs);
    }
    if (comparison->narrowed)
        sp_tables_remark(tables, "Note: Only the chosen stage or interval of each run is compared.");
    size_t unsampled = sides[SP_BEFORE].unsampled + sides[SP_AFTER].unsampled;
    if (unsampled && unsampled < sides[SP_BEFORE].runs + sides[SP_AFTER].runs)
        sp_tables_remark(tables, "Note: Functions need samples of both runs (starprof run --sample).");
    else if (sides[SP_BEFORE].lacking_samples || sides[SP_AFTER].lacking_samples)
        sp_tables_remark(
            tables, "Note: Functions are not compared, as the %s run lacks some of its samples or tasks.",
            ordinals[!sides[SP_BEFORE].lacking_samples]);
    if (!comparison->traced)
        sp_tables_remark(tables,
                         "Note: Makespans and data sizes need a trace of both runs (starprof run --trace).");
}

static void add_summary(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    const struct sp_change *run = &comparison->run;
    double delta = sp_change_delta(run);
    sp_tables_begin(tables, "comparison", "Comparison", NULL, 0);
    if (run->significant) {
        sp_tables_remark(
            tables, "The second %s is %s: its %s is %s instead of %s, %s (%s) %s. The noise is %s.",
            comparison->sides[SP_AFTER].runs > 1 ? "series" : "run", delta > 0 ? "slower" : "faster",
            sp_measure_name(comparison->traced), SECONDS(run->time[SP_AFTER]), SECONDS(run->time[SP_BEFORE]),
            SECONDS(fabs(delta)), sp_shown(SP_UNIT_SHARE, fabs(relative_delta(run))).text,
            more_or_less(delta), SECONDS(run->noise));
        if (sp_comparison_names_factor(comparison))
            remark_on_factor(tables, comparison);
        else if (is_too_uneven(comparison))
            sp_tables_remark(tables,
                             "The kernels take %s %s in all, but their times vary too much to tell whether "
                             "they or the schedule did it.",
                             SECONDS(fabs(sp_change_delta(&comparison->work))), more_or_less(delta));
    } else {
        remark_on_no_change(tables, comparison);
    }
    SP_EACH (finding, comparison->findings)
        sp_tables_remark(tables, "%s", finding->sentence);
    remark_on_function(tables, comparison);
    remark_on_runs(tables, comparison);
}

static void add_factors(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    static const struct sp_column columns[] = {{"kernels", NULL, SP_UNIT_SECONDS},
                                               {"schedule", NULL, SP_UNIT_SECONDS},
                                               {"number of workers", NULL, SP_UNIT_SECONDS}};
    sp_tables_begin(tables, "factors", "What the change of the run's time is due to", columns,
                    SP_LENGTH(columns));
    for (int factor = 0; factor < SP_CHANGE_SOURCES; factor++)
        sp_cell_number(tables, factor == SP_FROM_WORKERS && comparison->factors[factor] == 0
                                   ? NAN
                                   : comparison->factors[factor]);
}

// clang-format off
#define CHANGE_COLUMNS(heading) {                                                                            \
    {(heading), NULL, SP_UNIT_TEXT},   {"in", NULL, SP_UNIT_TEXT},                                           \
    {"data", NULL, SP_UNIT_BYTES},                                                                           \
    {"before", NULL, SP_UNIT_SECONDS}, {"after", NULL, SP_UNIT_SECONDS},                                     \
    {"change", NULL, SP_UNIT_SECONDS}, {"by", NULL, SP_UNIT_SHARE},                                          \
    {"noise", NULL, SP_UNIT_SECONDS},  {"in tasks", NULL, SP_UNIT_SECONDS},                                  \
    {"tasks", NULL, SP_UNIT_TEXT},     {"verdict", NULL, SP_UNIT_TEXT}}
// clang-format on

static const struct change_table {
    const char *name, *title;
    struct sp_column columns[11];
} change_tables[SP_CHANGE_KINDS] = {
    [SP_BY_KERNEL] = {"kernels", "By kernel, summed over its tasks", CHANGE_COLUMNS("kernel")},
    [SP_BY_SIZE] = {"sizes", "By kernel and data size", CHANGE_COLUMNS("kernel")},
    [SP_BY_FUNCTION] = {"functions", "By function, from the samples", CHANGE_COLUMNS("function")},
    [SP_BY_REGION] = {"regions", "By region, in elapsed time", CHANGE_COLUMNS("region")},
    [SP_BY_CAUSE] = {"causes", "By use of the workers' time", CHANGE_COLUMNS("use")},
};

static void add_change(struct sp_tables *tables, const struct sp_comparison *comparison,
                       enum sp_change_kind kind, const struct sp_change *change)
{
    char *path = kind == SP_BY_REGION ? sp_region_label(&comparison->names, change->region) : NULL;
    sp_cell_text(tables, path                     ? path
                         : kind == SP_BY_FUNCTION ? sp_brief_name(change->name).text
                                                  : change->name);
    free(path);
    sp_cell_text(tables, change->within);
    sp_cell_number(tables, kind == SP_BY_SIZE ? (double)change->bytes : NAN);
    sp_cell_number(tables, change->time[SP_BEFORE]);
    sp_cell_number(tables, change->time[SP_AFTER]);
    sp_cell_number(tables, sp_change_delta(change));
    sp_cell_number(tables, relative_delta(change));
    sp_cell_number(tables, change->noise);
    const double *task_time = change->task_time;
    sp_cell_number(tables, task_time[SP_BEFORE] + task_time[SP_AFTER] > 0
                               ? task_time[SP_AFTER] - task_time[SP_BEFORE]
                               : NAN);
    if (change->tasks[SP_BEFORE].count != change->tasks[SP_AFTER].count)
        sp_cell_format(tables, "%" PRIu64 " to %" PRIu64, change->tasks[SP_BEFORE].count,
                       change->tasks[SP_AFTER].count);
    else
        sp_cell_unknown(tables);
    sp_cell_text(tables, verdict_of(change));
}

static void add_changes(struct sp_tables *tables, const struct sp_comparison *comparison,
                        enum sp_change_kind kind)
{
    const struct change_table *table = &change_tables[kind];
    size_t count = comparison->changes[kind].count, shown = 0, quiet = 0;
    /* With one size a kernel, that table would repeat the kernels'. */
    if (!count || (kind == SP_BY_SIZE && count == comparison->changes[SP_BY_KERNEL].count))
        return;
    sp_tables_begin(tables, table->name, table->title, table->columns, SP_LENGTH(table->columns));
    SP_EACH (change, comparison->changes[kind]) {
        if ((count > MOST_ROWS || kind == SP_BY_FUNCTION) && !change->significant) {
            quiet++;
        } else if (shown < MOST_ROWS) {
            add_change(tables, comparison, kind, change);
            shown++;
        }
    }
    if (shown < count)
        sp_tables_remark(tables, "%zu rows are left to JSON, %zu of them within noise.", count - shown,
                         quiet);
    const struct sp_change *work = &comparison->work;
    if (kind == SP_BY_KERNEL && count > 1)
        sp_tables_remark(tables, "Together they take %s instead of %s.", SECONDS(work->time[SP_AFTER]),
                         SECONDS(work->time[SP_BEFORE]));
}

static void add_figures(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    static const struct sp_column columns[] = {
        {"figure", NULL, SP_UNIT_TEXT}, {"before", NULL, SP_UNIT_TEXT}, {"after", NULL, SP_UNIT_TEXT}};
    size_t shown = 0;
    SP_EACH (row, comparison->figures) {
        if (isnan(row->value[SP_BEFORE]) && isnan(row->value[SP_AFTER]))
            continue;
        if (!shown++)
            sp_tables_begin(tables, "figures", "Over all kernels or workers", columns, SP_LENGTH(columns));
        sp_cell_text(tables, row->figure->heading);
        for (int which = 0; which < SP_SIDES; which++)
            sp_cell_text(tables, sp_shown(row->figure->unit, row->value[which]).text);
    }
}

static void add_settings(struct sp_tables *tables, const struct sp_comparison *comparison)
{
    static const struct sp_column columns[] = {
        {"setting", NULL, SP_UNIT_TEXT}, {"before", NULL, SP_UNIT_TEXT}, {"after", NULL, SP_UNIT_TEXT}};
    sp_tables_begin(tables, "settings", "Settings that differ", columns, SP_LENGTH(columns));
    SP_EACH (setting, comparison->settings) {
        sp_cell_text(tables, setting->name);
        for (int which = 0; which < SP_SIDES; which++)
            sp_cell_text(tables, setting->value[which] ? setting->value[which] : "(not set)");
    }
    if (!comparison->settings.count)
        sp_tables_remark(tables, "None.");
}

void sp_comparison_tables(struct sp_tables *tables, const struct sp_comparison *comparison,
                          struct sp_shown_scaling *scaling)
{
    add_summary(tables, comparison);
    if (sp_comparison_names_factor(comparison))
        add_factors(tables, comparison);
    if (comparison->line.count) {
        sp_scaling_show(scaling, &comparison->line);
        if (!comparison->narrowed)
            sp_scaling_factors_table(tables, scaling);
        sp_scaling_kernels_table(tables, scaling);
    }
    for (int kind = 0; kind < SP_CHANGE_KINDS; kind++)
        add_changes(tables, comparison, (enum sp_change_kind)kind);
    add_figures(tables, comparison);
    add_settings(tables, comparison);
}
