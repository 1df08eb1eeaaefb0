#include "mpi/peers.h"

#include <pthread.h>

struct members {
    struct members *next;
    MPI_Comm comm;
    int64_t channel;
    int count;
    int ranks[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct members *known;

/* MPI gives the handle of a freed communicator to the next. */
static int forget(MPI_Comm comm, int key, void *members, void *state)
{
    (void)comm, (void)key, (void)state;
    pthread_mutex_lock(&lock);
    struct members **place = &known;
    while (*place && *place != members)
        place = &(*place)->next;
    if (*place)
        *place = (*place)->next;
    pthread_mutex_unlock(&lock);
    free(members);
    return MPI_SUCCESS;
}

static void translate(struct members *members)
{
    MPI_Group group, world;
    sp_mpi.Comm_group(members->comm, &group);
    sp_mpi.Comm_group(MPI_COMM_WORLD, &world);
    uint32_t hash = 0;
    for (int rank = 0; rank < members->count; rank++) {
        if (sp_mpi.Group_translate_ranks(group, 1, &rank, world, &members->ranks[rank]) ||
            members->ranks[rank] == MPI_UNDEFINED)
            members->ranks[rank] = -1;
        hash = (hash + (uint32_t)members->ranks[rank] + 1) * 0x9e3779b1U;
    }
    members->channel = hash;
    sp_mpi.Group_free(&group);
    sp_mpi.Group_free(&world);
}

/* Under the lock. NULL for an inter-communicator, or without memory. */
static struct members *learn(MPI_Comm comm)
{
    int count = 0, is_inter = 0;
    if (sp_mpi.Comm_test_inter(comm, &is_inter) || is_inter || sp_mpi.Comm_size(comm, &count))
        return NULL;
    struct members *members = malloc(sizeof *members + (size_t)count * sizeof *members->ranks);
    if (!members || sp_mpi_call_when_freed(comm, forget, members)) {
        free(members);
        return NULL;
    }
    *members = (struct members){.next = known, .comm = comm, .count = count};
    translate(members);
    return known = members;
}

struct sp_peer sp_peer_of(MPI_Comm comm, int rank)
{
    struct sp_peer peer = {.rank = rank};
    if (comm == MPI_COMM_WORLD)
        return peer;
    pthread_mutex_lock(&lock);
    struct members *members = known;
    while (members && members->comm != comm)
        members = members->next;
    if (!members)
        members = learn(comm);
    peer.rank = members && rank >= 0 && rank < members->count ? members->ranks[rank] : -1;
    peer.channel = members ? members->channel : 0;
    pthread_mutex_unlock(&lock);
    return peer;
}
