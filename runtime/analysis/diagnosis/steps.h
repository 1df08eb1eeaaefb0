/* The steps of an analysis, in their order. Each needs those before it, and gives 0 or -ENOMEM. */
#ifndef SP_ANALYSIS_DIAGNOSIS_STEPS_H
#define SP_ANALYSIS_DIAGNOSIS_STEPS_H

#include "analysis/diagnosis/analysis.h"

int sp_find_critical_path(struct sp_analysis *analysis, const struct sp_trace *trace);
int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace);
int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace);
int sp_draw_findings(struct sp_analysis *analysis, const struct sp_profile *profile);

#endif
