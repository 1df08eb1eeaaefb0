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

/* The places of the first and the last stage that is not brief. Those outside are start-up and shutdown. */
void sp_find_main_stages(const struct sp_analysis *analysis, size_t *first, size_t *last);

/* For a trace of one stage. `whole` names what shares are of: "run" or "stage". */
int sp_draw_findings(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace, const char *whole);

/* For a trace of several stages, whose `parts` have their findings. */
int sp_gather_findings(struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *trace);

/* Seconds for which the threads that submit were kept off their cores in the whole run, or NAN. */
double sp_submitters_off_core(const struct sp_profile *profile);

/* The tasks that StarPU ran and starprof did not see, as far as the ranks can tell. */
int64_t sp_missed_tasks(const struct sp_profile *profile);

#endif
