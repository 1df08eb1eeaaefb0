#include "tool/report/html/rows.h"

enum {
    MOST_DEPTHS = 6,
    MOST_KEPT_CRITICAL = 10000,
    MOST_KEPT_OUTLIERS = 1000,
    KEPT_OF_A_KERNEL = 10 /* further outliers, so that a kernel's worst are there too */
};

/* The rows of one lane while they are filled. */
struct stack {
    struct sp_row rows[MOST_DEPTHS];
};

static unsigned depth_of(const struct stack *stack, const struct sp_slice *slice)
{
    unsigned depth = 0;
    for (; depth < MOST_DEPTHS; depth++) {
        const struct sp_row *row = &stack->rows[depth];
        if (!row->slices.count || row->slices.items[row->slices.count - 1]->end <= slice->begin)
            break;
    }
    return depth;
}

/*
 * Transfers queue on their link, dozens deep. They share its first lane, where each has the time from the end
 * of the one before it, so that the row is full just while the link is busy.
 */
static int queue_transfers(struct sp_timeline *timeline, const struct sp_movement *movement)
{
    const struct sp_slice **lasts = calloc(movement->links.count + 1, sizeof *lasts);
    if (!lasts)
        return -ENOMEM;
    SP_EACH (slice, timeline->slices) {
        if (timeline->lanes.items[slice->lane].kind != SP_SLICE_TRANSFER)
            continue;
        const struct sp_slice **last = &lasts[movement->transfers.items[slice->item].link];
        if (*last) {
            slice->lane = (*last)->lane;
            slice->begin = sp_later(slice->begin, (*last)->end);
            slice->end = sp_later(slice->end, slice->begin);
        }
        *last = slice;
    }
    free(lasts);
    return 0;
}

static int fill_stacks(struct sp_rows *rows, struct stack *stacks)
{
    SP_EACH (slice, rows->timeline.slices) {
        struct stack *stack = &stacks[slice->lane];
        unsigned depth = depth_of(stack, slice);
        if (depth == MOST_DEPTHS) {
            rows->too_deep++;
            continue;
        }
        const struct sp_slice **place = sp_array_push(&stack->rows[depth].slices);
        if (!place)
            return -ENOMEM;
        *place = slice;
    }
    return 0;
}

static int cut_lanes(struct sp_rows *rows)
{
    size_t lanes = rows->timeline.lanes.count;
    struct stack *stacks = calloc(lanes + 1, sizeof *stacks);
    if (!stacks)
        return -ENOMEM;
    int status = fill_stacks(rows, stacks);
    for (size_t lane = 0; lane < lanes; lane++)
        for (unsigned depth = 0; depth < MOST_DEPTHS; depth++) {
            struct sp_row *draft = &stacks[lane].rows[depth];
            if (!draft->slices.count && (depth || rows->timeline.lanes.items[lane].kind != SP_SLICE_TASK))
                continue;
            draft->lane = &rows->timeline.lanes.items[lane];
            draft->depth = depth;
            struct sp_row *row = sp_array_push(&rows->list);
            if (row) {
                *row = *draft;
            } else {
                sp_array_free(&draft->slices);
                status = -ENOMEM;
            }
        }
    free(stacks);
    return status;
}

/* `room` is how many tasks of paths may still be kept single. */
static void flag_path(uint8_t *flags, const struct sp_analysis *analysis, uint8_t flag, size_t *room)
{
    if (analysis->critical_tasks.count <= *room) {
        *room -= analysis->critical_tasks.count;
        flag |= SP_FLAG_KEPT;
    }
    SP_EACH (task, analysis->critical_tasks)
        flags[*task] |= flag;
}

static int flag_tasks(uint8_t *flags, const struct sp_page *page)
{
    const struct sp_analysis *analysis = page->analysis;
    size_t *of_kernel = calloc(analysis->kernels.count, sizeof *of_kernel), kept = 0;
    if (!of_kernel)
        return -ENOMEM;
    for (size_t task = 0; task < page->trace->tasks.count; task++)
        flags[task] = page->linked[task] ? SP_FLAG_KEPT : 0;
    size_t room_of_run = MOST_KEPT_CRITICAL, room_of_stages = MOST_KEPT_CRITICAL;
    flag_path(flags, analysis, SP_FLAG_CRITICAL, &room_of_run);
    for (size_t place = 0; analysis->stages.count > 1 && place < analysis->stages.count; place++)
        flag_path(flags, &analysis->parts[place], SP_FLAG_STAGE_CRITICAL, &room_of_stages);
    SP_EACH (outlier, analysis->outliers) {
        flags[outlier->task] |= outlier->warm_up ? SP_FLAG_WARM_UP : SP_FLAG_OUTLIER;
        size_t most =
            of_kernel[outlier->kernel]++ < KEPT_OF_A_KERNEL ? 2 * MOST_KEPT_OUTLIERS : MOST_KEPT_OUTLIERS;
        if (kept < most) {
            flags[outlier->task] |= SP_FLAG_KEPT;
            kept++;
        }
    }
    free(of_kernel);
    return 0;
}

static bool has_colour(const struct sp_profile *profile, uint32_t colour)
{
    SP_EACH (kernel, profile->kernels)
        if (kernel->colour == colour)
            return true;
    return false;
}

/* A page is read for longer than a viewer is: the largest kernels that chose no colour get quiet ones. */
static void calm_colours(struct sp_timeline *timeline, const struct sp_page *page)
{
    static const uint32_t colours[] = {0x4e79a7, 0xf28e2b, 0x59a14f, 0xe15759, 0x76b7b2,
                                       0xedc948, 0xb07aa1, 0xff9da7, 0x9c755f};
    const uint32_t grey = 0xb8bfca, *next = colours, *end = colours + SP_LENGTH(colours);
    SP_EACH (total, page->totals->kernels) {
        while (!total->kernel->colour && next < end && has_colour(page->profile, *next))
            next++;
        if (total->kernel->colour || next == end)
            continue;
        SP_EACH (label, timeline->labels)
            if (label->kind == SP_SLICE_TASK && label->name == total->kernel->name)
                label->colour = *next;
        next++;
    }
    SP_EACH (label, timeline->labels)
        if (label->kind == SP_SLICE_WAIT)
            label->colour = grey;
}

int sp_rows_build(struct sp_rows *rows, const struct sp_page *page)
{
    *rows = (struct sp_rows){.flags = calloc(page->trace->tasks.count, sizeof *rows->flags)};
    if (!rows->flags || sp_timeline_build(&rows->timeline, page->profile, page->trace) ||
        flag_tasks(rows->flags, page) || queue_transfers(&rows->timeline, &page->trace->movement))
        return -ENOMEM;
    calm_colours(&rows->timeline, page);
    return cut_lanes(rows);
}

void sp_rows_free(struct sp_rows *rows)
{
    SP_EACH (row, rows->list)
        sp_array_free(&row->slices);
    sp_array_free(&rows->list);
    sp_timeline_free(&rows->timeline);
    free(rows->flags);
}

static bool is_kept(const struct sp_rows *rows, const struct sp_row *row, size_t index)
{
    return !rows->merges_kept && row->lane->kind == SP_SLICE_TASK &&
           rows->flags[row->slices.items[index]->item] & SP_FLAG_KEPT;
}

size_t sp_mark_end(const struct sp_rows *rows, const struct sp_row *row, size_t first, int64_t grain)
{
    size_t end = first + 1;
    if (is_kept(rows, row, first))
        return end;
    int64_t begin = row->slices.items[first]->begin;
    while (end < row->slices.count && row->slices.items[end]->end - begin < grain && !is_kept(rows, row, end))
        end++;
    return end;
}

static bool fits(const struct sp_rows *rows, int64_t grain, size_t most_marks)
{
    size_t marks = 0;
    SP_EACH (row, rows->list)
        for (size_t first = 0; first < row->slices.count; first = sp_mark_end(rows, row, first, grain))
            if (++marks > most_marks)
                return false;
    return true;
}

int64_t sp_rows_grain(const struct sp_rows *rows, int64_t least, size_t most_marks)
{
    int64_t grain = least;
    while (grain <= rows->timeline.end && !fits(rows, grain, most_marks))
        if (__builtin_add_overflow(grain, grain / 4 + 1, &grain))
            return INT64_MAX;
    return grain;
}
