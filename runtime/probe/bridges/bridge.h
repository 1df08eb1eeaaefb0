/* Bridges let windows and regions drive other profilers. STARPROF_BRIDGES chooses them. */
#ifndef SP_PROBE_BRIDGES_BRIDGE_H
#define SP_PROBE_BRIDGES_BRIDGE_H

#include <stdbool.h>

/* Whether STARPROF_BRIDGES names any bridge. It opens none. */
bool sp_bridges_named(void);

/*
 * What collect/ calls. sp_bridges_open comes first and once: it reads STARPROF_BRIDGES, and leaves each
 * chosen tool paused. Starts and stops alternate, and never overlap.
 */
void sp_bridges_open(void);
bool sp_bridges_are_open(void);
void sp_bridges_start(void);
void sp_bridges_stop(void);
void sp_bridges_close(void);

/*
 * Called on the thread that runs the region, properly nested, for regions that the filter keeps and that
 * begin inside a window. `name` stays valid, and the same name always has the same address and `handle`.
 */
void sp_bridges_begin(int handle, const char *name);
void sp_bridges_end(int handle, const char *name);

/* The same for iterations, which nest among themselves but not with regions. */
void sp_bridges_begin_iteration(unsigned long number);
void sp_bridges_end_iteration(void);

#endif
