#include "tool/search/race.h"

#include "tool/analysis/compare/statistics.h"

#include <math.h>

enum {
    MOST_ROUNDS = 6,
    USUAL_PAIRS = 4,
    MOST_PAIRS = 16
};

/* A run has run away after so many times the leader's time, and so many seconds for a late start. */
#define RUNAWAY 3.0
#define LATE_START 2.0

/* The noise of a ratio of two runs, until a race has its own. It counts as one sample. */
#define USUAL_NOISE 0.05

/* One run tells only so large a ratio from a hiccup. */
#define CLEAR_RATIO 1.3

/* In standard errors. A wrong win costs a few runs later, and a wrong drop costs the gain. */
#define EARLY_WIN 3.0
#define LAST_WIN 1.5
#define BENEFIT_OF_DOUBT 1.0

/* Confirming goes on until the gain is known to within this share of itself. */
#define PRECISION 0.1

double sp_track_cost(const struct sp_track *track, size_t configuration)
{
    const struct sp_form *form = &track->forms.items[configuration];
    if (!form->elapsed.count && form->diagnosed_elapsed == 0)
        form = &track->forms.items[track->sweep->tuning.leader];
    return form->elapsed.count ? form->elapsed.mean : form->diagnosed_elapsed;
}

static double deadline_of(const struct sp_track *track)
{
    double budget = track->sweep->tuning.budget;
    return isnan(budget) ? INFINITY : budget - track->reserve;
}

double sp_track_time_left(const struct sp_track *track)
{
    return deadline_of(track) - track->runner.clock(track->runner.context);
}

bool sp_track_run(struct sp_track *track, struct sp_lap *lap)
{
    if (track->is_interrupted)
        return false;
    lap->limit = lap->configuration == SP_ORIGINAL
                     ? INFINITY
                     : RUNAWAY * sp_track_cost(track, track->sweep->tuning.leader) + LATE_START;
    lap->deadline = deadline_of(track);
    enum sp_outcome outcome = track->runner.run(track->runner.context, lap);
    struct sp_form *form = &track->forms.items[lap->configuration];
    form->has_failed |= outcome == SP_FAILED;
    track->lacked_time |= outcome == SP_OUT_OF_TIME;
    track->is_interrupted |= outcome == SP_INTERRUPTED;
    if (outcome != SP_RAN)
        return false;
    const double shortest = 1e-9;
    lap->time = fmax(lap->time, shortest);
    if (lap->purpose == SP_DIAGNOSING) {
        form->diagnosed_time = lap->time;
        form->diagnosed_elapsed = lap->elapsed;
    } else {
        sp_moments_add(&form->log_time, log(lap->time));
        sp_moments_add(&form->elapsed, lap->elapsed);
    }
    return true;
}

static bool affords(struct sp_track *track, double cost)
{
    bool fits = cost <= sp_track_time_left(track);
    track->lacked_time |= !fits;
    return fits;
}

struct race {
    struct sp_track *track;
    enum sp_purpose purpose;
    size_t holder;
    struct sp_entrant *entrants;
    size_t count;
};

/* Every other round runs backwards, so that neither a steady drift nor the run before favours anyone. */
static bool run_round(const struct race *race, size_t round)
{
    double cost = sp_track_cost(race->track, race->holder);
    for (size_t i = 0; i < race->count; i++)
        cost +=
            race->entrants[i].is_dropped ? 0 : sp_track_cost(race->track, race->entrants[i].configuration);
    if (!affords(race->track, cost))
        return false;
    double holder = 0;
    for (size_t turn = 0; turn <= race->count; turn++) {
        size_t place = round % 2 ? race->count - turn : turn;
        struct sp_entrant *entrant = place ? &race->entrants[place - 1] : NULL;
        if (entrant && entrant->is_dropped)
            continue;
        struct sp_lap lap = {.configuration = entrant ? entrant->configuration : race->holder,
                             .purpose = race->purpose};
        if (sp_track_run(race->track, &lap))
            *(entrant ? &entrant->latest : &holder) = log(lap.time);
        else if (entrant && race->track->forms.items[entrant->configuration].has_failed)
            entrant->is_dropped = true;
        else
            return false;
    }
    for (size_t i = 0; i < race->count; i++)
        if (!race->entrants[i].is_dropped)
            sp_moments_add(&race->entrants[i].behind, race->entrants[i].latest - holder);
    return true;
}

static double standard_error(const struct race *race, size_t rounds)
{
    struct sp_pool pool = {.squares = USUAL_NOISE * USUAL_NOISE, .degrees = 1};
    for (size_t i = 0; i < race->count; i++)
        if (!race->entrants[i].is_dropped)
            sp_pool_add(&pool, &race->entrants[i].behind);
    return sqrt(pool.squares / pool.degrees / (double)rounds);
}

/* Drops those that are unlikely to gain enough, and gives the best of the rest, or NULL. */
static struct sp_entrant *drop_losers(const struct race *race, size_t rounds, double error)
{
    double bar =
        rounds < SP_FEWEST_ROUNDS ? log(CLEAR_RATIO) : log1p(-SP_LEAST_GAIN) + BENEFIT_OF_DOUBT * error;
    struct sp_entrant *best = NULL;
    for (struct sp_entrant *entrant = race->entrants; entrant < race->entrants + race->count; entrant++) {
        entrant->is_dropped |= entrant->behind.mean > bar;
        if (!entrant->is_dropped && (!best || entrant->behind.mean < best->behind.mean))
            best = entrant;
    }
    return best;
}

static bool leads(const struct sp_entrant *entrant, double margin)
{
    return entrant && entrant->behind.mean < fmin(log1p(-SP_LEAST_GAIN), -margin);
}

enum sp_race_end sp_race(struct sp_track *track, enum sp_purpose purpose, size_t holder,
                         struct sp_entrant *entrants, size_t count, size_t *winner)
{
    const struct race race = {track, purpose, holder, entrants, count};
    struct sp_entrant *best = NULL;
    double error = INFINITY;
    size_t rounds = 0;
    while (rounds < MOST_ROUNDS && run_round(&race, rounds)) {
        error = standard_error(&race, ++rounds);
        best = drop_losers(&race, rounds, error);
        if (!best)
            return SP_RACE_HELD;
        if (rounds >= SP_FEWEST_ROUNDS && leads(best, EARLY_WIN * error))
            break;
    }
    if (track->forms.items[holder].has_failed)
        return SP_RACE_VOID;
    if (leads(best, LAST_WIN * error) && !best->is_dropped) {
        *winner = (size_t)(best - entrants);
        for (size_t i = 0; i < count; i++)
            track->forms.items[entrants[i].configuration].is_beaten |=
                entrants[i].behind.mean - best->behind.mean > LAST_WIN * error;
        return SP_RACE_WON;
    }
    if (rounds < MOST_ROUNDS)
        return SP_RACE_VOID;
    for (size_t i = 0; i < count; i++)
        entrants[i].is_dropped = true;
    return SP_RACE_HELD;
}

/*
 * Looking after each pair adds no false alarm to those of one test: the runs stop early only to give up, or
 * at a lead of ten times the margin.
 */
static bool is_settled(const struct sp_moments *behind)
{
    if (behind->count < USUAL_PAIRS)
        return false;
    double margin = sp_mean_margin(behind);
    return behind->mean > 0 || behind->mean - margin > log1p(-SP_LEAST_GAIN) ||
           exp(behind->mean) * expm1(margin) < PRECISION * -expm1(behind->mean);
}

void sp_confirm(struct sp_track *track)
{
    struct sp_tuning *tuning = &track->sweep->tuning;
    struct sp_moments behind = {0};
    struct sp_moments before = {0};
    struct sp_moments elapsed[2] = {{0}};
    bool is_whole = true;
    while (behind.count < MOST_PAIRS && !is_settled(&behind)) {
        double cost = sp_track_cost(track, SP_ORIGINAL) + sp_track_cost(track, tuning->leader);
        struct sp_lap laps[2] = {{.configuration = SP_ORIGINAL, .purpose = SP_CONFIRMING},
                                 {.configuration = tuning->leader, .purpose = SP_CONFIRMING}};
        size_t first = behind.count % 2;
        if (!affords(track, cost) || !sp_track_run(track, &laps[first]) ||
            !sp_track_run(track, &laps[1 - first]))
            break;
        sp_moments_add(&behind, log(laps[1].time / laps[0].time));
        sp_moments_add(&before, log(laps[0].time));
        for (size_t side = 0; side < 2; side++)
            sp_moments_add(&elapsed[side], laps[side].elapsed);
        is_whole &= laps[0].time == laps[0].elapsed;
    }
    tuning->pairs = behind.count;
    if (behind.count < SP_FEWEST_PAIRS || track->forms.items[tuning->leader].has_failed)
        return;
    double margin = sp_mean_margin(&behind);
    tuning->before = exp(before.mean);
    tuning->after = exp(before.mean + behind.mean);
    tuning->least_gain = -expm1(behind.mean + margin);
    tuning->most_gain = -expm1(behind.mean - margin);
    tuning->whole_before = is_whole ? NAN : elapsed[0].mean;
    tuning->whole_after = is_whole ? NAN : elapsed[1].mean;
    tuning->is_proved = tuning->least_gain > SP_LEAST_CHANGE && -expm1(behind.mean) > SP_LEAST_GAIN;
}
