#include "core/base/address_map.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

/* The slot's node, after adding it if `adds` is set. */
static sp_slot *node_at(sp_slot *slot, const void *address, bool adds)
{
    void *node = atomic_load_explicit(slot, memory_order_acquire);
    if (node || !adds)
        return node;
    int saved_errno = errno;
    sp_slot *fresh = calloc((1U << SP_ADDRESS_BITS) + 1, sizeof *fresh);
    errno = saved_errno;
    if (!fresh)
        return NULL;
    atomic_init(&fresh[1U << SP_ADDRESS_BITS],
                (void *)sp_address_stretch(address)); // NOLINT(performance-no-int-to-ptr)
    if (atomic_compare_exchange_strong(slot, &node, fresh))
        return fresh;
    free((void *)fresh);
    return node;
}

static sp_slot *walk(struct sp_address_map *map, const void *address, bool adds)
{
    sp_slot *slot = &map->root;
    sp_slot *node = NULL;
    for (int level = 3; level >= 0; level--) {
        if (!(node = node_at(slot, address, adds)))
            return NULL;
        slot = node + sp_address_digit(address, level);
    }
    /* A shortcut is never replaced: threads that took turns at one would take its line from all others. */
    sp_slot *_Atomic *shortcut = &map->shortcuts[sp_address_stretch(address) % SP_ADDRESS_SHORTCUTS];
    if (!atomic_load_explicit(shortcut, memory_order_relaxed))
        atomic_store_explicit(shortcut, node, memory_order_release);
    return slot;
}

sp_slot *sp_address_find_slowly(struct sp_address_map *map, const void *address)
{
    return walk(map, address, false);
}

sp_slot *sp_address_add_slowly(struct sp_address_map *map, const void *address)
{
    return walk(map, address, true);
}
