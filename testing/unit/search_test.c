/* The search for settings, on simulated programs: their true times are known, and noise and drift are seeded.
 */
#include "tool/search/search.h"
#include "unit.h"

#include <math.h>
#include <string.h>

enum {
    SEARCHES = 400
};

struct machine {
    double noise;   /* of a run's logarithm */
    double drift;   /* of the speed's logarithm, at random from run to run */
    double trend;   /* the same, steadily */
    double hiccups; /* the share of runs that take half as long again */
};

static const struct machine exact = {0};
static const struct machine usual = {.noise = 0.02, .drift = 0.005, .hiccups = 0.01};

struct world {
    double (*time)(const struct world *world); /* true; NAN if it fails, infinite if it hangs */
    void (*advise)(const struct world *world, struct sp_advice *advice);
    struct machine machine;
    uint64_t seed;
    double budget;         /* or 0 */
    size_t last_run;       /* after which the user interrupts, or 0 */
    struct sp_range range; /* from the value `first`, if it has a name */
    const char *first;
    double best_number;

    struct sp_sweep sweep;
    size_t configuration, runs;
    double clock, slowness;
};

static const char *value_of(const struct world *world, const char *name)
{
    uint32_t setting = sp_names_find(&world->sweep.settings, name);
    return setting == SP_NONE ? "" : sp_sweep_value(&world->sweep, world->configuration, setting);
}

static bool has(const struct world *world, const char *name)
{
    return *value_of(world, name);
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - unit_uniform(seed)));
    return radius * cos(2 * M_PI * unit_uniform(seed));
}

static enum sp_outcome run(void *context, struct sp_lap *lap)
{
    struct world *world = context;
    if (world->runs++ == world->last_run && world->last_run)
        return SP_INTERRUPTED;
    world->configuration = lap->configuration;
    world->slowness += world->machine.trend + world->machine.drift * normal(&world->seed);
    double time = world->time(world) * exp(world->slowness + world->machine.noise * normal(&world->seed));
    time *= unit_uniform(&world->seed) < world->machine.hiccups ? 1.5 : 1;
    if (isnan(time))
        return SP_FAILED;
    double left = fmax(lap->deadline - world->clock, 0);
    world->clock += fmin(time, fmin(lap->limit, left));
    if (time > fmin(lap->limit, left))
        return left < lap->limit ? SP_OUT_OF_TIME : SP_FAILED;
    lap->time = lap->elapsed = time;
    if (lap->advice && world->advise)
        world->advise(world, lap->advice);
    return SP_RAN;
}

static double read_clock(void *context)
{
    return ((const struct world *)context)->clock;
}

static void ignore(void *context)
{
    (void)context;
}

/* Leaves the leader as the world's configuration. Free the sweep. */
static const struct sp_tuning *search(struct world *world)
{
    world->sweep = (struct sp_sweep){.is_search = true, .repeats = 1, .tuning = sp_tuning_unknown()};
    world->sweep.tuning.budget = world->budget ? world->budget : NAN;
    sp_ranges ranges = {.items = &world->range, .count = world->range.name != NULL};
    struct sp_setting start = {world->range.name, world->first};
    REQUIRE(!sp_sweep_add_candidate(&world->sweep, &start, ranges.count, "original", &world->configuration));
    REQUIRE(!sp_search(&world->sweep, &(struct sp_advice){0}, &ranges,
                       &(struct sp_runner){world, read_clock, run, ignore}));
    world->configuration = world->sweep.tuning.leader;
    return &world->sweep.tuning;
}

/* One move for each word, with a variable for each of its letters. */
static void offer(struct sp_advice *advice, enum sp_tier tier, const char *words)
{
    for (const char *letter = words; *letter; letter++) {
        if (letter == words || *letter == ' ')
            sp_advice_begin(advice, tier, "test");
        if (*letter != ' ')
            sp_advice_set(advice, (char[]){*letter, '\0'}, "1");
    }
}

static double sound(const struct world *world)
{
    (void)world;
    return 1;
}

static void many_useless(const struct world *world, struct sp_advice *advice)
{
    (void)world;
    offer(advice, SP_TIER_LOSS, "C D E F G H I J KL MNO");
}

static void a_sound_program_is_left_alone(void)
{
    const struct machine machines[] = {usual,
                                       {.noise = 0.15},
                                       {.noise = 0.02, .drift = 0.05},
                                       {.noise = 0.01, .trend = -0.02},
                                       {.noise = 0.01, .trend = 0.02},
                                       {.noise = 0.03, .hiccups = 0.15}};
    for (size_t kind = 0; kind < SP_LENGTH(machines); kind++) {
        int given = 0;
        for (uint64_t seed = 1; seed <= SEARCHES; seed++) {
            struct world world = {
                .time = sound, .advise = many_useless, .machine = machines[kind], .seed = seed};
            given += search(&world)->is_proved;
            sp_sweep_free(&world.sweep);
        }
        CU_ASSERT(given <= SEARCHES / 20);
    }
}

/* A hides B. X does nothing, and Y does what A does. */
static double two_faults(const struct world *world)
{
    if (!has(world, "A") && !has(world, "Y"))
        return 2;
    return has(world, "B") ? 0.8 : 1;
}

static void diagnose_two_faults(const struct world *world, struct sp_advice *advice)
{
    offer(advice, SP_TIER_FINDING, two_faults(world) > 1 ? "AXY" : "B");
    offer(advice, SP_TIER_LOSS, "C D E");
}

static void a_hidden_fault_is_found_and_idle_settings_go(void)
{
    int found = 0;
    int lean = 0;
    int covered = 0;
    int close = 0;
    for (uint64_t seed = 1; seed <= SEARCHES; seed++) {
        struct world world = {
            .time = two_faults, .advise = diagnose_two_faults, .machine = usual, .seed = seed};
        const struct sp_tuning *tuning = search(&world);
        double gain = 1 - two_faults(&world) / 2;
        char *label = sp_sweep_label(&world.sweep, tuning->leader);
        REQUIRE(label);
        found += tuning->is_proved && two_faults(&world) < 1;
        lean += strcmp(label, "A=1 B=1") == 0 || strcmp(label, "Y=1 B=1") == 0;
        covered += tuning->least_gain <= gain && gain <= tuning->most_gain;
        close += fabs(1 - tuning->after / tuning->before - gain) < 0.1 * gain;
        free(label);
        sp_sweep_free(&world.sweep);
    }
    CU_ASSERT(found >= 0.95 * SEARCHES);
    CU_ASSERT(lean >= 0.95 * SEARCHES);
    CU_ASSERT(covered >= 0.92 * SEARCHES);
    CU_ASSERT(close >= 0.95 * SEARCHES);
}

static double valley(const struct world *world)
{
    return 1 + 0.3 * pow(log2(strtod(value_of(world, "N"), NULL) / world->best_number), 2);
}

static void larger_tasks(const struct world *world, struct sp_advice *advice)
{
    (void)world;
    advice->direction = 1;
}

/* Also where the findings point the wrong way, as they do for a number of blocks. */
static void a_range_ends_near_its_best(void)
{
    int near = 0;
    uint64_t random = 1;
    for (uint64_t seed = 1; seed <= SEARCHES; seed++) {
        struct world world = {.time = valley,
                              .advise = seed % 2 ? larger_tasks : NULL,
                              .machine = usual,
                              .seed = seed,
                              .range = {"N", 64, 2048, true, -1},
                              .first = seed % 3 ? "100" : "2000",
                              .best_number = 64 * exp2(5 * unit_uniform(&random))};
        search(&world);
        near += valley(&world) <= 1.05;
        for (size_t i = 0; i < world.sweep.candidates.count; i++) {
            long number = strtol(sp_sweep_value(&world.sweep, i, 0), NULL, 10);
            CU_ASSERT(number >= 64 && number <= 2048);
        }
        sp_sweep_free(&world.sweep);
    }
    CU_ASSERT(near >= 0.9 * SEARCHES);

    struct world world = {.time = valley,
                          .advise = larger_tasks,
                          .range = {"N", 8, 2048, true, -1},
                          .first = "64",
                          .best_number = 512};
    search(&world);
    CU_ASSERT_STRING_EQUAL(sp_sweep_value(&world.sweep, 1, 0), "128");
    CU_ASSERT_STRING_EQUAL(value_of(&world, "N"), "512");
    CU_ASSERT_FALSE(sp_names_find(&world.sweep.values[0], "32") != SP_NONE);
    sp_sweep_free(&world.sweep);
}

static void a_ladder_has_round_rungs(void)
{
    const struct sp_range wide = {.low = 50, .high = 2000};
    const int64_t rungs[] = {50, 56, 64, 80, 96, 112, 128, 160};
    for (size_t i = 0; i < SP_LENGTH(rungs); i++) {
        CU_ASSERT_EQUAL(sp_range_step(&wide, 50, (int)i), rungs[i]);
        CU_ASSERT_EQUAL(sp_range_step(&wide, 160, -(int)i), rungs[SP_LENGTH(rungs) - 1 - i]);
    }
    CU_ASSERT_EQUAL(sp_range_step(&wide, 1900, 4), 2000);
    CU_ASSERT_EQUAL(sp_range_middle(&(struct sp_range){.low = 100, .high = 110}), 105);
    CU_ASSERT_EQUAL(sp_range_middle(&(struct sp_range){.low = 0, .high = 1}), 0);
}

/* C hangs, D fails, E is slow, and F is the fastest until it fails in its fourth run or so. */
static double hazards(const struct world *world)
{
    if (has(world, "C"))
        return INFINITY;
    if (has(world, "D") || (has(world, "F") && world->runs > 14))
        return NAN;
    if (has(world, "E"))
        return 2;
    return has(world, "F") ? 0.1 : 1;
}

static void offer_hazards(const struct world *world, struct sp_advice *advice)
{
    (void)world;
    offer(advice, SP_TIER_FINDING, "C D E F");
}

static void what_fails_or_hangs_has_lost(void)
{
    struct world world = {.time = hazards, .advise = offer_hazards};
    const struct sp_tuning *tuning = search(&world);
    CU_ASSERT(tuning->leader == SP_ORIGINAL && !tuning->is_proved && tuning->ending == SP_ENDING_FINISHED);
    /* The hang costs 5 s, once, and the slow one 2 s. */
    CU_ASSERT(world.clock < 20);
    sp_sweep_free(&world.sweep);
}

static void the_budget_holds_and_leaves_time_to_confirm(void)
{
    for (int budget = 1; budget < 120; budget++) {
        struct world world = {
            .time = two_faults, .advise = diagnose_two_faults, .machine = exact, .budget = budget};
        const struct sp_tuning *tuning = search(&world);
        CU_ASSERT(world.clock <= budget);
        CU_ASSERT(tuning->is_proved || (tuning->leader == SP_ORIGINAL && budget < 30));
        CU_ASSERT(tuning->ending == SP_ENDING_BUDGET || two_faults(&world) < 1);
        sp_sweep_free(&world.sweep);
    }
}

static void an_interruption_proves_nothing_early(void)
{
    for (size_t last_run = 1; last_run < 30; last_run++) {
        struct world world = {.time = two_faults, .advise = diagnose_two_faults, .last_run = last_run};
        const struct sp_tuning *tuning = search(&world);
        CU_ASSERT(world.runs == last_run + 1 && tuning->ending == SP_ENDING_INTERRUPTED &&
                  !tuning->is_proved);
        CU_ASSERT(last_run < 5 || two_faults(&world) <= 1);
        sp_sweep_free(&world.sweep);
    }
}

UNIT_MAIN(UNIT(a_sound_program_is_left_alone), UNIT(a_hidden_fault_is_found_and_idle_settings_go),
          UNIT(a_range_ends_near_its_best), UNIT(a_ladder_has_round_rungs),
          UNIT(what_fails_or_hangs_has_lost), UNIT(the_budget_holds_and_leaves_time_to_confirm),
          UNIT(an_interruption_proves_nothing_early))
