/* The time that a stream of intervals covers, in bounded memory. They may overlap, and come out of order. */
#ifndef SP_PROBE_CUDA_BUSY_H
#define SP_PROBE_CUDA_BUSY_H

#include "core/base/array.h"

/* An interval that comes later than half as many others may count twice where it overlaps them. */
#define SP_BUSY_INTERVALS 65536

struct sp_busy_interval {
    int64_t start, end;
};

/* Zeroed is empty. */
struct sp_busy {
    SP_ARRAY(struct sp_busy_interval) recent;
    int64_t earlier; /* what the intervals covered that are no longer kept */
};

/* Gives 0 or -ENOMEM. */
int sp_busy_add(struct sp_busy *busy, int64_t start, int64_t end);

int64_t sp_busy_time(struct sp_busy *busy);

#endif
