/* Sentences that say where the program makes the calls that a finding is about. They need no samples. */
#ifndef SP_TOOL_ANALYSIS_SAMPLES_CALL_SITES_H
#define SP_TOOL_ANALYSIS_SAMPLES_CALL_SITES_H

#include "tool/analysis/diagnosis/analysis.h"

/*
 * After sp_analyse: a finding about waits gains the site of the longest, and one about a kernel's tasks the
 * site that submits most of them. Gives 0 or -ENOMEM.
 */
int sp_name_call_sites(struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *trace);

#endif
