/*
 * What a trace tells of the source code: the functions that samples fell in, and the lines that submitted
 * each kernel. A profile has these only once its trace is loaded; they are never stored or merged.
 */
#ifndef SP_CORE_MODEL_HOTSPOTS_H
#define SP_CORE_MODEL_HOTSPOTS_H

#include "core/base/array.h"

#include <stdbool.h>

/* A sample is taken whenever one of these has advanced by a step. The numbers are stored. */
enum sp_counter {
    SP_COUNTER_TIME, /* on a core, outside the operating system. */
    SP_COUNTER_PAGE_FAULTS,
    SP_COUNTER_SWITCHES,
    SP_COUNTER_CYCLES,
    SP_COUNTER_INSTRUCTIONS,
    SP_COUNTER_CACHE_MISSES,
    SP_COUNTER_ASLEEP, /* time in a call that sleeps. Only these samples and those of time have a stack. */
    SP_COUNTERS
};

enum sp_owner {
    SP_OWNER_KERNEL,  /* a CPU worker in a kernel, or a thread that the kernel has started */
    SP_OWNER_PROGRAM, /* a thread that submits tasks or opens regions, outside StarPU's waits */
    SP_OWNER_RUNTIME, /* a CPU worker just before or after a kernel, callbacks included */
    SP_OWNER_WAITS,   /* the program, inside one of StarPU's waits */
    SP_OWNER_IDLE,
    SP_OWNER_DEVICE,  /* the thread that drives a device */
    SP_OWNER_OTHER,   /* any other thread */
    SP_OWNER_UNKNOWN, /* a worker whose tasks the trace may lack, outside those that it has */
    SP_OWNERS
};

struct sp_function {
    const char *name;    /* "[libm.so.6]" for code of that file that has no symbol */
    const char *library; /* the file's name without its folder, or NULL for code from no file */
    bool is_unoptimised; /* its debugging information says, for certain, that it was compiled so */
};

struct sp_hotspot {
    struct sp_function function;
    const char *source; /* the line with most of its time, or NULL */
    const char *caller; /* of a library's function: the program's function in which that line is; or NULL */
    uint64_t samples;
    double time;
};

/* Some samples, summed. */
struct sp_tally {
    uint64_t samples[SP_COUNTERS];
    double amounts[SP_COUNTERS];           /* seconds or events */
    SP_ARRAY(struct sp_hotspot) functions; /* the largest time first */
    double unoptimised;                    /* the time in code that is not optimised */

    /* The call that has most of a kernel's sleep, as "pthread_mutex_lock", and who made it. */
    struct sp_function sleeping_call, sleeping_caller; /* their names are NULL if that is not known */
};

/* The program's own code in one period and one region. A library's time counts for the function that calls
 * it. */
struct sp_program_tally {
    unsigned period;
    uint32_t region; /* or SP_NONE */
    struct sp_tally tally;
};

struct sp_submitting_line {
    uint32_t kernel;
    unsigned frames;  /* so many of the site's are those of all its tasks; at least the first */
    const char *site; /* of its first task */
    uint64_t tasks;
    double time;
};

/* The blocking calls whose sites begin with the same SP_WAIT_FRAMES frames. */
struct sp_waiting_line {
    const char *site; /* of the first */
    uint64_t calls;
    double time;
};

/* A library waits in one function of its own, so a wait is told by its callers too. */
#define SP_WAIT_FRAMES 3

struct sp_hotspots {
    unsigned counters, stage_count; /* these four as in struct sp_samples */
    uint64_t lost;
    bool has_gaps;
    SP_ARRAY(struct sp_tally) kernels; /* as the profile's, in a sampled run */
    struct sp_tally owners[SP_OWNERS];
    SP_ARRAY(struct sp_program_tally) program; /* the largest time first */
    SP_ARRAY(struct sp_submitting_line) lines; /* by kernel, then the largest time first */
    SP_ARRAY(struct sp_waiting_line) waits;    /* the largest time first */
};

void sp_hotspots_free(struct sp_hotspots *hotspots);

#endif
