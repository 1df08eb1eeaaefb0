/*
 * The search for settings. It diagnoses the leader, races the moves that the diagnosis gives against it, and
 * starts over with any winner. Then it takes back each setting that adds nothing, and confirms what is left.
 */
#ifndef SP_TOOL_SEARCH_SEARCH_H
#define SP_TOOL_SEARCH_SEARCH_H

#include "tool/search/race.h"
#include "tool/search/range.h"

/* Without a budget, a search gets so many seconds, or the time of so many runs if that is more. */
#define SP_USUAL_BUDGET 600
#define SP_USUAL_BUDGET_RUNS 50

/*
 * The sweep is a search with its original as the only candidate. Its tuning has the budget, if one is given,
 * and gets the result but for the texts. `given` has the user's own moves. No diagnosis moves a setting that
 * those or the ranges name. Gives 0 or -ENOMEM.
 */
int sp_search(struct sp_sweep *sweep, const struct sp_advice *given, const sp_ranges *ranges,
              const struct sp_runner *runner);

#endif
