/* Stored runs of any size, written as the probe would: each thread's records in frames of its own. */
#ifndef SP_SIMULATED_JOB_H
#define SP_SIMULATED_JOB_H

#include <stddef.h>
#include <stdint.h>

enum job_shape {
    JOB_CHAIN,    /* each task updates one handle */
    JOB_JOIN,     /* a thousand independent tasks, then one that reads all their data, and again */
    JOB_CHOLESKY, /* all submitted at once; `tasks` is rounded up to a whole matrix */
    JOB_HALO,     /* in each step, a rank sends a block to the next, and receives one */
    JOB_STARVED,  /* the program takes longer to make a task than a worker to run it */
    JOB_RANDOM,   /* stages of random accesses, with waits, pauses, regions and iterations */
    JOB_SHAPES,
    /* These are for tests of their own. */
    JOB_LATE_ENDS, /* as JOB_RANDOM, but some kernels' ends are stamped long after their data was released */
    JOB_STALLED    /* a chain, whose middle task takes a hundred times as long as all the others */
};

extern const char *const job_shape_names[JOB_SHAPES];

struct simulated_job {
    enum job_shape shape;
    int ranks, workers; /* at most 16 workers */
    uint64_t tasks;     /* of each rank */
    int64_t task_time;  /* nanoseconds, give or take a quarter */
    size_t frame_size;  /* bytes; 0 for the probe's */
    uint64_t seed;
};

/* What the simulation itself knows. */
struct job_truth {
    uint64_t tasks, longest_chain; /* the chain within one rank */
    int64_t work, critical_path;
};

/* Fills an existing folder. It aborts on any failure. */
struct job_truth simulate_job(const char *folder, const struct simulated_job *job);

#endif
