/*
 * Samples of threads that are asleep. Perf events give an ordinary user no address for a switch, since that
 * happens in the operating system. So the threads that went to sleep are looked at through /proc, now and
 * then.
 */
#ifndef SP_TOOL_SAMPLING_SLEEPERS_H
#define SP_TOOL_SAMPLING_SLEEPERS_H

#include "core/base/map.h"
#include "tool/sampling/events.h"

#define SP_SLEEPER_STACK_WORDS 1024

struct sp_sleeper {
    uint32_t process, thread;
    int64_t sampled, unsampled; /* nanoseconds of its present sleep */
};

/* A zeroed set is empty. */
struct sp_sleepers {
    SP_ARRAY(struct sp_sleeper) list;
    struct sp_map index;
    unsigned new_sleeps; /* since the last round */
    int64_t round_began, due, hurries_until;
    int64_t used_before; /* the sampler's processor time when the round began */
    size_t next;
    unsigned short seed[3];
    uint64_t stack[SP_SLEEPER_STACK_WORDS];
};

/* The thread has given up its core. Gives 0 or -ENOMEM. */
int sp_sleepers_add(struct sp_sleepers *sleepers, uint32_t process, uint32_t thread);

/* Begins a round of looks, unless `due` is still to come. */
bool sp_sleepers_begin_round(struct sp_sleepers *sleepers);

/* False after the round's last sample. What the record points to lasts until the next call. */
bool sp_sleepers_next(struct sp_sleepers *sleepers, struct sp_perf_record *record);

void sp_sleepers_free(struct sp_sleepers *sleepers);

#endif
