/* A timeline cut into rows in which nothing overlaps, and each row into marks: a slice, or a block of them.
 */
#ifndef SP_TOOL_REPORT_HTML_ROWS_H
#define SP_TOOL_REPORT_HTML_ROWS_H

#include "tool/report/export/timeline.h"
#include "tool/report/html/parts.h"

enum sp_task_flag {
    SP_FLAG_CRITICAL = 1,
    SP_FLAG_OUTLIER = 2,
    SP_FLAG_WARM_UP = 4,
    SP_FLAG_STAGE_CRITICAL = 8, /* on the critical path of its stage, in a run of several */
    SP_FLAG_KEPT = 16           /* it goes into no block */
};

struct sp_row {
    const struct sp_lane *lane;
    unsigned depth; /* of regions within regions */
    SP_ARRAY(const struct sp_slice *) slices;
};

struct sp_rows {
    struct sp_timeline timeline;
    SP_ARRAY(struct sp_row) list; /* in the order of the lanes, then by depth */
    uint8_t *flags;               /* of each task of the trace */
    size_t too_deep;              /* stays in regions that have no row */
    bool merges_kept;             /* the last resort against a page that is too large */
};

/* Gives 0 or -ENOMEM. Free them in either case. */
int sp_rows_build(struct sp_rows *rows, const struct sp_page *page);
void sp_rows_free(struct sp_rows *rows);

/* Where the mark that begins with that slice ends: a block takes all that fits in `grain` nanoseconds. */
size_t sp_mark_end(const struct sp_rows *rows, const struct sp_row *row, size_t first, int64_t grain);

/* The first grain from `least` on, in steps of a quarter, that leaves at most so many marks, if any does. */
int64_t sp_rows_grain(const struct sp_rows *rows, int64_t least, size_t most_marks);

#endif
