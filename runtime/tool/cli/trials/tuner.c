#include "tool/cli/trials/tuner.h"

#include "core/base/clock.h"
#include "core/model/devices.h"
#include "core/model/totals.h"
#include "tool/cli/trials/models.h"
#include "tool/store/sweep_folder.h"

#include <math.h>
#include <string.h>

enum {
    MODEL_SAMPLES = 10, /* that StarPU wants of a kernel on each kind of worker */
    MOST_CALIBRATIONS = 5,
    SLOWER_ASIDE = 3 /* times: what a trace or a calibration may add to a run's limit */
};

struct configuration_state {
    size_t rounds;
    char *models; /* its own, if its scheduler reads any */
    bool is_calibrated;
    const char *loss, *remains;
};

struct tuner {
    struct sp_trials *trials;
    int64_t begun;
    size_t runs;
    char *models;                                /* for the schedulers that read none */
    const char *own_scheduler;                   /* the original's; NULL until it has run */
    SP_ARRAY(struct configuration_state) states; /* of the candidates that are stored */
    bool marks_windows;
    int status;
    struct sp_error *error;
};

static double read_clock(void *context)
{
    return sp_seconds(sp_clock_ns() - ((const struct tuner *)context)->begun);
}

static void lack_memory(struct tuner *tuner)
{
    tuner->status = sp_fail(tuner->error, -ENOMEM, "there is not enough memory");
}

static void keep_text(struct tuner *tuner, const char **kept, const char *text)
{
    char *valid = sp_text_valid(text);
    *kept = valid;
    if (!valid || sp_sweep_keep_text(&tuner->trials->sweep, kept)) {
        *kept = NULL;
        lack_memory(tuner);
    }
    free(valid);
}

static void store_candidates(struct tuner *tuner)
{
    const struct sp_trials *trials = tuner->trials;
    for (size_t next; !tuner->status && (next = tuner->states.count) < trials->sweep.candidates.count;) {
        if (sp_array_extend(&tuner->states, next + 1))
            lack_memory(tuner);
        else
            tuner->status = sp_sweep_append_candidate(trials->folder, &trials->sweep, next, tuner->error);
    }
}

static bool needs_models(const struct tuner *tuner, size_t configuration)
{
    const struct sp_sweep *sweep = &tuner->trials->sweep;
    uint32_t setting = sp_names_find(&sweep->settings, "STARPU_SCHED");
    const char *chosen = setting == SP_NONE ? "" : sp_sweep_value(sweep, configuration, setting);
    const char *scheduler = *chosen ? chosen : tuner->own_scheduler;
    return scheduler && sp_scheduler_needs_models(scheduler);
}

/*
 * The user waits for the whole command, unless the program marks the windows that count. Its ranks then store
 * no time before StarPU's start.
 */
static double compared_time(struct tuner *tuner, const struct sp_attempt *attempt)
{
    SP_EACH (rank, attempt->run.profile.ranks)
        tuner->marks_windows |= rank->before_runtime == 0;
    return tuner->marks_windows ? attempt->trial.wall : attempt->time.elapsed;
}

/* A launcher may pass on only the variables that it is told to. */
static bool has_reached_ranks(const struct sp_profile *profile)
{
    size_t reached = 0;
    SP_EACH (rank, profile->ranks)
        SP_EACH (setting, rank->settings)
            reached += strcmp(setting->name, SP_MODELS_VARIABLE) == 0;
    return reached >= profile->ranks.count;
}

static void show_progress(struct tuner *tuner, const char *activity, const struct sp_trial *trial)
{
    const struct sp_sweep *sweep = &tuner->trials->sweep;
    char *label = sp_sweep_label(sweep, trial->configuration);
    char budget[48] = "";
    if (!isnan(sweep->tuning.budget))
        snprintf(budget, sizeof budget, " of at most %.0f s", sweep->tuning.budget);
    sp_message("run %zu, at %.0f s%s, %s #%zu (%s): %s%s", ++tuner->runs, read_clock(tuner), budget, activity,
               trial->configuration + 1, label && *label ? label : "the original",
               trial->failure ? "failed, " : "", trial->failure ? trial->failure : SP_SECONDS(trial->wall));
    free(label);
}

/* The attempt has what sets this run apart. A run that is aside counts as a trial only if it fails. */
static enum sp_outcome run_once(struct tuner *tuner, struct sp_lap *lap, struct sp_attempt *attempt,
                                const char *activity)
{
    struct configuration_state *state = &tuner->states.items[lap->configuration];
    double limit = attempt->aside ? SLOWER_ASIDE * lap->limit : lap->limit;
    double left = lap->deadline - read_clock(tuner);
    if (tuner->status || sp_process_stop_request())
        return SP_INTERRUPTED;
    if (left <= 0)
        return SP_OUT_OF_TIME;
    attempt->configuration = lap->configuration;
    attempt->round = state->rounds;
    attempt->time_limit = fmin(limit, left);
    attempt->variables[0] =
        (struct sp_setting){SP_MODELS_VARIABLE, state->models ? state->models : tuner->models};
    attempt->variables[1] = (struct sp_setting){"STARPROF_MODE", "stats"};
    tuner->status = sp_attempt_run(attempt, tuner->trials, tuner->error);
    if (tuner->status || sp_process_stop_request())
        return SP_INTERRUPTED;
    if (attempt->time.overran && left < limit)
        return SP_OUT_OF_TIME;
    struct sp_trial *trial = &attempt->trial;
    if (!trial->failure && !has_reached_ranks(&attempt->run.profile)) {
        trial->failure = "the variables did not reach every rank";
        sp_warn_once("let the launcher pass on " SP_MODELS_VARIABLE
                     " and the variables to tune, as Open MPI's -x does");
    }
    lap->elapsed = attempt->time.elapsed;
    lap->time = trial->wall = trial->failure ? NAN : compared_time(tuner, attempt);
    trial->makespan = NAN;
    show_progress(tuner, activity, trial);
    if (trial->failure || !attempt->aside) {
        state->rounds++;
        tuner->status = sp_trials_record(tuner->trials, trial, tuner->error);
    }
    return trial->failure ? SP_FAILED : SP_RAN;
}

/* The runs that give every kernel that matters its samples. */
static double calibrations_needed(struct tuner *tuner, const struct sp_profile *profile)
{
    struct sp_totals totals = {0};
    double needed = 1;
    if (sp_totals_build(&totals, profile, SP_ALL_RANKS))
        lack_memory(tuner);
    /* StarPU discards a kernel's first sample. */
    double wanted =
        (MODEL_SAMPLES + 1) * (double)profile->ranks.count * (sp_has_several_kinds(profile) ? 2 : 1);
    SP_EACH (kernel, totals.kernels)
        if (sp_moments_sum(&kernel->figures.time) > SP_LEAST_GAIN * sp_moments_sum(&totals.tasks.time))
            needed = fmax(needed, wanted / (double)kernel->figures.time.count);
    sp_totals_free(&totals);
    return fmin(needed, MOST_CALIBRATIONS);
}

/* Each configuration has models of its own, since its settings may change the kernels' times. */
static enum sp_outcome calibrate(struct tuner *tuner, struct sp_lap *lap)
{
    struct configuration_state *state = &tuner->states.items[lap->configuration];
    if (state->is_calibrated || !needs_models(tuner, lap->configuration))
        return SP_RAN;
    char *folder = sp_sweep_runs_folder(tuner->trials->folder, lap->configuration);
    if (!folder)
        lack_memory(tuner);
    else if (!state->models)
        tuner->status = sp_models_copy(&state->models, folder, tuner->models, tuner->error);
    free(folder);
    enum sp_outcome outcome = SP_RAN;
    for (size_t runs = 1; outcome == SP_RAN && !state->is_calibrated; runs++) {
        struct sp_attempt attempt = {.aside = "calibration", .variables[2] = {"STARPU_CALIBRATE", "1"}};
        outcome = run_once(tuner, lap, &attempt, "calibrating");
        state->is_calibrated =
            outcome == SP_RAN && (double)runs >= calibrations_needed(tuner, &attempt.run.profile);
        sp_attempt_free(&attempt);
    }
    return outcome;
}

static void take_advice(struct tuner *tuner, const struct sp_lap *lap, const struct sp_attempt *attempt)
{
    const struct sp_profile *profile = &attempt->run.profile;
    struct sp_verdict verdict = {0};
    bool is_traced = attempt->analysis.task_count;
    if (!is_traced && sp_judge_profile(&verdict, profile))
        lack_memory(tuner);
    const struct sp_findings *findings = is_traced ? &attempt->analysis.findings : &verdict.findings;
    sp_advise(lap->advice, profile, is_traced ? &attempt->analysis.account : &verdict.account, findings);
    struct configuration_state *state = &tuner->states.items[lap->configuration];
    if (findings->count) {
        state->loss = sp_finding_name(findings->items->kind);
        keep_text(tuner, &state->remains, findings->items->sentence);
    }
    sp_findings_free(&verdict.findings);
}

/*
 * Timed runs should be as the user's own will be. So only a diagnosis is traced, and the runs that state the
 * gain have no profiler, unless it has to time windows.
 */
static enum sp_outcome run_lap(void *context, struct sp_lap *lap)
{
    static const char *const activities[] = {[SP_DIAGNOSING] = "diagnosing",
                                             [SP_RACING] = "racing",
                                             [SP_PRUNING] = "pruning",
                                             [SP_CONFIRMING] = "confirming"};
    struct tuner *tuner = context;
    store_candidates(tuner);
    enum sp_outcome outcome = tuner->status ? SP_INTERRUPTED : calibrate(tuner, lap);
    if (outcome != SP_RAN)
        return outcome;
    struct sp_attempt attempt = {.trace = lap->advice && sp_may_trace(),
                                 .aside = lap->advice ? "diagnosis" : NULL};
    attempt.is_bare = lap->purpose == SP_CONFIRMING && !tuner->marks_windows;
    outcome = run_once(tuner, lap, &attempt, activities[lap->purpose]);
    /* The first run tells the original's scheduler. If that reads models, the run came too early to judge. */
    bool is_too_early = false;
    if (outcome == SP_RAN && !tuner->own_scheduler) {
        keep_text(tuner, &tuner->own_scheduler, sp_run_scheduler(&attempt.run.profile));
        is_too_early = needs_models(tuner, SP_ORIGINAL) && !tuner->states.items[SP_ORIGINAL].is_calibrated;
    }
    if (outcome == SP_RAN && lap->advice && !is_too_early)
        take_advice(tuner, lap, &attempt);
    sp_attempt_free(&attempt);
    return is_too_early ? run_lap(tuner, lap) : outcome;
}

static bool print_word(FILE *stream, const char *before, const char *text)
{
    char *word = sp_text_shell_word(text);
    bool printed = word && fprintf(stream, "%s%s", before, word) >= 0;
    free(word);
    return printed;
}

static void write_script(struct tuner *tuner)
{
    struct sp_sweep *sweep = &tuner->trials->sweep;
    struct sp_grid_point point;
    char *script = NULL;
    size_t size;
    bool written =
        !sp_grid_point_build(&point, sweep, sweep->tuning.leader, tuner->trials->measuring.program);
    FILE *stream = open_memstream(&script, &size);
    written &= stream != NULL;
    for (size_t i = 0; written && i < point.variable_count; i++)
        written = fprintf(stream, "export %s", point.variables[i].name) >= 0 &&
                  print_word(stream, "=", point.variables[i].value) && fputc('\n', stream) != EOF;
    for (char **word = point.words.items; written && *word; word++)
        written = print_word(stream, word == point.words.items ? "" : " ", *word);
    if (stream && fclose(stream) == 0 && written)
        keep_text(tuner, &sweep->tuning.script, script);
    else
        lack_memory(tuner);
    free(script);
    sp_grid_point_free(&point);
}

static void store_tuning(void *context)
{
    struct tuner *tuner = context;
    struct sp_tuning *tuning = &tuner->trials->sweep.tuning;
    store_candidates(tuner);
    write_script(tuner);
    if (tuner->status)
        return;
    tuning->loss = tuner->states.items[tuning->leader].loss;
    tuning->remains = tuner->states.items[tuning->leader].remains;
    tuning->needs_models = tuning->leader != SP_ORIGINAL && needs_models(tuner, tuning->leader);
    tuner->status = sp_sweep_append_tuning(tuner->trials->folder, tuning, tuner->error);
}

int sp_tune(struct sp_trials *trials, const struct sp_advice *given, const sp_ranges *ranges,
            struct sp_error *error)
{
    struct tuner tuner = {.trials = trials, .begun = sp_clock_ns(), .error = error};
    struct sp_runner runner = {
        .context = &tuner, .clock = read_clock, .run = run_lap, .note_leader = store_tuning};
    store_candidates(&tuner);
    if (!tuner.status)
        tuner.status = sp_models_copy(&tuner.models, trials->folder, NULL, error);
    if (!tuner.status && sp_search(&trials->sweep, given, ranges, &runner))
        lack_memory(&tuner);
    store_tuning(&tuner);
    SP_EACH (state, tuner.states)
        free(state->models);
    sp_array_free(&tuner.states);
    free(tuner.models);
    return tuner.status;
}
