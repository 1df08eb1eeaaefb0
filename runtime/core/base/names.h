/* Interned names: each distinct text gets the next number from 0. A zeroed set is empty. Not thread-safe. */
#ifndef SP_CORE_BASE_NAMES_H
#define SP_CORE_BASE_NAMES_H

#include "core/base/map.h"

struct sp_names {
    SP_ARRAY(char *) texts; /* by number; each text stays in place until the set is freed */
    struct sp_map by_hash;
};

/* The text's number, or SP_NONE if it is not in the set. */
uint32_t sp_names_find(const struct sp_names *names, const char *text);

/* The text's number, after adding a copy if it is new. SP_NONE without memory. */
uint32_t sp_names_intern(struct sp_names *names, const char *text);

void sp_names_free(struct sp_names *names);

/* FNV-1a: the same in every process. */
uint64_t sp_names_hash(const char *text);

#endif
