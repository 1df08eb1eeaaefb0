/* The ranks of the program's communicators, as MPI_COMM_WORLD numbers them. */
#ifndef SP_MPI_PEERS_H
#define SP_MPI_PEERS_H

#include "mpi/real.h"

struct sp_peer {
    int rank;        /* negative if it is not known, as for MPI_ANY_SOURCE */
    int64_t channel; /* tells communicators of other members apart, alike on all of them */
};

/* From any thread. MPI is asked once for each communicator, in calls that send nothing. */
struct sp_peer sp_peer_of(MPI_Comm comm, int rank);

#endif
