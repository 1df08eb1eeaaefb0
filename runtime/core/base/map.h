/* A hash map from 64-bit keys to 32-bit values. A zeroed one is empty. Not thread-safe. */
#ifndef SP_CORE_BASE_MAP_H
#define SP_CORE_BASE_MAP_H

#include "core/base/array.h"

struct sp_map_slot {
    uint64_t key;
    uint32_t value_plus_one; /* 0 in a free slot */
};

struct sp_map {
    struct sp_map_slot *slots;
    size_t count, capacity; /* the capacity is 0 or a power of two */
};

static inline uint64_t sp_map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline struct sp_map_slot *sp_map_slot_of(const struct sp_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = (size_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15U) >> 32) & mask;
    while (map->slots[at].value_plus_one && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* The key's value, or SP_NONE. */
static inline uint32_t sp_map_get(const struct sp_map *map, uint64_t key)
{
    return map->capacity ? sp_map_slot_of(map, key)->value_plus_one - 1 : SP_NONE;
}

/* Sets or replaces the key's value, which is not SP_NONE. Gives 0 or -ENOMEM. */
int sp_map_put(struct sp_map *map, uint64_t key, uint32_t value);

void sp_map_free(struct sp_map *map);

#endif
