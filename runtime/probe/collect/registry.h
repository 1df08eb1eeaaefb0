/*
 * Dense numbers for the kernels, regions, phases and iterations of this process. Nothing is ever removed.
 *
 * The registry has one lock. Threads remember what they have looked up, so a task or a region takes it only
 * at its first sight. A function that gives a number gives SP_NONE without memory or past a limit.
 */
#ifndef SP_PROBE_COLLECT_REGISTRY_H
#define SP_PROBE_COLLECT_REGISTRY_H

#include "core/model/profile.h"

#define SP_MAX_NAMES 250000
#define SP_MAX_TASK_NAMES 4096 /* many programs name each task after its tile */
#define SP_MAX_SOURCES 50000   /* with the names of tasks, these fit 16 bits */
#define SP_MAX_REGIONS 1000000
#define SP_MAX_ITERATIONS 100000

enum sp_name_kind {
    SP_KERNEL_NAME,
    SP_REGION_NAME,
    SP_PHASE_NAME,
    SP_TASK_NAME, /* a task's own, beside its kernel's */
    SP_FILE_NAME,
    SP_SOURCE_NAME, /* "solver.c:120", where a task was submitted; or a call's site */
    SP_BINARY_NAME, /* the identity of a file with code, a space, and its path */
    SP_NAME_KINDS
};

/* A site's text is this mark, then the kernel, the line and the keys of its record, in hexadecimal. */
#define SP_SITE_MARK "\n"

struct sp_name {
    const char *text; /* stays valid */
    uint32_t number;
    bool excluded; /* a region that STARPROF_REGIONS leaves out */
};

/* What one thread remembers of one kind of names. Zeroed is empty. */
struct sp_name_cache {
    struct sp_recent_name {
        const char *given;
        struct sp_name name;
    } recent[32];
    struct sp_names seen;
    SP_ARRAY(struct sp_name) names; /* by their number in `seen` */
};

const struct sp_name *sp_name_look_up_slowly(struct sp_name_cache *cache, struct sp_recent_name *recent,
                                             enum sp_name_kind kind, const char *text, uint32_t colour);

static inline struct sp_recent_name *sp_recent_name_at(struct sp_name_cache *cache, const char *text)
{
    return &cache->recent[(uint64_t)(uintptr_t)text * 0x9e3779b97f4a7c15U >> 59];
}

/* The name's entry if the thread has just looked it up, or NULL. */
static inline const struct sp_name *sp_name_if_recent(struct sp_name_cache *cache, const char *text)
{
    const struct sp_recent_name *recent = sp_recent_name_at(cache, text);
    /* The same address may hold another text by now. */
    return recent->given == text && __builtin_strcmp(recent->name.text, text) == 0 ? &recent->name : NULL;
}

/* The name's entry, valid until the next look-up, or NULL. `colour` counts for a new kernel. */
static inline const struct sp_name *sp_name_look_up(struct sp_name_cache *cache, enum sp_name_kind kind,
                                                    const char *text, uint32_t colour)
{
    const struct sp_name *name = sp_name_if_recent(cache, text);
    return name ? name : sp_name_look_up_slowly(cache, sp_recent_name_at(cache, text), kind, text, colour);
}

void sp_name_cache_free(struct sp_name_cache *cache);

/* NULL if there is no such number. */
const char *sp_registry_name(enum sp_name_kind kind, uint32_t number);

/* The same for a kernel, where SP_NONE stands for those past the limit. */
const char *sp_registry_kernel_name(uint32_t kernel);

/* A region is a name under a parent, or under SP_NONE. SP_NONE also past SP_MAX_REGION_DEPTH. */
uint32_t sp_registry_region(uint32_t parent, uint32_t name);

/*
 * The region for a thread that begins `name` with none of its own open, while the main thread is in `open`.
 * The main thread may be working in the team, so the parent is not always `open` itself.
 */
uint32_t sp_registry_team_region(uint32_t open, uint32_t name);

/* Keeps the region's first unit, and gives it. NULL without memory. */
const char *sp_registry_unit(uint32_t region, const char *unit);

/* SP_NONE also past SP_MAX_ITERATION_DEPTH. */
uint32_t sp_registry_iteration(uint32_t parent, uint64_t number);

/*
 * Each gives the index in the profile of what has this number here, after adding it if need be. Kernel
 * SP_NONE stands for those past the limit.
 */
uint32_t sp_registry_export_kernel(struct sp_profile *profile, uint32_t kernel);
uint32_t sp_registry_export_iteration(struct sp_profile *profile, uint32_t iteration);
uint32_t sp_registry_export_timer(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t timer);

/* Adds every region and phase with no figures, so that they stand in order of first use. */
void sp_registry_export_timers(struct sp_profile *profile);

/* In a trace, the names of tasks and the sources are one table, which counts from 1. */
#define SP_FIRST_SOURCE_ID (SP_MAX_TASK_NAMES + 1)

/* Puts into the trace the names, regions and iterations that are new since the last call. */
struct sp_sink;
void sp_registry_put_new(struct sp_sink *sink);

#endif
