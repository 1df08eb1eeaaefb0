/* The regions that STARPROF_REGIONS lets be measured. */
#ifndef SP_PROBE_COLLECT_FILTER_H
#define SP_PROBE_COLLECT_FILTER_H

#include <stdbool.h>

/* Once, before any region. */
void sp_filter_read(void);

bool sp_filter_keeps(const char *region);

#endif
