/* What this rank has asked StarPU-MPI to send, inside windows. From any thread. */
#ifndef SP_PROBE_COLLECT_TRAFFIC_H
#define SP_PROBE_COLLECT_TRAFFIC_H

#include "core/model/profile.h"

void sp_traffic_count(bool in_window);
void sp_traffic_forget(void);

/* The destination is a rank of MPI_COMM_WORLD, or negative if it is not known. */
void sp_traffic_add(int destination, uint64_t bytes);

/* Messages cannot be seen at all, for the rest of the process. */
void sp_traffic_miss_all(void);

void sp_traffic_describe(struct sp_profile *profile, int rank, bool forget);

#endif
