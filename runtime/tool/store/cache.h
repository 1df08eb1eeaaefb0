/* Files beside a trace that only save work. One that is missing, stale or damaged reads as absent. */
#ifndef SP_TOOL_STORE_CACHE_H
#define SP_TOOL_STORE_CACHE_H

#include "core/base/array.h"

#include <stdbool.h>

/* Plain structures, one after the other, as this build lays them out. Zeroed is empty. */
struct sp_bytes {
    SP_ARRAY(char) all;
    size_t taken;
    bool failed; /* memory ran out, or more was taken than there is. It stays set. */
};

void sp_bytes_put(struct sp_bytes *bytes, const void *from, size_t size);

/* Gives zeros once it has failed. */
void sp_bytes_take(struct sp_bytes *bytes, void *into, size_t size);

/* A text may be NULL. The one that is taken points into the bytes. */
void sp_bytes_put_text(struct sp_bytes *bytes, const char *text);
const char *sp_bytes_take_text(struct sp_bytes *bytes);

/* The number of items that follow, which it checks against what is left. */
size_t sp_bytes_take_count(struct sp_bytes *bytes, size_t item_size);

#define SP_BYTES_PUT_ARRAY(bytes, array)                                                                     \
    (sp_bytes_put((bytes), &(array)->count, sizeof(size_t)),                                                 \
     sp_bytes_put((bytes), (array)->items, (array)->count * sizeof *(array)->items))

/* Into an empty array. */
#define SP_BYTES_TAKE_ARRAY(bytes, array)                                                                    \
    do {                                                                                                     \
        size_t wanted_ = sp_bytes_take_count((bytes), sizeof *(array)->items);                               \
        (bytes)->failed |= sp_array_extend((array), wanted_) != 0;                                           \
        sp_bytes_take((bytes), (array)->items, (array)->count * sizeof *(array)->items);                     \
    } while (0)

/* Changes with the file's size and time, with `more`, and with the build of starprof. */
uint64_t sp_cache_stamp(const char *source, uint64_t more);

/* False, and empty bytes, unless the file is whole and has that stamp. */
bool sp_cache_read(struct sp_bytes *bytes, const char *path, uint64_t stamp);

/* A reader sees the old file or the new one. A failure, as in a read-only folder, leaves nothing. */
void sp_cache_write(struct sp_bytes *bytes, const char *path, uint64_t stamp);

#endif
