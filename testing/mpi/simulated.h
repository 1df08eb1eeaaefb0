/* Any number of ranks in one process. They take turns, children first, each on a clock of its own. */
#ifndef SIMULATED_H
#define SIMULATED_H

#include "probe/ranks/tree.h"

struct simulation {
    int size;
    void (*fill)(struct sp_share *share, int rank, const struct simulation *simulation);
    unsigned seed;

    /* The outcome. */
    struct sp_share merged;
    double seconds;   /* until rank 0 has it all, if each rank had a core and messages took no time */
    int most_senders; /* that any rank heard from */
    size_t unread;    /* bytes that were sent and not received */
};

void simulate(struct simulation *simulation);

#endif
