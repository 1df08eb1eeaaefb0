#include "core/base/address_map.h"

#include <stdlib.h>

sp_slot *sp_address_add_slowly(struct sp_address_map *map, const void *address)
{
    sp_slot *slot = &map->root;
    for (int level = 3; level >= 0; level--) {
        void *node = atomic_load(slot);
        if (!node) {
            void *added = calloc(1U << SP_ADDRESS_BITS, sizeof(sp_slot));
            if (!added)
                return NULL;
            if (atomic_compare_exchange_strong(slot, &node, added))
                node = added;
            else
                free(added);
        }
        slot = (sp_slot *)node + sp_address_digit(address, level);
    }
    return slot;
}
