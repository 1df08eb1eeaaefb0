/* The steps of a comparison that have files of their own. */
#ifndef SP_TOOL_ANALYSIS_COMPARE_STEPS_H
#define SP_TOOL_ANALYSIS_COMPARE_STEPS_H

#include "tool/analysis/compare/comparison.h"

/* Running out of memory sets the `failed` of the comparison's names. */
void sp_settings_gather(struct sp_comparison *comparison, enum sp_side which,
                        const struct sp_profile *profile);
void sp_settings_keep_differing(struct sp_comparison *comparison);

/* Whether the sides ran another program, BLAS or kind of machine, which would pass for scaling. */
bool sp_settings_change_kernels(const struct sp_comparison *comparison);

/* Sets `noise` and `significant` of the run and of every change. */
void sp_judge_noise(struct sp_comparison *comparison);

/* Sets the factors, once the noise is judged. */
void sp_find_factors(struct sp_comparison *comparison);

#endif
