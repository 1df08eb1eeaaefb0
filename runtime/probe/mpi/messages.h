/* StarPU-MPI's sends, receives and waits. */
#ifndef SP_PROBE_MPI_MESSAGES_H
#define SP_PROBE_MPI_MESSAGES_H

#include <stdbool.h>

/* Before MPI or StarPU-MPI starts. Does nothing the second time, nor without a StarPU-MPI. */
void sp_messages_watch(void);

/* Once StarPU-MPI has started: says so if its messages cannot be seen. */
void sp_messages_check(void);

#endif
