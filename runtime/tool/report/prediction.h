/* A prediction as tables and as JSON. */
#ifndef SP_TOOL_REPORT_PREDICTION_H
#define SP_TOOL_REPORT_PREDICTION_H

#include "core/render/table.h"
#include "tool/analysis/slices/replayable.h"

#include <jansson.h>

struct sp_prediction_report {
    const struct sp_profile *profile;
    const struct sp_replayable *run;
    const struct sp_plan *plan; /* of its first slice, whose workers and habits are taken for the run's */
    struct sp_scenario scenario;
    struct sp_prediction asked;  /* for the scenario */
    struct sp_prediction replay; /* of the run as it was, which shows how well the model fits it */
    struct sp_prediction moved;  /* the same with `moves`; zeroed if no task can move */
    struct sp_scaling scaling;   /* may be empty */
    bool sleeps;                 /* its kernels do, for enough of their time to be a fault */
    bool shares_cores;           /* enough to slow the run */
};

static inline bool sp_prediction_is_changed(const struct sp_prediction_report *report)
{
    return report->scenario.workers || report->scenario.sets_devices || report->scenario.speedups ||
           report->scenario.overheads;
}

/* The run left one kind of worker idle beside tasks that it could have taken, so its scheduler moves none. */
static inline bool sp_prediction_keeps_kinds(const struct sp_prediction_report *report)
{
    return report->moved.all_workers && report->moved.makespan < (1 - SP_POOR_FIT) * report->replay.makespan;
}

void sp_prediction_tables(struct sp_tables *tables, const struct sp_prediction_report *report);

/* NULL without memory. */
json_t *sp_prediction_json(const struct sp_prediction_report *report);

#endif
