#ifndef SP_PROBE_MPI_DECIDE_H
#define SP_PROBE_MPI_DECIDE_H

#include "probe/mpi/real.h"

/* Whether rank `me` has something to do for a task that runs elsewhere. Ask before the task is inserted. */
bool sp_task_concerns(const struct starpu_data_descr *accesses, int count, int me);

#endif
