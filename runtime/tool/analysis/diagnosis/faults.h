/*
 * The faults that a finding can blame. Each is one row: how much time it may cost, how to take it out of a
 * replay, and what to say. findings.c lists the rows, and ranks them by what the replay gains.
 */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_FAULTS_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_FAULTS_H

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/sharing.h"
#include "tool/analysis/diagnosis/analysis.h"
#include "tool/analysis/replay/prediction.h"

#include <math.h>

/* One stage, measured. */
struct sp_evidence {
    const struct sp_analysis *analysis;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_sharing sharing;
    struct sp_rank_analysis ranks; /* the sum of all */
    double workers;
    struct sp_lost_time *lost;      /* by task; NULL if no worker lost its core between two kernels */
    double lost_before, lost_after; /* its sums, in seconds */
};

/* Gives 0 or -ENOMEM. Free `lost` in either case. */
int sp_gather_evidence(struct sp_evidence *evidence, const struct sp_analysis *analysis,
                       const struct sp_profile *profile, const struct sp_trace *trace);

/* Whether ready tasks waited largely because the workers that took them were off their cores. */
bool sp_idle_for_want_of_cores(const struct sp_evidence *evidence);

/* Zeroed where the run shows no sign of the fault. */
struct sp_loss {
    double time; /* of workers, where the fault shows. It ranks the fault if there is no replay to trust. */
    double most; /* that the makespan can gain; a fault that cannot gain much is not replayed */
};

/* A scenario with room for its lists. Those stay as the run had them until they are asked for. */
struct sp_remedy {
    struct sp_scenario scenario;
    int64_t *times;
    double *speedups, *overheads;
};

int64_t *sp_remedy_times(struct sp_remedy *remedy, const struct sp_evidence *evidence);
double *sp_remedy_speedups(struct sp_remedy *remedy, const struct sp_evidence *evidence);
double *sp_remedy_overheads(struct sp_remedy *remedy, const struct sp_evidence *evidence);

/* The lists that sp_foresee_merging makes for its scenario. The caller frees them. */
struct sp_merging {
    struct sp_lost_time *lost;
    int64_t *times;
};

/*
 * Adds to a scenario with `overheads` what the diagnosis expects of far fewer tasks, if the trace is of one
 * stage. Its `least_pause` tells whether that applied. Gives 0 or -ENOMEM.
 */
int sp_foresee_merging(struct sp_merging *merging, struct sp_scenario *scenario,
                       const struct sp_profile *profile, const struct sp_trace *trace);

/* What must be whole in a trace for a fault to be named. */
enum sp_ground {
    SP_ON_TASKS = 1 << 0, /* all of them, since it rests on idle time */
    SP_ON_EDGES = 1 << 1,
    SP_ON_WAITS = 1 << 2,
    SP_ON_MESSAGES = 1 << 3,
    SP_ON_ALL = (1 << 4) - 1
};

struct sp_fault {
    enum sp_finding_kind kind;
    unsigned rests_on;
    /*
     * Its remedy spreads a kernel over idle workers. The replay only shortens that kernel, so the gain is
     * held to the idle time that the work can fill. This gains on nearly any idle run, so it is the last
     * resort.
     */
    bool spreads;
    struct sp_loss (*weigh)(const struct sp_evidence *evidence);
    void (*remove)(const struct sp_evidence *evidence, struct sp_remedy *remedy); /* adds to what is there */
    char *(*say)(const struct sp_evidence *evidence); /* "Fault: evidence; advice.", or NULL without memory */
    bool (*gains_at_most)(const struct sp_evidence *evidence); /* if the fault may not be curable in full */
    const char *may_gain_more; /* ", or more if ...", for what its cure does that no replay can know */
    enum sp_finding_kind (*named_as)(const struct sp_evidence *evidence); /* if not always as its `kind` */
};

/* task_faults.c: tasks take longer than they need to. */
extern const struct sp_fault sp_shared_cores, sp_idle_off_core, sp_warm_up, sp_outliers, sp_slow_worker,
    sp_small_tasks, sp_slow_callbacks;

/* data_faults.c: workers wait for their tasks' data. */
extern const struct sp_fault sp_memory, sp_transfers;

/* program_faults.c: the program, or another rank, holds tasks back. */
extern const struct sp_fault sp_throttle, sp_late_rank, sp_waits, sp_slow_submitter, sp_late_release,
    sp_late_spawning, sp_loaded_rank, sp_messages;

/* graph_faults.c: the tasks are there, and workers are idle all the same. */
extern const struct sp_fault sp_idle_beside_work, sp_priorities, sp_longest_last, sp_chain, sp_tail;

/* placement_faults.c: there are several kinds of worker. A kind is a place among the schedule's. */
extern const struct sp_fault sp_placement;

/* The seconds for which a worker of the busiest kind ran kernels, on average. */
double sp_heaviest_load(const struct sp_analysis *analysis);

/* The kind that was kept busy while another was mostly idle, or SP_NONE. */
uint32_t sp_limiting_kind(const struct sp_analysis *analysis);

/*
 * For a run that has such a kind and no fault. `gain` is that of twice the devices, or 0. It adds no finding
 * for busy cores whose main kernel has run on a device too. Gives 0 or -ENOMEM.
 */
int sp_name_limiting_kind(struct sp_analysis *analysis, const struct sp_evidence *evidence, double gain);

/* A GPU whose functions ran for less than this share of its tasks' time was mostly waiting for launches. */
#define SP_MOSTLY_LAUNCHING 0.5

/* Adds a finding if a kind of GPU only looks busy. Gives 0 or -ENOMEM. */
int sp_name_launch_overhead(struct sp_analysis *analysis, const struct sp_evidence *evidence);

/* A kind of device that was mostly idle, if the kernel ran only on cores; else SP_NONE. */
uint32_t sp_unused_device(const struct sp_evidence *evidence, size_t kernel);

/* "KERNEL ran only on cores ...: run it on the GPU", or NULL without memory. */
char *sp_advise_device(const struct sp_evidence *evidence, size_t kernel, uint32_t device);

static inline const char *sp_kernel_name(const struct sp_evidence *evidence, size_t kernel)
{
    return evidence->profile->kernels.items[kernel].name;
}

/*
 * Whether the program's time between submissions, less its long pauses, is just StarPU's cost for them, and
 * the waits for a core that go with it. Only fewer tasks then shorten it.
 */
bool sp_only_submits(const struct sp_evidence *evidence);

/* The first rank's value of the variable, or NULL. */
const char *sp_run_setting(const struct sp_profile *profile, const char *name);

/* The first rank's, or "" if it is not known. */
static inline const char *sp_run_scheduler(const struct sp_profile *profile)
{
    return profile->ranks.count && profile->ranks.items->scheduler ? profile->ranks.items->scheduler : "";
}

bool sp_ignores_priorities(const char *scheduler);

#define SECONDS(time) sp_shown(SP_UNIT_SECONDS, (time)).text
#define SHARE(part, whole) sp_shown(SP_UNIT_SHARE, sp_ratio((part), (whole))).text
#define NUMBER(number) sp_shown(SP_UNIT_NUMBER, (number)).text
#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
