/* What the findings of one stage and those of a whole run share: the thresholds, and verdicts with no fault.
 */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_VERDICT_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_VERDICT_H

#include "tool/analysis/diagnosis/analysis.h"

/* Shares of the makespan. A smaller gain than the first leaves a busy run healthy. */
#define SP_WORTH_A_VERDICT 0.10
#define SP_WORTH_NAMING 0.04
#define SP_WORTH_MORE_WORKERS 0.25

static inline bool sp_keeps_workers_busy(const struct sp_split *split)
{
    return split->time[SP_EXECUTING] >= 0.8 * sp_split_total(split);
}

/* Those below that give an int give 0 or -ENOMEM. */

/* Takes over the sentence, which is NULL without memory. */
int sp_add_finding(struct sp_analysis *analysis, struct sp_finding finding);

/* The heaviest first; those of one weight keep their order. */
void sp_sort_findings(struct sp_analysis *analysis);

/* `gain` is that of twice the workers, or 0 to say nothing of them. */
int sp_call_healthy(struct sp_analysis *analysis, const struct sp_profile *profile,
                    const struct sp_split *split, const char *whole, bool cores_known, double gain);

/* For workers that were often idle, although no remedy gains much. */
int sp_admit_idleness(struct sp_analysis *analysis);

#endif
