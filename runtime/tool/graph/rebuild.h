/* A profile's figures taken from its trace: for a rank that was killed, a part of a run, or an import. */
#ifndef SP_TOOL_GRAPH_REBUILD_H
#define SP_TOOL_GRAPH_REBUILD_H

#include "tool/model/trace.h"

/*
 * Replaces the kernel, worker, iteration, region and phase figures of the ranks that are keys of `stale`, or
 * of all if that is NULL. Set their `wall` first. Gives 0 or -ENOMEM.
 */
int sp_rebuild_figures(struct sp_profile *profile, const struct sp_trace *trace, const struct sp_map *stale);

/* The same from one slice after the other. The first gives NULL without memory, and the last frees. */
struct sp_rebuild *sp_rebuild_begin(struct sp_profile *profile, const struct sp_map *stale);
void sp_rebuild_add(struct sp_rebuild *rebuild, const struct sp_trace *trace);
int sp_rebuild_end(struct sp_rebuild *rebuild);

#endif
