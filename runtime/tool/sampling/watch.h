/* The sampler's work: following processes, and storing the samples of those that announce a run. */
#ifndef SP_TOOL_SAMPLING_WATCH_H
#define SP_TOOL_SAMPLING_WATCH_H

#include "tool/sampling/events.h"

#include <stdio.h>

/* Returns once `stop` can be read or is closed, and all that came before is stored. Gives 0 or -ENOMEM. */
int sp_watch(struct sp_events *events, FILE *announcements, int stop);

#endif
