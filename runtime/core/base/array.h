/* Growable arrays. A zeroed one is empty; growing one moves its items. */
#ifndef SP_CORE_BASE_ARRAY_H
#define SP_CORE_BASE_ARRAY_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

/* An index or identifier that stands for nothing. */
#define SP_NONE UINT32_MAX

#define SP_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

// NOLINTBEGIN(bugprone-macro-parentheses): these take a type and a name
#define SP_ARRAY(type)                                                                                       \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Runs over pointers to the items. */
#define SP_EACH(item, array)                                                                                 \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count;     \
         item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for `wanted` items. Gives 0 or -ENOMEM. */
#define sp_array_reserve(array, wanted)                                                                      \
    ((wanted) <= (array)->capacity                                                                           \
         ? 0                                                                                                 \
         : sp_array_grow(&(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* Lengthens the array to at least `wanted` items, the new ones zeroed. Gives 0 or -ENOMEM. */
#define sp_array_extend(array, wanted)                                                                       \
    ((wanted) <= (array)->count ? 0                                                                          \
                                : sp_array_lengthen(&(array)->items, &(array)->count, &(array)->capacity,    \
                                                    (wanted), sizeof *(array)->items))

/* Appends a zeroed item, and gives its address, or NULL without memory. */
#define sp_array_push(array)                                                                                 \
    (sp_array_extend((array), (array)->count + 1) ? NULL : &(array)->items[(array)->count - 1])

#define sp_array_sort(array, compare)                                                                        \
    ((array)->items ? qsort((array)->items, (array)->count, sizeof *(array)->items, (compare)) : (void)0)

#define sp_array_free(array)                                                                                 \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define SP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For the macros above. `items` is the address of the array's pointer. */
int sp_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
int sp_array_lengthen(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size);

#endif
