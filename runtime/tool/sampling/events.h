/* Linux's perf events for all that a process starts from now on, as records in the order of their time. */
#ifndef SP_TOOL_SAMPLING_EVENTS_H
#define SP_TOOL_SAMPLING_EVENTS_H

#include "core/base/message.h"
#include "tool/model/samples.h"
#include "tool/symbols/unwind.h"

#include <sys/types.h>

enum sp_perf_kind {
    SP_PERF_SAMPLE,
    SP_PERF_MAPPING, /* of executable memory */
    SP_PERF_EXEC,
    SP_PERF_BIRTH, /* of a thread or a process */
};

struct sp_perf_sample {
    enum sp_counter counter;
    uint64_t weight; /* nanoseconds or events */
    uint64_t address;
    struct sp_stack_copy stack; /* of time and of sleep */
    bool falls_asleep;          /* of a switch: the thread gave up its core itself */
    const char *system_call;    /* that a thread sleeps in, or NULL */
};

struct sp_perf_mapping {
    uint64_t start, length, offset, inode;
    const char *path;
};

struct sp_perf_record {
    enum sp_perf_kind kind;
    uint32_t process, thread;
    int64_t instant; /* on the monotonic clock */
    union {
        struct sp_perf_sample sample;
        struct sp_perf_mapping mapping;
        struct {
            uint32_t process, thread;
        } parent;
    };
};

/* Records that found their buffer full. Counts have buffers of their own, so a flood of them costs no sample
 * of time. */
struct sp_perf_losses {
    uint64_t of_time, of_counts;
};

struct sp_events;

/*
 * Watches the later children of `parent`, each from its exec on; never `parent` itself. NULL with the error
 * set, which then has the cure.
 */
struct sp_events *sp_events_open(pid_t parent, struct sp_error *error);
void sp_events_close(struct sp_events *events);

/* A bit for each counter that this machine has. */
unsigned sp_events_counters(const struct sp_events *events);

/* Sleeps until a buffer is a quarter full, or for a moment, or until the instant `until`. Tells whether
 * `descriptor` can be read or was closed.
 */
bool sp_events_wait(struct sp_events *events, int descriptor, int64_t until);

/* Takes all that has happened up to now, for sp_events_next. Gives 0 or -ENOMEM. */
int sp_events_gather(struct sp_events *events);

/* False after the last that was gathered. What the record points to lasts until the next gathering. */
bool sp_events_next(struct sp_events *events, struct sp_perf_record *record);

/* Those since the last call. */
struct sp_perf_losses sp_events_take_losses(struct sp_events *events);

#endif
