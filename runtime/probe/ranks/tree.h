/* Merges the ranks' profiles over a binomial tree. It knows no MPI, so that ranks can also be simulated. */
#ifndef SP_PROBE_RANKS_TREE_H
#define SP_PROBE_RANKS_TREE_H

#include "probe/session/share.h"

/* One rank's end of a group. Messages between two ranks keep their order. The calls give 0 or not. */
struct sp_link {
    int rank, size;
    int (*send)(const struct sp_link *link, int to, const void *bytes, size_t length);
    int (*receive)(const struct sp_link *link, int from, void *bytes, size_t length);
    void *state;
};

/* -1 for rank 0. */
int sp_tree_parent(int rank);

/* The rank's child after `previous`, which is the rank itself at first; or -1. Children ascend. */
int sp_tree_next_child(const struct sp_link *link, int previous);

/*
 * Every rank calls it, and rank 0's share then holds the sum, in the order of the ranks. A rank hears from at
 * most log2(size) others. One that lacks memory still takes part, and rank 0 gets what the others could keep.
 */
void sp_tree_merge(const struct sp_link *link, struct sp_share *share);

#endif
