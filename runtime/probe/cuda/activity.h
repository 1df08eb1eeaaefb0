/* What CUPTI tells, in our own terms. It is asked for instants of sp_clock_ns, and may give others. */
#ifndef SP_PROBE_CUDA_ACTIVITY_H
#define SP_PROBE_CUDA_ACTIVITY_H

#include "core/base/message.h"
#include "core/model/device_times.h"

/* A kernel or a copy, as the device ran it. */
struct sp_activity {
    uint32_t correlation; /* CUPTI's number of the call that enqueued it */
    int64_t start, end;   /* 0 if CUPTI could not time it */
    const char *function; /* its symbol, or NULL for a copy from one memory to another */
    int device;           /* that ran the function, or that the copy went to; the latter may be SP_HOST */
    int source;           /* of a copy */
    uint64_t bytes;
};

/* All but the first are called on any thread, CUPTI's own too, and at once. */
struct sp_activity_listener {
    void (*call)(uint32_t correlation); /* on the thread that is about to enqueue a kernel or a copy */
    void (*activity)(const struct sp_activity *activity);
    void (*loss)(uint64_t records);
    void (*failure)(const char *cause); /* CUPTI has stopped itself, for the rest of the process */
};

/* Loads CUPTI and starts it. Gives 0, or a negative errno with the cause and the cure. */
int sp_cupti_start(const struct sp_activity_listener *given, struct sp_error *error);

/* Returns once the listener has all activity so far. What is still running comes untimed. */
void sp_cupti_flush(void);

/* Leaves CUPTI free for another start, or another tool. */
void sp_cupti_stop(void);

#endif
