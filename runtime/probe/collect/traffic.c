#include "probe/collect/traffic.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool counting;
static SP_ARRAY(struct sp_traffic) rows; /* most ranks talk to few others */
static struct sp_map row_of_destination;
static int64_t uncounted;
static _Atomic bool misses_all;
static atomic_int awaited;

void sp_traffic_count(bool in_window)
{
    pthread_mutex_lock(&lock);
    counting = in_window;
    pthread_mutex_unlock(&lock);
}

static void forget_locked(void)
{
    sp_array_free(&rows);
    sp_map_free(&row_of_destination);
    uncounted = 0;
}

void sp_traffic_forget(void)
{
    pthread_mutex_lock(&lock);
    forget_locked();
    pthread_mutex_unlock(&lock);
}

static struct sp_traffic *row_for(int destination)
{
    uint32_t index = sp_map_get(&row_of_destination, (uint64_t)destination);
    if (index != SP_NONE)
        return &rows.items[index];
    if (sp_array_reserve(&rows, rows.count + 1) ||
        sp_map_put(&row_of_destination, (uint64_t)destination, (uint32_t)rows.count))
        return NULL;
    rows.items[rows.count] = (struct sp_traffic){.destination = destination};
    return &rows.items[rows.count++];
}

void sp_traffic_add(int destination, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    struct sp_traffic *row = counting && destination >= 0 ? row_for(destination) : NULL;
    if (row) {
        row->messages++;
        row->bytes += (int64_t)bytes;
    }
    uncounted += counting && !row;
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
    SP_EACH (row, rows) {
        row->rank = rank;
        sp_profile_add_traffic(profile, row);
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
