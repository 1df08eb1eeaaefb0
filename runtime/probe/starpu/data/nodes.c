#include "probe/starpu/data/nodes.h"

#include "probe/collect/runtime.h"
#include "probe/starpu/data.h"
#include "probe/starpu/data/buses.h"
#include "probe/starpu/data/copies.h"
#include "probe/starpu/data/interfaces.h"
#include "probe/starpu/trace.h"

/*
 * The trace gets a reading that differs from the last by this part of the peak, but after the last at least
 * so long, unless it is a new peak. A program that allocates for each task then adds no record for each.
 */
#define VISIBLE_PART 128
#define READING_PERIOD_NS 1000000

static struct node {
    alignas(SP_CACHE_LINE) _Atomic int64_t peak; /* -1 until there is a reading */
    _Atomic int64_t recorded, recorded_at;
    _Atomic int64_t limit;
    char name[32];
    alignas(SP_CACHE_LINE) _Atomic int64_t refetched;
} nodes[STARPU_MAXNODES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all that is not atomic */
static bool running;
static unsigned most_nodes; /* in any run of StarPU in this process */
static atomic_uint node_count;
static atomic_bool in_window, readings_due;

atomic_bool sp_several_nodes;

/* -1 if it is not known. */
static int64_t used_on(unsigned id)
{
#if SP_STARPU_1_4
    return (int64_t)sp_real.memory_get_used(id);
#else
    int64_t limit = atomic_load_explicit(&nodes[id].limit, memory_order_relaxed);
    return limit < 0 ? -1 : limit - sp_real.memory_get_available(id);
#endif
}

static __attribute__((noinline)) void take_reading(unsigned id, int64_t used, bool is_due)
{
    struct node *node = &nodes[id];
    int64_t peak = atomic_load_explicit(&node->peak, memory_order_relaxed);
    while (used > peak && !atomic_compare_exchange_weak(&node->peak, &peak, used))
        continue;
    if (!sp_recorder_is_on() || used < 0)
        return;
    int64_t change = llabs(used - atomic_load_explicit(&node->recorded, memory_order_relaxed));
    if (!is_due && change <= peak / VISIBLE_PART)
        return;
    int64_t now = sp_clock_ns();
    if (!is_due && used <= peak && now - node->recorded_at < READING_PERIOD_NS)
        return;
    node->recorded = used;
    node->recorded_at = now;
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_USE, .use = {now, id, used}});
}

static inline void read_node(unsigned id, bool is_due)
{
    int64_t used = used_on(id);
    bool is_news =
        used > atomic_load_explicit(&nodes[id].peak, memory_order_relaxed) ||
        (sp_recorder_is_on() && used != atomic_load_explicit(&nodes[id].recorded, memory_order_relaxed));
    if (is_due || is_news)
        take_reading(id, used, is_due);
}

static __attribute__((noinline)) void read_all(bool is_due)
{
    for (unsigned id = 0; in_window && id < node_count; id++)
        read_node(id, is_due);
}

/* Under the lock. A disk has its node for a moment before it has its size. */
static void find_nodes(void)
{
    unsigned count = running ? sp_real.memory_nodes_get_count() : 0;
    for (unsigned id = 0; id < count && id < STARPU_MAXNODES; id++) {
        struct node *node = &nodes[id];
        int64_t limit = sp_real.memory_get_total(id);
        if (id < node_count && limit == node->limit)
            continue;
        if (id >= most_nodes) {
            node->peak = -1;
            most_nodes = id + 1;
        }
        node->limit = limit;
        sp_real.memory_node_get_name(id, node->name, sizeof node->name);
        sp_recorder_add_text((struct sp_record){.type = SP_RECORD_NODE, .node = {id, 0, id, limit}},
                             node->name);
        if (id >= node_count)
            node_count = id + 1;
    }
    sp_several_nodes = node_count > 1;
}

void sp_nodes_read(unsigned node)
{
    if (!atomic_load_explicit(&in_window, memory_order_relaxed) || node >= node_count)
        return;
    if (atomic_load_explicit(&readings_due, memory_order_relaxed) && atomic_exchange(&readings_due, false))
        read_all(true);
    else
        read_node(node, false);
}

bool sp_nodes_count_copy(unsigned source, unsigned destination, uint64_t refetched_bytes)
{
    if (source >= node_count || destination >= node_count) {
        pthread_mutex_lock(&lock);
        find_nodes();
        pthread_mutex_unlock(&lock);
    }
    if (!in_window || destination >= STARPU_MAXNODES)
        return false;
    if (refetched_bytes)
        nodes[destination].refetched += (int64_t)refetched_bytes;
    sp_nodes_read(source);
    sp_nodes_read(destination);
    return true;
}

void sp_data_attach(void)
{
    sp_buses_attach();
    sp_copies_stop(); /* of an earlier StarPU, as it shut down */
    sp_interfaces_chain_builtin();
    pthread_mutex_lock(&lock);
    running = true;
    readings_due = true;
    node_count = 0;
    find_nodes();
    pthread_mutex_unlock(&lock);
}

/* Under the lock. */
static void catch_up(void)
{
    if (!running || !sp_starpu_is_measured())
        return;
    find_nodes();
    read_all(false);
    sp_data_poll(false);
}

void sp_data_stop(void)
{
    sp_buses_stop();
    pthread_mutex_lock(&lock);
    catch_up();
    running = false;
    pthread_mutex_unlock(&lock);
    sp_copies_stop();
}

void sp_data_detach(void)
{
    sp_buses_detach();
}

void sp_runtime_count(bool now_in_window)
{
    sp_buses_count(now_in_window);
    pthread_mutex_lock(&lock);
    catch_up();
    in_window = now_in_window;
    readings_due = now_in_window;
    pthread_mutex_unlock(&lock);
}

static void forget_figures(void)
{
    for (unsigned id = 0; id < most_nodes; id++) {
        nodes[id].peak = -1;
        nodes[id].refetched = 0;
    }
    readings_due = true;
}

void sp_runtime_forget(void)
{
    sp_buses_forget();
    pthread_mutex_lock(&lock);
    forget_figures();
    pthread_mutex_unlock(&lock);
}

void sp_data_describe(struct sp_profile *profile, int rank, bool forget)
{
    sp_buses_describe(profile, rank, forget);
    pthread_mutex_lock(&lock);
    catch_up();
    for (unsigned id = 0; id < most_nodes; id++) {
        struct sp_memory_node *row = sp_profile_memory_node(profile, rank, (int)id);
        if (!row)
            break;
        row->name = sp_profile_text(profile, nodes[id].name);
        row->peak = nodes[id].peak;
        row->limit = nodes[id].limit;
        row->refetched = nodes[id].refetched;
    }
    if (most_nodes > 1 && sp_interfaces_missed())
        sp_profile_add_note(profile, "A data interface of the program is constant, or one too many: its "
                                     "transfers count on the buses, but not in a trace or as fetched again.");
    if (forget)
        forget_figures();
    pthread_mutex_unlock(&lock);
}
