/* This rank's messages inside windows, and whether it awaits one. From any thread. */
#ifndef SP_PROBE_COLLECT_TRAFFIC_H
#define SP_PROBE_COLLECT_TRAFFIC_H

#include "core/model/profile.h"

void sp_traffic_count(bool in_window);
bool sp_traffic_is_counted(void);
void sp_traffic_forget(void);

/* Ranks are those of MPI_COMM_WORLD, or negative if they are not known. The time is in nanoseconds. */
void sp_traffic_add_send(int destination, uint64_t bytes);
void sp_traffic_add_arrival(int source, uint64_t bytes, int64_t time);

/* Messages cannot be seen at all, for the rest of the process. */
void sp_traffic_miss_all(void);

/* The program has asked for a message (1), or such a request has ended (-1). Gives how many are awaited. */
int sp_traffic_change_awaited(int change);

/*
 * Whether a receive has been asked of StarPU-MPI and has not ended; false without MPI. It is one load. A
 * program that inserts its tasks ahead asks for their data ahead too. Sends do not count, since most of those
 * that have been asked for still wait for a task of this rank.
 */
bool sp_traffic_is_awaited(void);

void sp_traffic_describe(struct sp_profile *profile, int rank, bool forget);

#endif
