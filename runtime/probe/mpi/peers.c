#include "probe/mpi/peers.h"

#include "core/base/guard.h"
#include "core/base/map.h"

#include <pthread.h>

struct members {
    struct members *next;
    MPI_Comm comm;
    int64_t channel;
    int count;
    int ranks[]; /* of the other group, for an inter-communicator */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct members *known;   /* the last one used comes first */
static struct sp_map creations; /* how many communicators each set of members has created */
static atomic_bool is_watching;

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

/* Fills `ranks` unless it is NULL, frees the group, and gives a hash of its members. */
static uint32_t translate(MPI_Group group, int count, int *ranks)
{
    MPI_Group world;
    sp_mpi.Comm_group(MPI_COMM_WORLD, &world);
    uint32_t hash = 0;
    for (int rank = 0; rank < count; rank++) {
        /* Open MPI searches the world for each rank, which a duplicate of the world can spare it. */
        int found = rank;
        if (group != world &&
            (sp_mpi.Group_translate_ranks(group, 1, &rank, world, &found) || found == MPI_UNDEFINED))
            found = -1;
        if (ranks)
            ranks[rank] = found;
        hash = (hash + (uint32_t)found + 1) * 0x9e3779b1U;
        hash ^= hash >> 15;
    }
    sp_mpi.Group_free(&group);
    sp_mpi.Group_free(&world);
    return hash;
}

/* Its channel is a hash of the members so far. NULL without memory. */
static struct members *ask_mpi(MPI_Comm comm)
{
    int own_count = 0, count = 0, is_inter = 0;
    if (sp_mpi.Comm_test_inter(comm, &is_inter) || sp_mpi.Comm_size(comm, &own_count) ||
        (is_inter ? sp_mpi.Comm_remote_size : sp_mpi.Comm_size)(comm, &count))
        return NULL;
    struct members *members = malloc(sizeof *members + (size_t)count * sizeof *members->ranks);
    if (!members || sp_mpi_call_when_freed(comm, forget, members)) {
        free(members);
        return NULL;
    }
    *members = (struct members){.comm = comm, .count = count};
    MPI_Group group;
    sp_mpi.Comm_group(comm, &group);
    members->channel = translate(group, own_count, is_inter ? NULL : members->ranks);
    if (is_inter) {
        sp_mpi.Comm_remote_group(comm, &group);
        members->channel += translate(group, count, members->ranks);
    }
    return members;
}

/* Members create their communicators together, so all of them count those of one set alike. */
static void learn(MPI_Comm comm, bool is_new)
{
    SP_GUARD_BLOCK;
    struct members *members = ask_mpi(comm);
    if (!members)
        return;
    pthread_mutex_lock(&lock);
    if (is_new) {
        uint32_t before = sp_map_get(&creations, (uint64_t)members->channel);
        uint32_t count = before == SP_NONE ? 1 : before + 1;
        sp_map_put(&creations, (uint64_t)members->channel, count);
        members->channel += count;
    }
    members->next = known;
    known = members;
    pthread_mutex_unlock(&lock);
}

/* Fills the peer if the communicator is known. */
static bool is_known(MPI_Comm comm, int rank, struct sp_peer *peer)
{
    if (comm == MPI_COMM_WORLD) {
        *peer = (struct sp_peer){.rank = rank};
        return true;
    }
    pthread_mutex_lock(&lock);
    struct members **place = &known;
    while (*place && (*place)->comm != comm)
        place = &(*place)->next;
    struct members *members = *place;
    if (members) {
        *peer = (struct sp_peer){rank >= 0 && rank < members->count ? members->ranks[rank] : -1,
                                 members->channel};
        *place = members->next;
        members->next = known;
        known = members;
    }
    pthread_mutex_unlock(&lock);
    return members;
}

bool sp_peers_are_known(MPI_Comm comm)
{
    return is_known(comm, 0, &(struct sp_peer){0});
}

void sp_peers_learn(MPI_Comm comm)
{
    learn(comm, false);
}

struct sp_peer sp_peer_of(MPI_Comm comm, int rank)
{
    struct sp_peer peer = {.rank = -1};
    int level;
    if (!is_known(comm, rank, &peer) && !sp_mpi.Query_thread(&level) && level == MPI_THREAD_MULTIPLE) {
        learn(comm, false);
        is_known(comm, rank, &peer);
    }
    return peer;
}

void sp_peers_watch(void)
{
    is_watching = true;
}

static int created(int status, const MPI_Comm *comm)
{
    int saved_errno = errno;
    if (!status && is_watching && *comm != MPI_COMM_NULL && sp_mpi.core->is_wanted())
        learn(*comm, true);
    errno = saved_errno;
    return status;
}

/* The standard fixes these prototypes. The handles before the new communicator differ by MPI, so are words.
 */
#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_8(type) WORDS_5(type), type f, type g, type h
#define WORDS_9(type) WORDS_8(type), type i
#define CREATES(name, words)                                                                                 \
    SP_STAND_IN_UNCHECKED(int, name, WORDS_##words(uintptr_t), MPI_Comm *comm)                               \
    {                                                                                                        \
        return created(SP_NEXT(name)(WORDS_##words(), comm), comm);                                          \
    }

CREATES(MPI_Comm_dup, 1)
CREATES(MPI_Comm_dup_with_info, 2)
CREATES(MPI_Comm_create, 2)
CREATES(MPI_Comm_create_group, 3)
CREATES(MPI_Comm_split, 3)
CREATES(MPI_Comm_split_type, 4)
CREATES(MPI_Cart_create, 5)
CREATES(MPI_Cart_sub, 2)
CREATES(MPI_Graph_create, 5)
CREATES(MPI_Dist_graph_create, 8)
CREATES(MPI_Dist_graph_create_adjacent, 9)
CREATES(MPI_Intercomm_create, 5)
CREATES(MPI_Intercomm_merge, 2)
