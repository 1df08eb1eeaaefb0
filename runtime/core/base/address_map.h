/*
 * A slot for each address at which a large object may stand, for any number of threads and with no lock.
 * Objects that lie close together have their slots close together. A zeroed map is empty; it never gives
 * memory back, and takes a thirty-second of the stretches of memory that have held such objects.
 */
#ifndef SP_CORE_BASE_ADDRESS_MAP_H
#define SP_CORE_BASE_ADDRESS_MAP_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Objects of at least this size never share a slot. */
#define SP_ADDRESS_GRAIN 256U

#define SP_ADDRESS_BITS 14 /* that each of the four levels takes */
#define SP_ADDRESS_SHORTCUTS 256

typedef void *_Atomic sp_slot;

struct sp_address_map {
    sp_slot root;
    sp_slot *_Atomic shortcuts[SP_ADDRESS_SHORTCUTS]; /* to nodes of the last level, each of which ends with
                                                         the stretch that it covers */
};

static inline uintptr_t sp_address_stretch(const void *address)
{
    return (uintptr_t)address / SP_ADDRESS_GRAIN >> SP_ADDRESS_BITS;
}

static inline size_t sp_address_digit(const void *address, int level)
{
    return (uint64_t)(uintptr_t)address / SP_ADDRESS_GRAIN >> level * SP_ADDRESS_BITS &
           ((1U << SP_ADDRESS_BITS) - 1);
}

sp_slot *sp_address_find_slowly(struct sp_address_map *map, const void *address);

/* The address's slot, or NULL if none near it has been asked for. */
static inline sp_slot *sp_address_find(struct sp_address_map *map, const void *address)
{
    uintptr_t stretch = sp_address_stretch(address);
    sp_slot *node =
        atomic_load_explicit(&map->shortcuts[stretch % SP_ADDRESS_SHORTCUTS], memory_order_acquire);
    if (node && (uintptr_t)atomic_load_explicit(&node[1 << SP_ADDRESS_BITS], memory_order_relaxed) == stretch)
        return node + sp_address_digit(address, 0);
    return atomic_load_explicit(&map->root, memory_order_relaxed) ? sp_address_find_slowly(map, address)
                                                                  : NULL;
}

sp_slot *sp_address_add_slowly(struct sp_address_map *map, const void *address);

/* The address's slot, which holds NULL at first. NULL without memory. */
static inline sp_slot *sp_address_add(struct sp_address_map *map, const void *address)
{
    sp_slot *slot = sp_address_find(map, address);
    return slot ? slot : sp_address_add_slowly(map, address);
}

#endif
