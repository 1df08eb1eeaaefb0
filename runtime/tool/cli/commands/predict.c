#include "tool/cli/answer.h"

#include "core/model/sharing.h"
#include "tool/analysis/compare/swept.h"
#include "tool/analysis/diagnosis/faults.h"
#include "tool/cli/commands/sweep.h"
#include "tool/cli/narrowing.h"
#include "tool/report/prediction.h"
#include "tool/report/sweep.h"
#include "tool/store/sweep_folder.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* An option that gives some kernels a factor. */
struct factor_option {
    const char *name, *form, *example;
    double least;
};

/* The least speed-up keeps the replay's nanoseconds far from overflowing. */
static const struct factor_option speedup_option = {"speedup", "KERNEL=FACTOR with a factor", "gemm=1.5",
                                                    0.001};
static const struct factor_option merge_option = {"merge", "KERNEL=N with an N", "gemm=8", 1};

static int read_count(const struct sp_arguments *arguments, const char *name, int least, const char *advice,
                      size_t *count)
{
    const char *given = sp_cli_option(arguments, name);
    double number = given ? sp_cli_number(given, 0) : 0;
    if (given && (!(number >= least) || number > SP_MAX_PREDICTED_WORKERS || number != floor(number)))
        return sp_cli_fail("--%s takes one whole number from %d to %d, not \"%s\"; leave it out %s", name,
                           least, SP_MAX_PREDICTED_WORKERS, given, advice);
    *count = (size_t)number;
    return SP_EXIT_OK;
}

static int refuse_kernel(const struct factor_option *option, const struct sp_profile *profile,
                         const char *name)
{
    char names[600] = "";
    size_t listed = 0, length = 0;
    for (; listed < profile->kernels.count; listed++) {
        const char *next = profile->kernels.items[listed].name;
        if (length + strlen(next) + sizeof ", " > sizeof names)
            break;
        length += (size_t)sprintf(names + length, "%s%s", listed ? ", " : "", next);
    }
    return sp_cli_fail("--%s: the run has no kernel \"%s\"; it has %s%s", option->name, name, names,
                       listed < profile->kernels.count ? " and more: see starprof report" : "");
}

/* The kernel of that very name, else those that it matches as a glob, in any letter case. */
static int set_factor(const struct factor_option *option, const struct sp_profile *profile, double *factors,
                      const char *name, double factor)
{
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--) {
        for (size_t i = 0; i < profile->kernels.count; i++) {
            const char *kernel = profile->kernels.items[i].name;
            if (exact ? strcmp(name, kernel) == 0 : fnmatch(name, kernel, FNM_CASEFOLD) == 0) {
                factors[i] = factor;
                matches++;
            }
        }
    }
    return matches ? SP_EXIT_OK : refuse_kernel(option, profile, name);
}

static bool is_kernel(const struct sp_profile *profile, const char *name, size_t length)
{
    SP_EACH (kernel, profile->kernels)
        if (strlen(kernel->name) == length && strncmp(kernel->name, name, length) == 0)
            return true;
    return false;
}

/* Reads "KERNEL=FACTOR", or a comma list of those. A kernel's own name may hold both characters. */
static int read_list(const struct factor_option *option, const struct sp_profile *profile, double *factors,
                     const char *given)
{
    char *copy = strdup(given), *rest = copy;
    if (!copy)
        return sp_cli_fail("there is not enough memory");
    const char *last = strrchr(copy, '=');
    bool whole = last && is_kernel(profile, copy, (size_t)(last - copy));
    int status = SP_EXIT_OK;
    char *item = whole ? copy : sp_list_next(&rest);
    if (whole && copy[strlen(copy) - 1] == ',')
        copy[strlen(copy) - 1] = '\0';
    do {
        char *equals = item ? strrchr(item, '=') : NULL;
        double factor = equals ? sp_cli_number(equals + 1, 'x') : NAN;
        if (!equals || !(factor >= option->least)) {
            status = sp_cli_fail("--%s takes %s of at least %g, as in %s, not \"%s\"", option->name,
                                 option->form, option->least, option->example, given);
            break;
        }
        while (!whole && equals > item && equals[-1] == ' ')
            equals--;
        *equals = '\0';
        status = set_factor(option, profile, factors, item, factor);
    } while (!status && !whole && (item = sp_list_next(&rest)));
    free(copy);
    return status;
}

/* Leaves `factors` NULL without the option. */
static int read_factors(const struct factor_option *option, const struct sp_arguments *arguments,
                        const struct sp_profile *profile, double **factors)
{
    if (!sp_cli_option(arguments, option->name))
        return SP_EXIT_OK;
    if (!(*factors = calloc(profile->kernels.count + 1, sizeof **factors)))
        return sp_cli_fail("there is not enough memory");
    for (size_t i = 0; i < profile->kernels.count; i++)
        (*factors)[i] = 1;
    SP_EACH (given, arguments->options)
        if (strcmp(given->name, option->name) == 0 && read_list(option, profile, *factors, given->value))
            return SP_EXIT_BAD_INPUT;
    return SP_EXIT_OK;
}

static int check_devices(const struct sp_run *run, const struct sp_planned_run *planned,
                         const struct sp_scenario *scenario)
{
    if (!scenario->sets_devices)
        return SP_EXIT_OK;
    if (planned->slices.items->plan.device_kind == SP_NONE)
        return sp_cli_fail(
            "--devices: the run in %s had no device, so its kernels' times on one are not known; "
            "trace a run that has one",
            run->folder);
    SP_EACH (slice, planned->slices) {
        uint32_t task = scenario->devices ? SP_NONE : sp_stranded_task(&slice->plan);
        if (task != SP_NONE)
            return sp_cli_fail(
                "--devices 0: some tasks of %s ran only on a device, so their time on a core is not known; "
                "trace a run without devices",
                run->profile.kernels.items[slice->plan.trace->tasks.items[task].kernel].name);
    }
    return SP_EXIT_OK;
}

/* Tasks move when the workers change, unless the run shows that its scheduler would not move them. */
static int replay(struct sp_prediction_report *report)
{
    const struct sp_plan *plan = report->plan;
    const struct sp_planned_run *planned = &report->run->planned;
    struct sp_scenario *scenario = &report->scenario;
    struct sp_sharing sharing;
    if (sp_sharing_find(&sharing, report->profile))
        return -ENOMEM;
    report->shares_cores = sharing.harms;
    struct sp_kernel_figures all = {0};
    SP_EACH (kernel, report->profile->kernels)
        SP_EACH (part, kernel->parts)
            sp_kernel_figures_merge(&all, &part->figures);
    report->sleeps = sp_ratio(all.asleep, all.watched) > 1 - sp_factors[SP_FACTOR_COMPUTING].low;
    bool can_move = plan->schedule->kinds.class_count;
    if (sp_predict_run(&report->replay, planned, &(struct sp_scenario){0}) ||
        (can_move && sp_predict_run(&report->moved, planned, &(struct sp_scenario){.moves = true})))
        return -ENOMEM;
    bool is_same = scenario->workers == plan->workers && !scenario->speedups;
    scenario->moves =
        can_move && (scenario->sets_devices || (!is_same && !sp_prediction_keeps_kinds(report)));
    report->asked = report->replay;
    if (sp_prediction_is_changed(report) && sp_predict_run(&report->asked, planned, scenario))
        return -ENOMEM;
    bool has_number = scenario->workers || scenario->sets_devices;
    return has_number ? 0 : sp_predict_scaling(&report->scaling, planned, *scenario);
}

static int answer(struct sp_run *run, struct sp_scenario scenario, bool json)
{
    struct sp_replayable replayable;
    struct sp_prediction_report report = {.profile = &run->profile, .run = &replayable, .scenario = scenario};
    struct sp_tables tables = {0};
    struct sp_error error;
    sp_progress_begin("Replaying the run");
    int status = sp_replayable_build(&replayable, run, scenario.overheads, &error);
    if (!status && replayable.planned.slices.count)
        report.plan = &replayable.planned.slices.items->plan;
    if (status) {
        status = sp_cli_fail("%s", error.text);
    } else if (!report.plan) {
        status = sp_cli_fail("the trace in %s holds no task, so there is nothing to replay", run->folder);
    } else if (check_devices(run, &replayable.planned, &scenario)) {
        status = SP_EXIT_BAD_INPUT;
    } else if (replay(&report)) {
        status = sp_cli_fail("there is not enough memory to replay %s", run->folder);
    } else if (json) {
        status = sp_cli_print_json(sp_prediction_json(&report));
    } else {
        sp_prediction_tables(&tables, &report);
        status = sp_cli_print_tables(&tables);
    }
    sp_replayable_free(&replayable);
    return status;
}

static int load_from_sweep(struct sp_run *run, struct sp_slowdown *slowdown,
                           const struct sp_arguments *arguments, struct sp_ranked_sweep *ranked)
{
    if (sp_ranked_sweep_build(ranked))
        return sp_cli_fail("there is not enough memory");
    const struct sp_scaling_point *point = sp_swept_replayed_point(&ranked->swept);
    char *path =
        point ? sp_swept_typical_run(ranked->folder, sp_swept_configuration(&ranked->swept, point)) : NULL;
    if (!path)
        return sp_cli_fail(
            "%s has no runs of the same tasks on two numbers of workers a rank, each with a core; "
            "sweep STARPU_NCPU, or give one configuration, as %s/configuration-1",
            ranked->folder, ranked->folder);
    sp_message("replaying %s, with the kernels' times of the sweep", path);
    int status = sp_cli_load_part(run, arguments, path, SP_TRACE_REQUIRED);
    if (!status && sp_swept_slowdown(slowdown, &ranked->swept, &run->profile))
        status = sp_cli_fail("there is not enough memory");
    free(path);
    return status;
}

/* Leaves the slow-down empty unless the operand is a sweep. */
static int load(struct sp_run *run, struct sp_slowdown *slowdown, const struct sp_arguments *arguments)
{
    const char *path = arguments->operands[0];
    size_t count;
    char *folder = sp_cli_is_sweep(path) ? sp_sweep_find(path, &count) : NULL;
    if (!folder)
        return sp_cli_load_part(run, arguments, path, SP_TRACE_REQUIRED);
    struct sp_sweep sweep;
    struct sp_error error;
    struct sp_ranked_sweep ranked = {.sweep = &sweep, .folder = folder};
    int status = sp_sweep_read(&sweep, folder, &error) ? sp_cli_fail("%s", error.text)
                                                       : load_from_sweep(run, slowdown, arguments, &ranked);
    sp_ranked_sweep_free(&ranked);
    sp_sweep_free(&sweep);
    free(folder);
    return status;
}

static int predict(const struct sp_arguments *arguments)
{
    struct sp_run run = {0};
    struct sp_slowdown slowdown = {0};
    struct sp_scenario scenario = {.sets_devices = sp_cli_option(arguments, "devices")};
    double *speedups = NULL, *merged = NULL;
    bool json;
    int status = SP_EXIT_BAD_INPUT;
    if (!sp_cli_wants_json(arguments, &json) &&
        !read_count(arguments, "workers", 1, "for a table of several", &scenario.workers) &&
        !read_count(arguments, "devices", 0, "to keep the run's", &scenario.devices) &&
        !load(&run, &slowdown, arguments) &&
        !read_factors(&speedup_option, arguments, &run.profile, &speedups) &&
        !read_factors(&merge_option, arguments, &run.profile, &merged)) {
        scenario.speedups = speedups;
        scenario.overheads = merged;
        scenario.slowdown = slowdown.workers.count ? &slowdown : NULL;
        status = answer(&run, scenario, json);
    }
    free(speedups);
    free(merged);
    sp_slowdown_free(&slowdown);
    sp_run_free(&run);
    return status;
}

const struct sp_command sp_command_predict = {
    .name = "predict",
    .usage = "DIR [--workers N] [--devices N] [--speedup KERNEL=FACTOR]... [OPTION]...",
    .summary = "predict a traced run's time with other workers, faster kernels or larger tasks",
    .description =
        "Replays the task graph of the newest run in DIR, with the runtime's cost and the program's "
        "own pace and waits. Prints the makespan and its bounds, and without --workers or --devices a table "
        "of "
        "them for 1, 2, 4, ... workers.\n"
        "Each task keeps its recorded time, so memory bandwidth and changed transfers are ignored. If DIR is "
        "a "
        "sweep over workers, kernels slow down as they did there.",
    .example = "starprof predict profile\n"
               "starprof predict profile --workers 32 --speedup dgemm=1.5\n"
               "starprof predict profile --stage 2 --merge 'solve_*=16'",
    .options =
        (const struct sp_option[]){
            {"workers", 0, "N", "The CPU workers of each rank."},
            {"devices", 0, "N",
             "The GPUs of each rank. Tasks move to any kind of worker that ran their like."},
            {"speedup", 0, "KERNEL=FACTOR",
             "Make a kernel FACTOR times as fast. KERNEL may be a glob. Repeat the option for more kernels."},
            {"merge", 0, "KERNEL=N",
             "Merge every N tasks of a kernel into one, which divides the runtime's cost for them by N."},
            SP_NARROWING_OPTIONS,
            {"format", 0, "FORMAT", "text or json. Default: text."},
            {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = predict,
};
