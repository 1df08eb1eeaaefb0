/*
 * The time that an analysis accounts for: in each measuring window, from the first kernel's start to the last
 * one's end. Places on the axis run from 0 to its length, and leave out what lies between these stretches.
 */
#ifndef SP_TOOL_ANALYSIS_AXIS_H
#define SP_TOOL_ANALYSIS_AXIS_H

#include "tool/analysis/cover.h"
#include "tool/model/trace.h"

struct sp_axis {
    struct sp_cover stretches;
    int64_t begin, length; /* nanoseconds */
    int64_t windows;       /* the time in which any was open */
    int64_t first_window;  /* when the first opened */
    int64_t last_window;   /* and when the last closed */
};

/* Gives 0 or -ENOMEM. Free its stretches in either case. */
int sp_axis_build(struct sp_axis *axis, const struct sp_trace *trace);

static inline int64_t sp_axis_place(struct sp_axis *axis, int64_t instant)
{
    if (axis->stretches.pieces.count > 1)
        return sp_cover_until(&axis->stretches, instant);
    return sp_earlier(sp_later(instant - axis->begin, 0), axis->length);
}

/* The place at which the stretch begins that holds the instant, or that is the last before it. */
static inline int64_t sp_axis_stretch_place(struct sp_axis *axis, int64_t instant)
{
    size_t begun = axis->stretches.pieces.count > 1 ? sp_cover_seek(&axis->stretches, instant) : 0;
    return begun > 1 ? axis->stretches.pieces.items[begun - 2].value : 0;
}

#endif
