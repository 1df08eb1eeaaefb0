/* Random task graphs, against the definitions worked out one nanosecond at a time. */
#include "synthetic.h"
#include "tool/analysis/replay/prediction.h"
#include "unit.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDS = 400,
    MOST_TASKS = 50
};

#define SAME(seconds, ns) CU_ASSERT_DOUBLE_EQUAL((seconds)*1e9, (double)(ns), 1e-3)

/* Often 0, so that instants coincide. */
static uint32_t some(uint64_t *seed, uint64_t bound)
{
    return unit_random(seed, 3) ? (uint32_t)unit_random(seed, bound) : 0;
}

static uint32_t earlier_task(const struct synthetic *run, uint64_t *seed, int rank)
{
    uint32_t task = (uint32_t)unit_random(seed, run->trace.tasks.count + 1);
    return task < run->trace.tasks.count && run->trace.tasks.items[task].thread == (uint32_t)rank ? task
                                                                                                  : SP_NONE;
}

static void add_random_step(struct synthetic *run, uint64_t *seed)
{
    int ranks = run->profile.world_size, rank = (int)unit_random(seed, ranks);
    uint32_t first = earlier_task(run, seed, rank), second = earlier_task(run, seed, rank);
    run->clock[rank] += some(seed, 12);
    switch (unit_random(seed, 14)) {
    case 0:
        synthetic_wait(run, rank, unit_random(seed, 2) ? first : SP_NONE);
        break;
    case 1:
        ADD_TASK(run, .kind = SP_TASK_CONTROL, .rank = rank, NEEDS(first, second));
        break;
    case 2:
        run->iteration = sp_profile_iteration(&run->profile, SP_NONE, unit_random(seed, 4));
        run->region =
            sp_profile_timer(&run->profile, SP_REGION, unit_random(seed, 2) ? run->region : SP_NONE, "step");
        break;
    case 3:
    case 4:
        if (ranks > 1) {
            uint32_t send =
                ADD_TASK(run, .kind = SP_TASK_SEND, .rank = rank, .time = some(seed, 9), NEEDS(first));
            ADD_TASK(run, .kind = SP_TASK_RECEIVE, .rank = (rank + 1) % ranks, .time = some(seed, 30),
                     NEEDS(send));
        }
        break;
    default: {
        uint32_t fetch = some(seed, 4);
        ADD_TASK(run, .kernel = unit_random(seed, 2) ? "left" : "right", .rank = rank,
                 .pinned = !unit_random(seed, 4), .time = some(seed, 40), .release = some(seed, 3),
                 .neglect = some(seed, 6), .before = fetch + some(seed, 3), .fetch = fetch,
                 .after = some(seed, 4), NEEDS(first, second));
    }
    }
}

static const struct sp_analysis *random_run(struct synthetic *run, uint64_t seed)
{
    synthetic_begin(run, 1 + (int)some(&seed, 3), 1 + (int)unit_random(&seed, 4));
    ADD_TASK(run, .time = 1 + some(&seed, 20));
    for (uint64_t steps = unit_random(&seed, MOST_TASKS); steps--;)
        add_random_step(run, &seed);
    return synthetic_analyse(run);
}

static bool is_message(const struct sp_task *task)
{
    return task->kind == SP_TASK_SEND || task->kind == SP_TASK_RECEIVE;
}

/* Whether, at that instant, a predecessor is unfinished for the rank's own reasons, and for another rank's.
 */
static void find_obstacles(const struct sp_trace *trace, size_t index, int64_t now, bool *local, bool *remote)
{
    const struct sp_task *task = &trace->tasks.items[index];
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    *local |= now < task->submit;
    for (size_t i = 0; i < count; i++) {
        const struct sp_task *before = &trace->tasks.items[predecessors[i]];
        if (before->end <= now)
            continue;
        *local |= before->kind == SP_TASK_EXECUTED && before->thread == task->thread;
        *remote |= is_message(before);
        if (before->kind != SP_TASK_EXECUTED && before->thread == task->thread)
            find_obstacles(trace, predecessors[i], now, local, remote);
    }
}

/* From when it lacks nothing else, a task waits on the other rank until it is ready. */
static bool has_lacked_only_messages(const struct sp_trace *trace, size_t index, int64_t now)
{
    for (; now >= 0; now--) {
        bool local = false, remote = false;
        find_obstacles(trace, index, now, &local, &remote);
        if (local || remote)
            return !local;
    }
    return false;
}

static enum sp_cause idle_cause(const struct sp_trace *trace, uint32_t rank, int64_t now)
{
    bool ready = false, lacks_message = false, waiting = false, message = false;
    SP_EACH (task, trace->tasks) {
        if (task->thread != rank || now < task->submit || now >= task->end)
            continue;
        bool local = false, remote = false, executed = task->kind == SP_TASK_EXECUTED;
        size_t index = (size_t)(task - trace->tasks.items);
        find_obstacles(trace, index, now, &local, &remote);
        ready |= executed && task->ready <= now && now < task->start - task->before;
        waiting |= executed && now < task->ready;
        lacks_message |= executed && now < task->ready && has_lacked_only_messages(trace, index, now);
        message |= is_message(task) && !local;
    }
    return ready           ? SP_SCHEDULING
           : lacks_message ? SP_COMMUNICATION
           : waiting       ? SP_DEPENDENCIES
           : message       ? SP_COMMUNICATION
                           : SP_SUBMISSION;
}

/* Gives the cause, and the task whose iteration and region it is charged to, if any. */
static enum sp_cause cause_at(const struct synthetic *run, uint32_t worker, int64_t now,
                              const struct sp_task **owner)
{
    uint32_t rank = worker / (uint32_t)run->workers;
    SP_EACH (task, run->trace.tasks) {
        if (task->worker != worker || now < task->start - task->before || now >= task->end + task->after)
            continue;
        *owner = task;
        if (now >= task->start)
            return now < task->end ? SP_EXECUTING : SP_RUNTIME;
        return now >= task->start - task->fetch ? SP_TRANSFERS : SP_RUNTIME;
    }
    *owner = NULL;
    SP_EACH (task, run->trace.tasks)
        if (!*owner && task->kind == SP_TASK_EXECUTED && task->thread == rank && task->end > now)
            *owner = task;
    return idle_cause(&run->trace, rank, now);
}

/* The program has a kernel left to submit. These runs have no stay in a region, so it is in none. */
static bool holds_back(const struct synthetic *run, uint32_t worker, int64_t now)
{
    SP_EACH (task, run->trace.tasks)
        if (task->kind == SP_TASK_EXECUTED && task->thread == worker / (uint32_t)run->workers &&
            task->submit > now)
            return true;
    return false;
}

static void check_split(const struct sp_split *found, const int64_t wanted[SP_CAUSES])
{
    for (int cause = 0; cause < SP_CAUSES; cause++)
        SAME(found->time[cause], wanted[cause]);
}

static void every_instant_has_the_cause_that_the_definitions_give(void)
{
    int64_t seen[SP_CAUSES] = {0};
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct synthetic run;
        const struct sp_analysis *analysis = random_run(&run, seed);
        int64_t end = 0, iterations[MOST_TASKS][SP_CAUSES] = {0}, regions[MOST_TASKS][SP_CAUSES] = {0};
        for (int rank = 0; rank < SYNTHETIC_RANKS; rank++)
            end = sp_later(end, run.last_end[rank]);
        SAME(analysis->makespan, end);
        SAME(sp_split_total(&analysis->split), end * (int64_t)run.profile.workers.count);

        for (uint32_t worker = 0; worker < run.profile.workers.count; worker++) {
            int64_t own[SP_CAUSES] = {0};
            for (int64_t now = 0; now < end; now++) {
                const struct sp_task *owner;
                enum sp_cause cause = cause_at(&run, worker, now, &owner);
                own[cause]++;
                seen[cause]++;
                if (owner && owner->iteration != SP_NONE)
                    iterations[owner->iteration][cause]++;
                if (cause == SP_SUBMISSION && holds_back(&run, worker, now))
                    continue;
                for (uint32_t at = owner ? owner->region : SP_NONE; at != SP_NONE;
                     at = run.profile.timers[SP_REGION].items[at].parent)
                    regions[at][cause]++;
            }
            check_split(&analysis->workers.items[worker].split, own);
        }
        for (size_t i = 0; i < analysis->iterations.count; i++)
            check_split(&analysis->iterations.items[i], iterations[i]);
        for (size_t i = 0; i < analysis->regions.count; i++)
            check_split(&analysis->regions.items[i], regions[i]);
        SP_EACH (rank, analysis->ranks)
            SAME(rank->starved + rank->blocked + rank->draining + rank->finished,
                 rank->split.time[SP_SUBMISSION] * 1e9);
        synthetic_free(&run);
    }
    for (int cause = 0; cause < SP_CAUSES; cause++)
        CU_ASSERT(seen[cause] > 1000);
}

/* Tries every path that ends with the task. */
static int64_t heaviest_path(const struct sp_trace *trace, size_t index, bool count_tasks)
{
    const struct sp_task *task = &trace->tasks.items[index];
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    int64_t heaviest = 0;
    for (size_t i = 0; i < count; i++)
        heaviest = sp_later(heaviest, heaviest_path(trace, predecessors[i], count_tasks));
    return heaviest + (task->kind != SP_TASK_EXECUTED ? 0 : count_tasks ? 1 : task->end - task->start);
}

static void the_critical_path_is_the_heaviest_of_all_paths(void)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct synthetic run;
        const struct sp_analysis *analysis = random_run(&run, seed);
        int64_t path = 0, chain = 0, listed = 0, last_end = 0;
        for (size_t i = 0; i < run.trace.tasks.count; i++) {
            path = sp_later(path, heaviest_path(&run.trace, i, false));
            chain = sp_later(chain, heaviest_path(&run.trace, i, true));
        }
        SAME(analysis->critical_path, path);
        CU_ASSERT_EQUAL(analysis->longest_chain, (size_t)chain);
        SP_EACH (index, analysis->critical_tasks) {
            const struct sp_task *task = &run.trace.tasks.items[*index];
            CU_ASSERT(task->start >= last_end);
            listed += task->end - task->start;
            last_end = task->end;
        }
        CU_ASSERT_EQUAL(listed, path);
        synthetic_free(&run);
    }
}

static void no_makespan_is_below_a_bound(void)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct synthetic run;
        const struct sp_analysis *analysis = random_run(&run, seed);
        double bound = fmax(analysis->critical_path, analysis->area_bound) - 1e-15;
        CU_ASSERT(bound <= analysis->makespan);

        struct sp_plan plan;
        struct sp_prediction same, other;
        uint64_t random = seed;
        double speedups[3] = {0.5 + 3 * unit_uniform(&random), 1, 0.5 + 3 * unit_uniform(&random)};
        REQUIRE(sp_plan_build(&plan, &analysis->schedule, &run.profile, &run.trace) == 0);
        REQUIRE(sp_predict(&same, &plan, &(struct sp_scenario){0}) == 0);
        REQUIRE(sp_predict(&other, &plan,
                           &(struct sp_scenario){.workers = 1 + unit_random(&random, 9),
                                                 .speedups = speedups}) == 0);
        CU_ASSERT(bound <= same.makespan);
        SAME(same.area_bound, analysis->area_bound * 1e9);
        CU_ASSERT(fmax(other.critical_path, other.area_bound) - 1e-15 <= other.makespan);
        sp_plan_free(&plan);
        synthetic_free(&run);
    }
}

/* Takes away what a sound trace promises about instants, as a device's pipeline and skewed clocks do. */
static void overlapping_and_contradicting_instants_lose_no_time_and_no_task(void)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct synthetic run;
        random_run(&run, seed);
        sp_analysis_free(&run.analysis);
        uint64_t random = seed;
        int64_t work = 0;
        SP_EACH (task, run.trace.tasks) {
            int64_t shift = (int64_t)unit_random(&random, 200) - 100;
            task->submit += shift;
            task->ready += shift;
            task->start += shift;
            task->end += shift;
            work += task->kind == SP_TASK_EXECUTED ? task->end - task->start : 0;
        }
        const struct sp_analysis *analysis = synthetic_analyse(&run);
        SP_EACH (worker, analysis->workers) {
            SAME(sp_split_total(&worker->split), analysis->makespan * 1e9);
            for (int cause = 0; cause < SP_CAUSES; cause++)
                CU_ASSERT(worker->split.time[cause] >= 0);
        }
        struct sp_plan plan;
        struct sp_prediction prediction;
        REQUIRE(sp_plan_build(&plan, &analysis->schedule, &run.profile, &run.trace) == 0);
        REQUIRE(sp_predict(&prediction, &plan, &(struct sp_scenario){0}) == 0);
        SAME(prediction.area_bound * (double)prediction.all_workers, work);
        sp_plan_free(&plan);
        synthetic_free(&run);
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const struct sp_pair *a = left, *b = right;
    return a->key != b->key ? SP_COMPARE(a->key, b->key) : SP_COMPARE(a->value, b->value);
}

static void sorting_and_percentiles_agree_with_qsort(void)
{
    static struct sp_pair found[3000], wanted[3000];
    static int64_t samples[3000];
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        size_t count = 1 + unit_random(&seed, SP_LENGTH(found));
        uint64_t range = UINT64_C(1) << unit_random(&seed, 63);
        for (size_t i = 0; i < count; i++) {
            samples[i] = (int64_t)(unit_random(&seed, range) >> some(&seed, 40)) - (int64_t)(range / 4);
            found[i] = wanted[i] = (struct sp_pair){samples[i], (int64_t)i};
        }
        qsort(wanted, count, sizeof *wanted, compare_pairs);
        REQUIRE(sp_sort_pairs(found, count) == 0);
        CU_ASSERT(memcmp(found, wanted, count * sizeof *found) == 0);
        for (unsigned percent = 1; percent <= 100; percent += 49)
            CU_ASSERT_EQUAL(sp_percentile(samples, count, percent),
                            wanted[(count * percent + 99) / 100 - 1].key);
    }
}

UNIT_MAIN(UNIT(every_instant_has_the_cause_that_the_definitions_give),
          UNIT(the_critical_path_is_the_heaviest_of_all_paths), UNIT(no_makespan_is_below_a_bound),
          UNIT(overlapping_and_contradicting_instants_lose_no_time_and_no_task),
          UNIT(sorting_and_percentiles_agree_with_qsort))
