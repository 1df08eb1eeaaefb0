/* Sentences that name the function behind a finding. */
#ifndef SP_ANALYSIS_DIAGNOSIS_NAMING_H
#define SP_ANALYSIS_DIAGNOSIS_NAMING_H

#include "analysis/diagnosis/analysis.h"

/*
 * Adds a sentence to each finding that is about a kernel, the program's own code or StarPU's, if
 * the trace has enough samples of that. Gives 0 or -ENOMEM.
 */
int sp_name_functions(struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace);

/* Adds a caveat for a long time before the first stage or after the last, which no finding covers. 0 or
 * -ENOMEM. */
int sp_name_set_up(struct sp_analysis *analysis, const struct sp_trace *trace);

#endif
