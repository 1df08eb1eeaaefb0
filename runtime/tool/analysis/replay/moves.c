/*
 * How tasks move between kinds of worker in a replay. Each waits for one kind. A worker with nothing to do
 * takes one from another kind if it would end it sooner, and of those the one that suits it best.
 */
#include "tool/analysis/replay/state.h"

#include <string.h>

/* Kinds whose prices for a class are this close are as good as each other, and the faster gets it. */
#define SAME_PRICE 1.02

static const struct sp_kinds *kinds_of(const struct sp_replay *replay)
{
    return &replay->plan->schedule->kinds;
}

static uint32_t kind_of(const struct sp_replay *replay, const struct sp_replay_pool *pool)
{
    return replay->plan->pools.items[pool - replay->pools.items].kind;
}

/* The pool of that kind on the task's rank, if it has workers that can run the task. Otherwise NULL. */
static struct sp_replay_pool *able_pool(const struct sp_replay *replay, uint32_t task, size_t kind)
{
    uint32_t pool = sp_plan_able_pool(replay->plan, task, kind);
    return pool != SP_NONE && replay->pools.items[pool].workers ? &replay->pools.items[pool] : NULL;
}

static double class_time(const struct sp_replay *replay, uint32_t task, size_t kind)
{
    return (double)sp_class_time(kinds_of(replay), sp_class_of(kinds_of(replay), task), kind);
}

const struct sp_plan_node *sp_replay_node_on(const struct sp_replay *replay, uint32_t task, uint32_t pool)
{
    const struct sp_kinds *kinds = kinds_of(replay);
    if (pool == replay->nodes[task].pool || !sp_replay_may_move(replay, task))
        return &replay->nodes[task];
    uint32_t kind = replay->plan->pools.items[pool].kind;
    return &replay->plan->typical.items[sp_class_of(kinds, task) * kinds->count + kind];
}

/* For how long the task holds one of the pool's workers. */
static double cost_on(const struct sp_replay *replay, uint32_t task, const struct sp_replay_pool *pool)
{
    const struct sp_plan_node *node = sp_replay_node_on(replay, task, (uint32_t)(pool - replay->pools.items));
    return (double)(sp_cost_before(&replay->scenario, node, task) +
                    sp_replay_kernel_time(replay, node, task) + sp_cost_after(&replay->scenario, node, task));
}

static bool has_idle_worker(const struct sp_replay_pool *pool)
{
    return pool->busy < pool->workers;
}

/* Without prices, as when the task's own kind has lost its workers, that is its fastest kind. */
static struct sp_replay_pool *best_pool(const struct sp_replay *replay, uint32_t task)
{
    const double *prices = replay->scenario.prices;
    struct sp_replay_pool *best = NULL;
    double best_price = 0, best_time = 0;
    for (size_t kind = 0; kind < kinds_of(replay)->count; kind++) {
        struct sp_replay_pool *pool = able_pool(replay, task, kind);
        double time = class_time(replay, task, kind), price = prices ? prices[kind] * time : 0;
        if (pool && (!best || (time < best_time ? price <= SAME_PRICE * best_price
                                                : SAME_PRICE * price < best_price))) {
            best = pool;
            best_price = price;
            best_time = time;
        }
    }
    /* The prices know nothing of dependencies, which may leave a faster kind idle. */
    for (size_t kind = 0; kind < kinds_of(replay)->count; kind++) {
        struct sp_replay_pool *pool = able_pool(replay, task, kind);
        if (pool && has_idle_worker(pool) && class_time(replay, task, kind) < best_time) {
            best = pool;
            best_time = class_time(replay, task, kind);
        }
    }
    return best;
}

struct sp_replay_pool *sp_replay_home_of(const struct sp_replay *replay, uint32_t task)
{
    struct sp_replay_pool *own = sp_replay_pool_of(replay, task);
    return replay->scenario.prices || !own->workers ? best_pool(replay, task) : own;
}

bool sp_replay_suits_others(const struct sp_replay *replay, uint32_t task, const struct sp_replay_pool *home)
{
    const double *prices = replay->scenario.prices;
    uint32_t own = kind_of(replay, home);
    for (size_t kind = 0; prices && kind < kinds_of(replay)->count; kind++)
        if (kind != own && able_pool(replay, task, kind) &&
            prices[kind] * class_time(replay, task, kind) <=
                SAME_PRICE * prices[own] * class_time(replay, task, own))
            return true;
    return false;
}

/* A faster kind takes the most urgent task of a class, and a slower kind the least urgent. */
static sp_entry stealable_entry(const struct sp_replay *replay, uint32_t task, size_t from, size_t to)
{
    float slowness = (float)((class_time(replay, task, to) + 1) / (class_time(replay, task, from) + 1));
    uint32_t ordered, order = replay->nodes[task].order;
    memcpy(&ordered, &slowness, sizeof ordered);
    return sp_entry_of(sp_map_pair(ordered, slowness < 1 ? order : ~order), task);
}

void sp_replay_enqueued(struct sp_replay *replay, struct sp_replay_pool *pool, uint32_t task)
{
    pool->queued += cost_on(replay, task, pool);
    if (!sp_replay_may_move(replay, task))
        return;
    uint32_t from = kind_of(replay, pool);
    replay->queues.items[task] = (uint8_t)(from + 1);
    for (size_t kind = 0; kind < kinds_of(replay)->count; kind++) {
        struct sp_replay_pool *other = kind == from ? NULL : able_pool(replay, task, kind);
        if (!other)
            continue;
        replay->failed |= sp_heap_push(&other->stealable, stealable_entry(replay, task, from, kind)) != 0;
        if (has_idle_worker(other) && !other->will_steal)
            sp_replay_schedule(replay, replay->now, SP_POOL_STEALS, (uint32_t)(other - replay->pools.items));
        other->will_steal |= has_idle_worker(other);
    }
}

void sp_replay_dequeued(struct sp_replay *replay, struct sp_replay_pool *pool, uint32_t task)
{
    pool->queued -= cost_on(replay, task, pool);
    if (sp_replay_may_move(replay, task))
        replay->queues.items[task] = 0;
}

uint32_t sp_replay_steal(struct sp_replay *replay, struct sp_replay_pool *thief)
{
    while (thief->stealable.count && !replay->queues.items[(uint32_t)thief->stealable.items[0]])
        sp_heap_pop(&thief->stealable);
    if (!thief->stealable.count)
        return SP_NONE;
    uint32_t task = (uint32_t)thief->stealable.items[0];
    struct sp_replay_pool *victim = able_pool(replay, task, replay->queues.items[task] - 1U);
    double own = cost_on(replay, task, victim);
    double ahead = victim->queued - own + victim->busy_until - (double)victim->busy * (double)replay->now;
    if (cost_on(replay, task, thief) >= ahead / victim->workers + own)
        return SP_NONE;
    sp_replay_dequeued(replay, victim, task);
    return task;
}
