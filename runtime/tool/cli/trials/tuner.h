/* Runs the real program for a search, and stores what the search finds. */
#ifndef SP_TOOL_CLI_TRIALS_TUNER_H
#define SP_TOOL_CLI_TRIALS_TUNER_H

#include "tool/cli/trials/trials.h"
#include "tool/search/search.h"

/*
 * Searches as sp_search does, once the trials have begun. Gives 0 or a negative errno; the sweep has what was
 * found in either case.
 */
int sp_tune(struct sp_trials *trials, const struct sp_advice *given, const sp_ranges *ranges,
            struct sp_error *error);

#endif
