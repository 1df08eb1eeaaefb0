/*
 * The samples of a run, each joined to what its thread was doing. A zeroed set is empty, as in a run that was
 * not sampled. Instants and tasks are the trace's; the profile owns the texts.
 */
#ifndef SP_TOOL_MODEL_SAMPLES_H
#define SP_TOOL_MODEL_SAMPLES_H

#include "core/base/units.h"
#include "core/model/hotspots.h"

/* "program", and "the program's own code". */
extern const char *const sp_owner_names[SP_OWNERS];
extern const char *const sp_owner_meanings[SP_OWNERS];

/* Stacks form a tree, in which a caller stands before what it calls. */
struct sp_stack {
    uint32_t caller; /* or SP_NONE */
    uint32_t function;
};

#define SP_MAX_STACK_DEPTH 64

struct sp_sample {
    int64_t instant;
    float weight;     /* the seconds or the events that it stands for */
    uint32_t stack;   /* of time and of sleep; its own function is the one that ran, or slept */
    uint32_t source;  /* in `sources`, or SP_NONE; a line of sp_sample_own_function */
    uint32_t kernel;  /* of SP_OWNER_KERNEL and SP_OWNER_RUNTIME; otherwise SP_NONE */
    uint32_t task;    /* the same, and SP_NONE also for a task that never ended */
    uint32_t region;  /* the task's, or the innermost that the program was in; or SP_NONE */
    uint16_t starved; /* of SP_OWNER_PROGRAM: the workers of its rank that were idle with no task waiting */
    uint8_t counter, owner;
    bool is_unoptimised; /* its code */
    uint8_t period;      /* 2n - 1 in stage n; 2n after it, and 0 before the first */
    /* Of time: the frames of libc, StarPU or a BLAS before the program's first; 0 if it has none. */
    uint8_t library_frames;
};

struct sp_samples {
    unsigned counters; /* a bit for each that every sampled rank has; 0 if the run was not sampled */
    unsigned stage_count;
    uint64_t lost; /* samples of time that the system could not deliver, in the whole run */
    bool has_gaps; /* so many are missing that times cannot be compared with another run's */
    SP_ARRAY(struct sp_sample) list;
    SP_ARRAY(struct sp_function) functions;
    SP_ARRAY(struct sp_stack) stacks;
    SP_ARRAY(const char *) sources; /* "src/mesh.c:120" */
};

/* "stage 2", "before stage 1" or "after stage 3". Use as `.text`. */
struct sp_shown sp_period_label(unsigned period, unsigned stage_count);

/* Fills in the stack's functions, the outermost first, and gives their number. */
size_t sp_stack_functions(const struct sp_samples *samples, uint32_t stack,
                          uint32_t functions[SP_MAX_STACK_DEPTH]);

/* The program's function that ran, or that called the library which did. Failing both, the one that ran. */
uint32_t sp_sample_own_function(const struct sp_samples *samples, const struct sp_sample *sample);

/* Copies all but the list into an empty set. Gives 0 or -ENOMEM. */
int sp_samples_copy_tables(struct sp_samples *into, const struct sp_samples *from);

void sp_samples_free(struct sp_samples *samples);

#endif
