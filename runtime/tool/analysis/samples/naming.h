/* Sentences that name the function behind a finding. */
#ifndef SP_TOOL_ANALYSIS_SAMPLES_NAMING_H
#define SP_TOOL_ANALYSIS_SAMPLES_NAMING_H

#include "tool/analysis/diagnosis/analysis.h"

/*
 * As sp_analyse and sp_name_call_sites. Where the trace has enough samples, each finding about a kernel, the
 * program's own code or StarPU's gains a sentence, and each long pause between tasks a caveat.
 */
int sp_analyse_with_samples(struct sp_analysis *analysis, const struct sp_profile *profile,
                            const struct sp_trace *trace);

#endif
