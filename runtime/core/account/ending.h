/* How the ranks of a run that did not end came to stop. */
#ifndef SP_CORE_ACCOUNT_ENDING_H
#define SP_CORE_ACCOUNT_ENDING_H

#include "core/model/profile.h"

/*
 * Causes come before their effects: a launcher stops the other ranks once one has died, and MPI makes those
 * abort or exit that lose their peer.
 */
enum sp_ending {
    SP_ENDING_KILLED,
    SP_ENDING_ABORTED,
    SP_ENDING_EXITED,
    SP_ENDING_STOPPED, /* on request, as by a batch system */
    SP_ENDING_UNKNOWN
};

enum sp_ending sp_ending_of(const struct sp_rank *rank);

/* The signal that ended the rank, also if a shell's exit status tells of it; or 0. */
int sp_ending_signal(const struct sp_rank *rank);

/* The rank whose death the others followed, or NULL. */
const struct sp_rank *sp_first_dead_rank(const struct sp_profile *profile);

/*
 * If the job was stopped while all of its ranks were at work: the wall time that all of their profiles cover.
 * Otherwise NAN, since workers that wait for a dead rank or in a deadlock say nothing of a program's speed.
 */
double sp_wall_until_stopped(const struct sp_profile *profile);

#endif
