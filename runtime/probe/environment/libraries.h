/* Finds the BLAS, LAPACK, MPI and OpenMP libraries of this process, also those that come and go. */
#ifndef SP_PROBE_ENVIRONMENT_LIBRARIES_H
#define SP_PROBE_ENVIRONMENT_LIBRARIES_H

#include "core/model/profile.h"

/* When StarPU starts, and for a report. It waits for any dlopen to end, so a worker must not call it. */
void sp_libraries_find(void);

/*
 * On a worker, before some of its kernels. A solver may set its BLAS's threads just around its tasks, so only
 * then is their number worth asking. Most calls return at once. Keeps errno and the floating-point state.
 */
void sp_libraries_watch(int64_t now);

void sp_libraries_describe(struct sp_profile *profile, int rank);

#endif
