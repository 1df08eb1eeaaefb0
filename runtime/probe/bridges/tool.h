/* What a bridge is made of. Each has a file of its own, and a row in bridge.c. */
#ifndef SP_PROBE_BRIDGES_TOOL_H
#define SP_PROBE_BRIDGES_TOOL_H

#include "core/base/array.h"
#include "core/base/message.h"

#include <stdbool.h>

/* All but `open` may be NULL. bridge.h says when each is called. */
struct sp_bridge {
    /* Gives 0 if the tool is there, else a negative errno with the cause and the cure. */
    int (*open)(struct sp_error *error);
    void (*start)(void);
    void (*stop)(void);
    void (*close)(void);
    void (*begin)(int handle, const char *name);
    void (*end)(int handle, const char *name);
    void (*begin_iteration)(unsigned long number);
    void (*end_iteration)(void);
};

extern const struct sp_bridge sp_bridge_vtune, sp_bridge_likwid, sp_bridge_caliper, sp_bridge_hpctoolkit,
    sp_bridge_gprof, sp_bridge_perf, sp_bridge_nvtx;

/* Whether STARPROF_BRIDGES names this bridge. */
bool sp_bridge_is_chosen(const struct sp_bridge *bridge);

struct sp_tool_function {
    const char *name;
    void *pointer; /* the address of the function pointer to set */
};

/*
 * Finds a tool's functions: in the process if it has the tool already, else in the first of `libraries` that
 * loads. libstarprof links no tool, since it is preloaded into programs that want none. Both lists end with
 * NULL. Gives whether it found them all.
 */
bool sp_tool_load(const char *const *libraries, const struct sp_tool_function *functions);

#endif
