#include "analysis/replay/prediction.h"

#include "analysis/heaviest_path.h"
#include "base/clock.h"

static int weigh_critical_path(struct sp_prediction *prediction, const struct sp_plan *plan,
                               const double *speedups)
{
    struct sp_path path;
    int status = sp_find_heaviest_path(&path, plan->trace, speedups);
    prediction->critical_path = sp_seconds(path.weight);
    sp_array_free(&path.tasks);
    return status;
}

static int replay(struct sp_prediction *prediction, const struct sp_plan *plan,
                  const struct sp_scenario *scenario)
{
    prediction->workers = scenario->workers ? scenario->workers : plan->workers;
    prediction->all_workers = 0;
    SP_EACH (pool, plan->pools)
        prediction->all_workers += pool->resized && scenario->workers ? scenario->workers : pool->workers;
    int64_t makespan;
    double work;
    int status = sp_replay_work(plan, scenario, &makespan, &work);
    prediction->makespan = sp_seconds(makespan);
    prediction->area_bound = work / 1e9 / (double)prediction->all_workers;
    return status;
}

int sp_predict(struct sp_prediction *prediction, const struct sp_plan *plan,
               const struct sp_scenario *scenario)
{
    int status = weigh_critical_path(prediction, plan, scenario->speedups);
    return status ? status : replay(prediction, plan, scenario);
}

int sp_predict_scaling(struct sp_scaling *scaling, const struct sp_plan *plan, struct sp_scenario scenario)
{
    const size_t most = plan->workers > 64 ? 4 * plan->workers : 256;
    scenario.workers = 1;
    scaling->count = 0;
    if (weigh_critical_path(scaling->rows, plan, scenario.speedups))
        return -ENOMEM;
    for (size_t power = 1; scenario.workers <= most && scaling->count < SP_LENGTH(scaling->rows);) {
        struct sp_prediction *row = &scaling->rows[scaling->count++];
        row->critical_path = scaling->rows[0].critical_path;
        if (replay(row, plan, &scenario))
            return -ENOMEM;
        if (row > scaling->rows && row->workers >= 2 * plan->workers &&
            row[-1].makespan < SP_LEAST_GAIN * row->makespan)
            break;
        if (scenario.workers == power)
            power *= 2;
        scenario.workers = scenario.workers < plan->workers && plan->workers < power ? plan->workers : power;
    }
    return 0;
}
