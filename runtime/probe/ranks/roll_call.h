/*
 * Which ranks of a job measure, and will answer a collective call. MPI cannot tell: a message to a rank
 * without starprof would hang, or be taken for one of the program's. So ranks tell each other in files, and
 * none waits for another.
 */
#ifndef SP_PROBE_RANKS_ROLL_CALL_H
#define SP_PROBE_RANKS_ROLL_CALL_H

#include "core/store/launcher.h"

enum {
    SP_MOST_RANK_RANGES = 64
};

struct sp_present_ranks {
    int count;
    int range_count;
    int ranges[SP_MOST_RANK_RANGES][3]; /* first, last and stride, as MPI_Group_range_incl takes them */
};

/* Before MPI_Init, on a rank that measures. The rank must then call sp_roll_call_close. */
void sp_roll_call_answer(const struct sp_launch *launch);

/*
 * After MPI_Init, with the rank and size that MPI gives; with a size of 0 if MPI did not start. Gives no
 * ranks, or some that include this one. Each of those gets the same.
 */
struct sp_present_ranks sp_roll_call_close(int rank, int world_size);

#endif
