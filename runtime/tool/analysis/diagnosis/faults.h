/*
 * The faults that a trace can blame for a loss of the account. Each is one row: the most that curing it can
 * gain, how to take it out of a replay, and what to say. findings.c lists the rows by loss.
 */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_FAULTS_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_FAULTS_H

#include "core/model/sharing.h"
#include "tool/analysis/chain.h"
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
    struct sp_sums sums;
    struct sp_chain chain;      /* of the critical path */
    struct sp_finding *finding; /* that a fault is being asked to `say` */
};

/* Gives 0 or -ENOMEM. Free the evidence in either case. */
int sp_gather_evidence(struct sp_evidence *evidence, const struct sp_analysis *analysis,
                       const struct sp_profile *profile, const struct sp_trace *trace);

void sp_evidence_free(struct sp_evidence *evidence);

/* A step of gathering: fills in `lost` and adds to its sums. Gives 0 or -ENOMEM. */
int sp_find_lost_time(struct sp_evidence *evidence);

/* In stage_sums.c: fills in and closes the evidence's sums. Gives 0 or -ENOMEM. */
int sp_sum_stage(struct sp_evidence *evidence);

/* Whether ready tasks waited largely because the workers that took them were off their cores. */
bool sp_idle_for_want_of_cores(const struct sp_evidence *evidence);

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

struct sp_fault {
    enum sp_finding_kind kind;
    /* Seconds; 0 where the run shows no sign of the fault. Without this, the replay alone tells. */
    double (*most_gain)(const struct sp_evidence *evidence);
    void (*remove)(const struct sp_evidence *evidence, struct sp_remedy *remedy); /* NULL if no replay can */
    /*
     * "Fault: evidence; advice.", or NULL without memory. It may refine the evidence's finding. Without it,
     * the sentence is the one that sums give.
     */
    char *(*say)(const struct sp_evidence *evidence);
    bool at_most;          /* no real cure gains all that the replay does */
    bool is_evident;       /* where it shows, it is named before the later suspects even with no replay */
    const char *condition; /* ", if ...": what the gain rests on that no replay can know */
};

/* task_faults.c: tasks take longer than they need to. */
extern const struct sp_fault sp_shared_cores, sp_blocked, sp_in_system, sp_slow_kernels, sp_warm_up,
    sp_outliers, sp_slow_worker, sp_small_tasks, sp_slow_callbacks;

/* data_faults.c: workers wait for their tasks' data. */
extern const struct sp_fault sp_transfers, sp_repeated_messages;

/* program_faults.c: the program, or another rank, holds tasks back. */
extern const struct sp_fault sp_throttle, sp_late_rank, sp_waits, sp_slow_submitter, sp_late_release,
    sp_late_spawning, sp_loaded_rank, sp_messages;

/* graph_faults.c: the tasks are there, and cores are idle all the same. */
extern const struct sp_fault sp_few_workers, sp_idle_beside_work, sp_order, sp_reused_buffers, sp_long_path,
    sp_chain_over_ranks;

/* For a chain that no replay can judge, and whose tasks would gain nothing from a split. */
extern const struct sp_fault sp_bare_path;

/* placement_faults.c: there are several kinds of worker. A kind is a place among the schedule's. */
extern const struct sp_fault sp_placement, sp_idle_device;

/* The seconds for which a worker of the busiest kind ran kernels, on average. */
double sp_heaviest_load(const struct sp_analysis *analysis);

/* Rewords the finding of a healthy stage if its devices were busy beside idle cores. Gives 0 or -ENOMEM. */
int sp_name_device_limit(const struct sp_evidence *evidence, struct sp_finding *healthy);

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

bool sp_ignores_priorities(const char *scheduler);

#endif
