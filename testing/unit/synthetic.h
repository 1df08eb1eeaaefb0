/* Runs that are made up task by task, with a profile and a trace that agree. Times are nanoseconds. */
#ifndef SP_SYNTHETIC_H
#define SP_SYNTHETIC_H

#include "tool/analysis/diagnosis/analysis.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

enum {
    SYNTHETIC_RANKS = 4,
    SYNTHETIC_WORKERS = 64
};

/* Each rank has one thread, with the rank's number. */
struct synthetic {
    struct sp_profile profile;
    struct sp_trace trace;
    struct sp_analysis analysis;
    int workers;                /* of each rank */
    uint32_t iteration, region; /* that the next tasks get */
    int64_t clock[SYNTHETIC_RANKS], last_end[SYNTHETIC_RANKS];
    int64_t free_from[SYNTHETIC_RANKS][SYNTHETIC_WORKERS];
};

struct synthetic_task {
    enum sp_task_kind kind;
    const char *kernel; /* "work" if NULL */
    int rank;
    bool pinned; /* to `worker`; else it goes to the first that is free */
    int worker;
    int64_t time;
    int64_t release, neglect; /* before it is ready, and before a worker that is free takes it */
    uint32_t before, fetch, after;
    uint64_t bytes;
    const uint32_t *needs; /* SP_NONE is passed over */
    size_t need_count;
};

#define NEEDS(...)                                                                                           \
    .needs = (const uint32_t[]){__VA_ARGS__}, .need_count = SP_LENGTH(((uint32_t[]){__VA_ARGS__}))
#define ADD_TASK(run, ...) synthetic_add((run), &(struct synthetic_task){__VA_ARGS__})

/* These abort without memory. */
void synthetic_begin(struct synthetic *run, int ranks, int workers);
uint32_t synthetic_add(struct synthetic *run, const struct synthetic_task *wanted);

/* The rank's thread waits for one task, or with SP_NONE for all of its own. */
void synthetic_wait(struct synthetic *run, int rank, uint32_t task);

/* The tasks of a Cholesky factorisation on `tiles` x `tiles`; a gemm takes twice `time`, the others once. */
void synthetic_cholesky(struct synthetic *run, size_t tiles, int64_t time);

/* Closes the profile, with one window over everything unless the trace has some. */
void synthetic_end(struct synthetic *run);

/* Ends the run, and gives its analysis. */
const struct sp_analysis *synthetic_analyse(struct synthetic *run);
void synthetic_free(struct synthetic *run);

#endif
