#include "core/base/map.h"

static int grow(struct sp_map *map)
{
    struct sp_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return -ENOMEM;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value_plus_one)
            *sp_map_slot_of(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return 0;
}

int sp_map_put(struct sp_map *map, uint64_t key, uint32_t value)
{
    if (2 * map->count >= map->capacity && grow(map))
        return -ENOMEM;
    struct sp_map_slot *slot = sp_map_slot_of(map, key);
    map->count += !slot->value_plus_one;
    *slot = (struct sp_map_slot){.key = key, .value_plus_one = value + 1};
    return 0;
}

void sp_map_free(struct sp_map *map)
{
    free(map->slots);
    *map = (struct sp_map){0};
}
