#include "tool/search/search.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ENTRANTS = 8
};

/* One fault hides the next, so a move that lost is tried again once the leader is this much faster. */
#define NEW_CHANCE 1.25

/* A setting without which runs took this many times as long needs no race to stay. */
#define PLAINLY_NEEDED 1.25

struct spent_move {
    uint64_t key;
    double gained; /* the search's, when the move lost; infinite if its run failed */
};

struct search {
    struct sp_track track;
    const struct sp_advice *given;
    const sp_ranges *ranges;
    struct sp_advice advice;
    size_t diagnosed;                    /* the configuration that the advice is about */
    int headings[SP_MAX_GIVEN_SETTINGS]; /* in which each range's last long step gained */
    SP_ARRAY(struct spent_move) spent;
    double gained; /* the logarithm of the original's time over the leader's, by the races */
    bool lacks_memory;
};

/* The moves that meet in one race. */
struct field {
    struct sp_entrant entrants[MOST_ENTRANTS];
    uint64_t keys[MOST_ENTRANTS];
    size_t count, room;
};

static size_t leader_of(const struct search *search)
{
    return search->track.sweep->tuning.leader;
}

static struct sp_form *form_of(const struct search *search, size_t configuration)
{
    return &search->track.forms.items[configuration];
}

static bool goes_on(const struct search *search)
{
    return !search->lacks_memory && !search->track.is_interrupted &&
           !form_of(search, SP_ORIGINAL)->has_failed;
}

static void set_leader(struct search *search, size_t configuration)
{
    search->track.sweep->tuning.leader = configuration;
    search->track.runner.note_leader(search->track.runner.context);
}

static void take_over(struct search *search, size_t configuration)
{
    form_of(search, leader_of(search))->is_beaten = true;
    form_of(search, configuration)->parent = leader_of(search);
    set_leader(search, configuration);
}

/* A leader that fails has lost, however fast it was. Gives whether it has. */
static bool replace_failed_leader(struct search *search)
{
    size_t leader = leader_of(search);
    if (leader == SP_ORIGINAL || !form_of(search, leader)->has_failed)
        return false;
    size_t parent = form_of(search, leader)->parent;
    set_leader(search, form_of(search, parent)->has_failed ? SP_ORIGINAL : parent);
    return true;
}

static bool differs(const struct search *search, size_t setting)
{
    const struct sp_candidate *candidates = search->track.sweep->candidates.items;
    return candidates[leader_of(search)].values[setting] != candidates[SP_ORIGINAL].values[setting];
}

static size_t count_changes(const struct search *search)
{
    size_t count = 0;
    for (size_t setting = 0; setting < search->track.sweep->settings.texts.count; setting++)
        count += differs(search, setting);
    return count;
}

/* The leader with the move made. SP_NONE if the sweep has no room for it. */
static size_t apply(struct search *search, const struct sp_move *move)
{
    struct sp_sweep *sweep = search->track.sweep;
    struct sp_setting settings[SP_MAX_SWEPT_SETTINGS + SP_MAX_TRIED];
    size_t count = 0;
    for (; count < sweep->settings.texts.count; count++)
        settings[count] = (struct sp_setting){sweep->settings.texts.items[count],
                                              sp_sweep_value(sweep, leader_of(search), count)};
    memcpy(settings + count, move->settings, move->count * sizeof *settings);
    size_t configuration;
    int status = sp_sweep_add_candidate(sweep, settings, count + move->count, move->reason, &configuration);
    status = status ? status : sp_array_extend(&search->track.forms, sweep->candidates.count);
    search->lacks_memory |= status == -ENOMEM;
    return status ? SP_NONE : configuration;
}

static uint64_t key_of(const struct sp_move *move)
{
    uint64_t key = 0;
    for (size_t i = 0; i < move->count; i++)
        key += sp_names_hash(move->settings[i].name) * (sp_names_hash(move->settings[i].value) << 1 | 1);
    return key;
}

static void enter(struct search *search, struct field *field, const struct sp_move *move)
{
    uint64_t key = key_of(move);
    SP_EACH (spent, search->spent)
        if (spent->key == key && search->gained - spent->gained < log(NEW_CHANCE))
            return;
    if (!move->count || field->count == field->room) {
        search->track.lacked_time |= move->count && !field->room;
        return;
    }
    size_t configuration = apply(search, move);
    if (configuration == SP_NONE || configuration == leader_of(search) ||
        form_of(search, configuration)->is_beaten || form_of(search, configuration)->has_failed)
        return;
    for (size_t i = 0; i < field->count; i++)
        if (field->entrants[i].configuration == configuration)
            return;
    field->keys[field->count] = key;
    field->entrants[field->count++] = (struct sp_entrant){.configuration = configuration};
}

static bool is_users(const struct search *search, const char *name)
{
    SP_EACH (range, *search->ranges)
        if (strcmp(range->name, name) == 0)
            return true;
    SP_EACH (move, search->given->moves)
        if (strcmp(move->settings->name, name) == 0)
            return true;
    return false;
}

static void enter_advice(struct search *search, struct field *field, const struct sp_move *advised)
{
    struct sp_move move = {.reason = advised->reason};
    for (size_t i = 0; i < advised->count; i++)
        if (!is_users(search, advised->settings[i].name))
            move.settings[move.count++] = advised->settings[i];
    enter(search, field, &move);
}

/* Negative if the configuration leaves the number to the program. */
static int64_t number_of(const struct search *search, size_t configuration, const struct sp_range *range)
{
    const struct sp_sweep *sweep = search->track.sweep;
    uint32_t setting = sp_names_find(&sweep->settings, range->name);
    const char *value = setting == SP_NONE ? "" : sp_sweep_value(sweep, configuration, setting);
    return *value ? (int64_t)strtod(value, NULL) : range->start;
}

static void enter_steps(struct search *search, struct field *field, enum sp_tier tier, size_t place)
{
    const struct sp_range *range = &search->ranges->items[place];
    int heading = search->headings[place] ? search->headings[place] : search->advice.direction;
    const int far = SP_RUNGS_A_DOUBLING;
    /* The findings speak of the tasks' size. If the number counts blocks, the opposite step shows it. */
    const int steps[SP_TIERS][3] = {[SP_TIER_DIRECTED] = {heading * far, 2 * heading * far},
                                    [SP_TIER_GIVEN] = {far, -far},
                                    [SP_TIER_NEAR] = {far / 2, -far / 2},
                                    [SP_TIER_NEAREST] = {1, -1}};
    int64_t own = number_of(search, leader_of(search), range);
    if (own < 0 && tier != SP_TIER_GIVEN)
        return;
    for (size_t i = 0; i < SP_LENGTH(steps[tier]); i++) {
        if (own >= 0 && !steps[tier][i])
            continue;
        int64_t number = sp_range_step(range, own < 0 ? sp_range_middle(range) : own, steps[tier][i]);
        struct sp_shown text = sp_range_text(number);
        if (number != own)
            enter(search, field,
                  &(struct sp_move){.reason = "range", .settings = {{range->name, text.text}}, .count = 1});
    }
}

/* Fills the field from the first tier that has an untried move, and gives that tier. */
static enum sp_tier choose_field(struct search *search, struct field *field)
{
    double runs = sp_track_time_left(&search->track) / sp_track_cost(&search->track, leader_of(search));
    *field = (struct field){.room = (size_t)fmin(fmax(runs / SP_FEWEST_ROUNDS - 1, 0), MOST_ENTRANTS)};
    enum sp_tier tier = 0;
    for (; tier < SP_TIERS; tier++) {
        SP_EACH (move, search->given->moves)
            if (move->tier == tier)
                enter(search, field, move);
        SP_EACH (move, search->advice.moves)
            if (move->tier == tier)
                enter_advice(search, field, move);
        for (size_t place = 0; place < search->ranges->count; place++)
            enter_steps(search, field, tier, place);
        if (field->count)
            break;
    }
    return tier;
}

static void spend_losers(struct search *search, const struct field *field)
{
    for (size_t i = 0; i < field->count; i++) {
        struct sp_form *form = form_of(search, field->entrants[i].configuration);
        struct spent_move *spent = field->entrants[i].is_dropped ? sp_array_push(&search->spent) : NULL;
        search->lacks_memory |= field->entrants[i].is_dropped && !spent;
        if (spent) {
            *spent = (struct spent_move){field->keys[i], form->has_failed ? INFINITY : search->gained};
            form->is_beaten = true;
        }
    }
}

static void note_headings(struct search *search, size_t winner)
{
    for (size_t place = 0; place < search->ranges->count; place++) {
        int64_t from = number_of(search, leader_of(search), &search->ranges->items[place]);
        int64_t to = number_of(search, winner, &search->ranges->items[place]);
        if (from >= 0 && to != from)
            search->headings[place] = SP_COMPARE(to, from);
    }
}

static bool diagnose(struct search *search)
{
    if (search->diagnosed == leader_of(search))
        return true;
    sp_advice_free(&search->advice);
    struct sp_lap lap = {
        .configuration = leader_of(search), .purpose = SP_DIAGNOSING, .advice = &search->advice};
    search->diagnosed = sp_track_run(&search->track, &lap) ? lap.configuration : SP_NONE;
    search->lacks_memory |= search->advice.failed;
    return search->diagnosed != SP_NONE && !search->lacks_memory;
}

/* With a pair to spare, since runs vary. */
static double time_to_confirm(const struct search *search)
{
    return (SP_FEWEST_PAIRS + 1) *
           (sp_track_cost(&search->track, SP_ORIGINAL) + sp_track_cost(&search->track, leader_of(search)));
}

/* Gives whether there may be more to try. */
static bool improve(struct search *search)
{
    size_t changes = count_changes(search);
    double pruning_runs = changes > 1 ? 2.0 * SP_FEWEST_ROUNDS * (double)changes : 0;
    search->track.reserve = time_to_confirm(search);
    if (!diagnose(search))
        return replace_failed_leader(search);
    search->track.reserve += pruning_runs * sp_track_cost(&search->track, leader_of(search));
    struct field field;
    enum sp_tier tier = choose_field(search, &field);
    if (!field.count || search->lacks_memory)
        return false;
    size_t winner;
    enum sp_race_end end =
        sp_race(&search->track, SP_RACING, leader_of(search), field.entrants, field.count, &winner);
    spend_losers(search, &field);
    if (end == SP_RACE_WON) {
        if (tier < SP_TIER_NEAR)
            note_headings(search, field.entrants[winner].configuration);
        search->gained -= field.entrants[winner].behind.mean;
        take_over(search, field.entrants[winner].configuration);
    }
    return end != SP_RACE_VOID || replace_failed_leader(search);
}

static bool is_plainly_slower(const struct search *search, size_t configuration)
{
    const struct sp_form *form = form_of(search, configuration);
    const struct sp_moments *leader = &form_of(search, leader_of(search))->log_time;
    return form->has_failed || (form->log_time.count >= SP_FEWEST_ROUNDS &&
                                form->log_time.min - leader->mean > log(PLAINLY_NEEDED));
}

/* One at a time, since of two settings that do the same, one has to stay. The last is left to confirming. */
static void prune(struct search *search)
{
    const struct sp_sweep *sweep = search->track.sweep;
    for (size_t setting = sweep->settings.texts.count; setting-- && goes_on(search);) {
        if (!differs(search, setting) || count_changes(search) < 2)
            continue;
        search->track.reserve = time_to_confirm(search);
        struct sp_move undoing = {
            .reason = "one setting less",
            .settings = {{sweep->settings.texts.items[setting], sp_sweep_value(sweep, SP_ORIGINAL, setting)}},
            .count = 1};
        size_t without = apply(search, &undoing);
        struct sp_entrant with = {.configuration = leader_of(search)};
        size_t winner;
        if (without != SP_NONE && !is_plainly_slower(search, without) &&
            sp_race(&search->track, SP_PRUNING, without, &with, 1, &winner) == SP_RACE_HELD)
            take_over(search, without);
    }
}

static void conclude(struct search *search)
{
    struct sp_tuning *tuning = &search->track.sweep->tuning;
    search->track.reserve = 0;
    while (goes_on(search) && tuning->leader != SP_ORIGINAL) {
        sp_confirm(&search->track);
        if (!replace_failed_leader(search))
            break;
    }
    if (!tuning->is_proved && tuning->pairs >= SP_FEWEST_PAIRS && goes_on(search))
        tuning->leader = SP_ORIGINAL;
    if (tuning->is_proved && goes_on(search) &&
        sp_track_time_left(&search->track) > sp_track_cost(&search->track, tuning->leader))
        diagnose(search);
    if (!tuning->is_proved) {
        const struct sp_form *original = form_of(search, SP_ORIGINAL);
        double usual = original->log_time.count ? exp(original->log_time.mean) : original->diagnosed_time;
        tuning->before = tuning->after = usual > 0 ? usual : NAN;
        tuning->least_gain = tuning->most_gain = tuning->whole_before = tuning->whole_after = NAN;
    }
    if (form_of(search, SP_ORIGINAL)->has_failed)
        tuning->ending = SP_ENDING_FAILED;
    else if (goes_on(search))
        tuning->ending = search->track.lacked_time ? SP_ENDING_BUDGET : SP_ENDING_FINISHED;
}

int sp_search(struct sp_sweep *sweep, const struct sp_advice *given, const sp_ranges *ranges,
              const struct sp_runner *runner)
{
    struct search search = {
        .track = {.runner = *runner, .sweep = sweep}, .given = given, .ranges = ranges, .diagnosed = SP_NONE};
    if (sp_array_extend(&search.track.forms, sweep->candidates.count))
        return -ENOMEM;
    bool may_improve = diagnose(&search);
    if (isnan(sweep->tuning.budget))
        sweep->tuning.budget =
            fmax(SP_USUAL_BUDGET, SP_USUAL_BUDGET_RUNS * sp_track_cost(&search.track, SP_ORIGINAL));
    while (may_improve && goes_on(&search))
        may_improve = improve(&search);
    prune(&search);
    conclude(&search);
    sweep->tuning.took = runner->clock(runner->context);
    sp_advice_free(&search.advice);
    sp_array_free(&search.spent);
    sp_array_free(&search.track.forms);
    return search.lacks_memory ? -ENOMEM : 0;
}
