#include "tool/analysis/replay/prediction.h"

#include "core/base/clock.h"
#include "tool/analysis/heaviest_path.h"

#include <math.h>

uint32_t sp_stranded_task(const struct sp_plan *plan)
{
    for (uint32_t task = 0; task < plan->trace->tasks.count; task++) {
        if (plan->trace->tasks.items[task].kind != SP_TASK_EXECUTED ||
            plan->pools.items[plan->nodes[task].pool].kind != plan->device_kind)
            continue;
        bool can_move = false;
        for (size_t kind = 0; kind < plan->schedule->kinds.count; kind++)
            can_move |= kind != plan->device_kind && sp_plan_able_pool(plan, task, kind) != SP_NONE;
        if (!can_move)
            return task;
    }
    return SP_NONE;
}

static struct sp_machine machine_of(const struct sp_plan *plan, const struct sp_scenario *scenario)
{
    struct sp_machine machine = {.schedule = plan->schedule,
                                 .trace = plan->trace,
                                 .speedups = scenario->speedups,
                                 .times = scenario->times};
    SP_EACH (pool, plan->pools)
        machine.workers[pool->kind] += sp_scenario_workers(plan, scenario, pool);
    return machine;
}

static int weigh_critical_path(struct sp_prediction *prediction, const struct sp_plan *plan,
                               const struct sp_scenario *scenario)
{
    struct sp_path path;
    struct sp_machine machine = machine_of(plan, scenario);
    int status = sp_find_heaviest_path(&path, &machine);
    prediction->critical_path = sp_seconds(path.weight);
    sp_array_free(&path.tasks);
    return status;
}

static int replay(struct sp_prediction *prediction, const struct sp_plan *plan,
                  const struct sp_scenario *scenario)
{
    struct sp_machine machine = machine_of(plan, scenario);
    prediction->workers = scenario->workers ? scenario->workers : plan->workers;
    prediction->devices = scenario->sets_devices ? scenario->devices : plan->devices;
    if (plan->worker_kind == plan->device_kind)
        prediction->workers = prediction->devices =
            scenario->sets_devices ? prediction->devices : prediction->workers;
    prediction->all_workers = 0;
    for (size_t kind = 0; kind < plan->schedule->kinds.count; kind++)
        prediction->all_workers += machine.workers[kind];
    int64_t makespan;
    int status = sp_replay_work(plan, scenario, &makespan, &prediction->work);
    prediction->makespan = sp_seconds(makespan);
    prediction->work /= 1e9;
    /* With one kind the replay's own work counts, as it has the scenario's teams and reductions. */
    struct sp_area area = {.bound = prediction->work / (double)prediction->all_workers};
    if (!status && plan->schedule->kinds.count > 1)
        status = sp_find_area_bound(&area, &machine);
    prediction->area_bound = area.bound;
    return status;
}

static struct sp_scenario slowed_down(const struct sp_plan *plan, struct sp_scenario scenario)
{
    if (scenario.slowdown)
        scenario.speedups = sp_slowdown_at(
            scenario.slowdown, scenario.workers ? scenario.workers : plan->workers, scenario.speedups);
    return scenario;
}

int sp_predict(struct sp_prediction *prediction, const struct sp_plan *plan,
               const struct sp_scenario *scenario)
{
    struct sp_scenario slowed = slowed_down(plan, *scenario);
    int status = weigh_critical_path(prediction, plan, &slowed);
    return status ? status : replay(prediction, plan, &slowed);
}

static int sum_slices(struct sp_prediction *sum, const struct sp_planned_run *run,
                      struct sp_scenario scenario, bool weighs_path)
{
    scenario = slowed_down(&run->slices.items->plan, scenario);
    struct sp_prediction own = {0};
    *sum = (struct sp_prediction){.makespan = scenario.no_pauses ? 0 : run->rest};
    SP_EACH (slice, run->slices) {
        scenario.times = slice->times;
        scenario.regained = slice->regained;
        scenario.least_pause = slice->least_pause;
        if ((weighs_path && weigh_critical_path(&own, &slice->plan, &scenario)) ||
            replay(&own, &slice->plan, &scenario))
            return -ENOMEM;
        if (!scenario.no_pauses && !scenario.overheads)
            own.makespan = fmax(own.makespan, sp_seconds(slice->submitting));
        sum->workers = own.workers;
        sum->devices = own.devices;
        sum->all_workers = own.all_workers;
        sum->makespan += slice->weight * own.makespan;
        sum->critical_path += slice->weight * own.critical_path;
        sum->area_bound += slice->weight * own.area_bound;
        sum->work += slice->weight * own.work;
    }
    return 0;
}

int sp_predict_run(struct sp_prediction *prediction, const struct sp_planned_run *run,
                   const struct sp_scenario *scenario)
{
    return sum_slices(prediction, run, *scenario, true);
}

/* Takes each limit away in turn. A later one must gain clearly more than an earlier one, which may cause it.
 */
static int find_limit(struct sp_scaling *scaling, const struct sp_planned_run *run,
                      const struct sp_scenario *scenario)
{
    double best = scaling->rows[scaling->count - 1].makespan;
    for (enum sp_scaling_limit limit = SP_LIMIT_UNKNOWN + 1; limit < SP_LIMITS; limit++) {
        struct sp_scenario without = *scenario;
        without.no_throttle = limit == SP_LIMIT_THROTTLE;
        without.no_pauses = limit == SP_LIMIT_PROGRAM;
        without.no_waits = limit == SP_LIMIT_WAITS;
        without.unpinned = limit == SP_LIMIT_PINNING;
        without.free_messages = limit == SP_LIMIT_MESSAGES;
        struct sp_prediction freed;
        if (sum_slices(&freed, run, without, false))
            return -ENOMEM;
        if (freed.makespan < SP_MOST_OF_IT * best) {
            best = freed.makespan;
            scaling->limit = limit;
        }
    }
    return 0;
}

int sp_predict_scaling(struct sp_scaling *scaling, const struct sp_planned_run *run,
                       struct sp_scenario scenario)
{
    const struct sp_plan *plan = &run->slices.items->plan;
    size_t most = plan->workers > 64 ? 4 * plan->workers : 256;
    if (run->most_workers && run->most_workers < most)
        most = run->most_workers;
    /* Kernels that slow each other get slower still on more workers, by an amount that nothing tells. */
    if (scenario.slowdown && scenario.slowdown->is_contended)
        most = plan->workers;
    scenario.workers = 1;
    scaling->count = 0;
    scaling->limit = SP_LIMIT_UNKNOWN;
    for (size_t power = 1; scenario.workers <= most && scaling->count < SP_LENGTH(scaling->rows);) {
        struct sp_prediction *row = &scaling->rows[scaling->count++];
        bool weighs_path = row == scaling->rows || scenario.slowdown;
        if (sum_slices(row, run, scenario, weighs_path))
            return -ENOMEM;
        if (!weighs_path)
            row->critical_path = scaling->rows[0].critical_path;
        if (row > scaling->rows && row->workers >= 2 * plan->workers &&
            row[-1].makespan < SP_LEAST_GAIN * row->makespan)
            return row->critical_path < SP_MOST_OF_IT * row->makespan ? find_limit(scaling, run, &scenario)
                                                                      : 0;
        if (scenario.workers == power)
            power *= 2;
        scenario.workers = scenario.workers < plan->workers && plan->workers < power ? plan->workers : power;
    }
    return 0;
}
