/* A set of instants, given as intervals that may overlap, which tells how much of any interval it covers. */
#ifndef SP_TOOL_ANALYSIS_COVER_H
#define SP_TOOL_ANALYSIS_COVER_H

#include "tool/analysis/sort.h"

#include <stdbool.h>

/* Zeroed is empty. Add intervals, close it, then ask. */
struct sp_cover {
    /* The key is a piece's begin. The value is its end; once closed, the length of all pieces up to there. */
    SP_ARRAY(struct sp_pair) pieces;
    size_t cursor; /* where the last question ended: the next one is usually close */
    bool failed;
};

/* Running out of memory shows when the cover is closed. */
void sp_cover_add(struct sp_cover *cover, int64_t begin, int64_t end);

/* Adds all of another cover, which is closed. */
void sp_cover_include(struct sp_cover *cover, const struct sp_cover *other);

/* Sorts the pieces, and joins those that touch. Gives 0 or -ENOMEM. */
int sp_cover_close(struct sp_cover *cover);

/* The number of pieces that begin at or before the instant. */
size_t sp_cover_seek(struct sp_cover *cover, int64_t instant);

/* The covered time before the instant. */
int64_t sp_cover_until(struct sp_cover *cover, int64_t instant);

static inline int64_t sp_cover_between(struct sp_cover *cover, int64_t begin, int64_t end)
{
    int64_t before = sp_cover_until(cover, begin);
    return sp_cover_until(cover, end) - before;
}

static inline int64_t sp_cover_begin(const struct sp_cover *cover, size_t piece)
{
    return cover->pieces.items[piece].key;
}

static inline int64_t sp_cover_end(const struct sp_cover *cover, size_t piece)
{
    const struct sp_pair *pieces = cover->pieces.items;
    return pieces[piece].key + pieces[piece].value - (piece ? pieces[piece - 1].value : 0);
}

static inline int64_t sp_cover_length(const struct sp_cover *cover)
{
    return cover->pieces.count ? cover->pieces.items[cover->pieces.count - 1].value : 0;
}

static inline void sp_cover_free(struct sp_cover *cover)
{
    sp_array_free(&cover->pieces);
}

#endif
