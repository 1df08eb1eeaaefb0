/*
 * The ranks that report together. Only ranks that measure belong to a group, and only after each has either
 * answered the roll call or made a collective call. All of these need MPI to be running, a thread that may
 * call it, and a guard.
 */
#ifndef SP_PROBE_MPI_GROUP_H
#define SP_PROBE_MPI_GROUP_H

#include "probe/mpi/real.h"
#include "probe/ranks/roll_call.h"

#include <stdio.h>

/* Collective over those ranks of the world alone. Makes them the group that merges its reports when MPI ends.
 */
void sp_group_found(struct sp_present_ranks *present);

/*
 * Collective. Makes a group of the ranks of `comm` that measure, unless one of them has a group already, and
 * returns once all have called it. Gives 0 or a negative errno.
 */
int sp_group_join(MPI_Comm comm);

/* Collective. Prints the merged report on rank 0 of `comm`, and gives every rank the outcome. */
int sp_group_report(MPI_Comm comm, FILE *stream);

/* These need neither MPI nor such a thread. */
bool sp_group_exists(void);

/* Once MPI has ended: prints what the group merged then, if this is its first rank. */
int sp_group_report_again(FILE *stream);

#endif
