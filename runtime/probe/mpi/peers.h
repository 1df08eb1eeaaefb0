/* The ranks of the program's communicators, as MPI_COMM_WORLD numbers them. */
#ifndef SP_PROBE_MPI_PEERS_H
#define SP_PROBE_MPI_PEERS_H

#include "probe/mpi/real.h"

struct sp_peer {
    int rank;        /* negative if it is not known, as for MPI_ANY_SOURCE */
    int64_t channel; /* tells communicators apart, with the same number on all of their members */
};

/* From now on, learns each communicator inside the call that creates it, where MPI may be called. */
void sp_peers_watch(void);

bool sp_peers_are_known(MPI_Comm comm);

/* For one that was created unseen, as by Fortran. On a thread that may call MPI; it sends nothing. */
void sp_peers_learn(MPI_Comm comm);

/* From any thread. It calls MPI only at MPI_THREAD_MULTIPLE, for a communicator that is not known. */
struct sp_peer sp_peer_of(MPI_Comm comm, int rank);

#endif
