/* The steps of an analysis, in their order. Each needs those before it, and gives 0 or -ENOMEM. */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_STEPS_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_STEPS_H

#include "tool/analysis/diagnosis/analysis.h"

int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace);
int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace);
int sp_measure_submission(struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_trace *trace);
int sp_add_caveats(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace);

/* The run's time before its main stages and after them, or NAN. Brief stages out there start it and end it.
 */
double sp_serial_time(const struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace);

/* What a finding's gain is a share of. */
struct sp_whole {
    const char *name; /* "run", "stage" or "interval" */
    double time;
};

/* Makes the account of a trace of one stage. With a `whole` that has a name, it draws the findings too. */
int sp_judge_stage(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace, struct sp_whole whole);

/* The finding for a loss that no known remedy would win back. */
struct sp_finding sp_admit_loss(const struct sp_account *account, enum sp_loss loss);

/* Makes the account and the findings of a run from those of its `parts`. */
int sp_judge_run(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace,
                 const char *whole);

#endif
