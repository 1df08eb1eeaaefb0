#include "probe/collect/traffic.h"

#include "core/base/clock.h"

#include <pthread.h>
#include <stdatomic.h>

struct peer {
    int rank;
    int64_t sent, sent_bytes;
    int64_t timed, time, quickest, quickest_bytes; /* as in struct sp_arrivals, in nanoseconds */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool counting;
static SP_ARRAY(struct peer) peers; /* most ranks talk to few others */
static struct sp_map place_of_rank;
static int64_t uncounted;
static _Atomic bool misses_all;
static atomic_int awaited;

void sp_traffic_count(bool in_window)
{
    counting = in_window;
}

bool sp_traffic_is_counted(void)
{
    return counting;
}

static void forget_locked(void)
{
    sp_array_free(&peers);
    sp_map_free(&place_of_rank);
    uncounted = 0;
}

void sp_traffic_forget(void)
{
    pthread_mutex_lock(&lock);
    forget_locked();
    pthread_mutex_unlock(&lock);
}

static struct peer *peer_of(int rank)
{
    uint32_t place = sp_map_get(&place_of_rank, (uint64_t)rank);
    if (place != SP_NONE)
        return &peers.items[place];
    if (rank < 0 || sp_array_reserve(&peers, peers.count + 1) ||
        sp_map_put(&place_of_rank, (uint64_t)rank, (uint32_t)peers.count))
        return NULL;
    peers.items[peers.count] = (struct peer){.rank = rank};
    return &peers.items[peers.count++];
}

void sp_traffic_add_send(int destination, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    struct peer *peer = peer_of(destination);
    if (peer) {
        peer->sent++;
        peer->sent_bytes += (int64_t)bytes;
    }
    uncounted += !peer;
    pthread_mutex_unlock(&lock);
}

static int size_class(uint64_t bytes)
{
    return -__builtin_clzll(bytes | 1);
}

void sp_traffic_add_arrival(int source, uint64_t bytes, int64_t time)
{
    pthread_mutex_lock(&lock);
    struct peer *peer = peer_of(source);
    if (peer) {
        int larger = peer->timed++ ? size_class(bytes) - size_class((uint64_t)peer->quickest_bytes) : 1;
        peer->time += time;
        if (larger > 0 || (larger == 0 && time < peer->quickest)) {
            peer->quickest = time;
            peer->quickest_bytes = (int64_t)bytes;
        }
    }
    pthread_mutex_unlock(&lock);
}

void sp_traffic_miss_all(void)
{
    misses_all = true;
}

int sp_traffic_change_awaited(int change)
{
    return atomic_fetch_add_explicit(&awaited, change, memory_order_relaxed) + change;
}

bool sp_traffic_is_awaited(void)
{
    return atomic_load_explicit(&awaited, memory_order_relaxed) > 0;
}

static int compare_destinations(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_traffic *)left)->destination,
                      ((const struct sp_traffic *)right)->destination);
}

void sp_traffic_describe(struct sp_profile *profile, int rank, bool forget)
{
    pthread_mutex_lock(&lock);
    SP_EACH (peer, peers) {
        if (peer->sent)
            sp_profile_add_traffic(profile,
                                   &(struct sp_traffic){rank, peer->rank, peer->sent, peer->sent_bytes});
        if (peer->timed)
            sp_profile_add_arrivals(
                profile, &(struct sp_arrivals){rank, peer->rank, peer->timed, sp_seconds(peer->time),
                                               sp_seconds(peer->quickest), peer->quickest_bytes});
    }
    struct sp_rank *own = sp_profile_rank(profile, rank);
    if (own) {
        own->missed_messages = misses_all ? -1 : uncounted;
        own->misses_all_messages = misses_all;
    }
    if (forget)
        forget_locked();
    pthread_mutex_unlock(&lock);
    sp_array_sort(&profile->traffic, compare_destinations);
}
