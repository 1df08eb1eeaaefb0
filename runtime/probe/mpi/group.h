/* The ranks that report together. All of these need MPI to be running, and a thread that may call it. */
#ifndef SP_PROBE_MPI_GROUP_H
#define SP_PROBE_MPI_GROUP_H

#include "probe/mpi/real.h"

#include <stdio.h>

/*
 * Collective. Makes the ranks of `comm` the group that merges its reports when MPI ends, unless one of them
 * has a group already, and returns once all have called it. Gives 0 or a negative errno.
 */
int sp_group_join(MPI_Comm comm);

/* Collective. Prints the merged report on rank 0 of `comm`, and gives every rank the outcome. */
int sp_group_report(MPI_Comm comm, FILE *stream);

/* These need neither MPI nor such a thread. */
bool sp_group_exists(void);

/* Once MPI has ended: prints what the group merged then, if this is its rank 0. */
int sp_group_report_again(FILE *stream);

#endif
