#include "tool/analysis/axis.h"

/* What the tasks that ended in one window span. */
struct extent {
    int64_t first_start, last_end;
    int64_t first_receive; /* when the first one was posted */
};

static void add_task(struct extent *extents, struct sp_cover *windows, const struct sp_task *task,
                     int64_t end)
{
    size_t windows_begun = sp_cover_seek(windows, end);
    struct extent *extent = &extents[windows_begun];
    if (task->kind == SP_TASK_EXECUTED) {
        extent->first_start = sp_earlier(extent->first_start, task->start);
        extent->last_end = sp_later(extent->last_end, end);
    } else if (task->kind == SP_TASK_RECEIVE) {
        int64_t opened = windows_begun ? sp_cover_begin(windows, windows_begun - 1) : task->submit;
        extent->first_receive = sp_earlier(extent->first_receive, sp_later(task->submit, opened));
    }
}

/* A window that goes on past an end of the slice is accounted for up to that end, and no further. */
static void reach_cuts(struct extent *extents, const struct sp_cover *windows, const struct sp_trace_cut *cut)
{
    size_t count = windows->pieces.count;
    if (count && sp_cover_begin(windows, 0) == cut->after)
        extents[1].first_start = cut->after;
    if (count && sp_cover_end(windows, count - 1) == cut->until)
        extents[count].last_end = cut->until;
    for (size_t i = 0; i <= count; i++)
        extents[i].first_start = sp_later(extents[i].first_start, cut->after);
}

static void measure_extents(struct extent *extents, struct sp_cover *windows, const struct sp_trace *trace)
{
    const struct sp_trace_cut *cut = &trace->part.cut;
    for (size_t i = 0; i <= windows->pieces.count; i++)
        extents[i] = (struct extent){INT64_MAX, INT64_MIN, INT64_MAX};
    SP_EACH (task, trace->tasks)
        add_task(extents, windows, task, task->end);
    SP_EACH (task, cut->bystanders)
        if (task->start < cut->until)
            add_task(extents, windows, task, sp_earlier(task->end + task->after, cut->until));
    if (cut->adds_up)
        reach_cuts(extents, windows, cut);
}

int sp_axis_build(struct sp_axis *axis, const struct sp_trace *trace)
{
    *axis = (struct sp_axis){0};
    struct sp_cover windows = {0};
    SP_EACH (window, trace->windows)
        sp_cover_add(&windows, window->begin, window->end);
    struct extent *extents =
        sp_cover_close(&windows) ? NULL : calloc(windows.pieces.count + 1, sizeof *extents);
    int status = -ENOMEM;
    if (extents) {
        axis->first_window = windows.pieces.count ? sp_cover_begin(&windows, 0) : 0;
        axis->last_window = windows.pieces.count ? sp_cover_end(&windows, windows.pieces.count - 1) : 0;
        axis->windows = sp_cover_length(&windows);
        measure_extents(extents, &windows, trace);
        /* A rank that all others wait for before their first kernel would otherwise cost nothing. */
        for (size_t i = 0; i <= windows.pieces.count; i++)
            sp_cover_add(&axis->stretches, sp_earlier(extents[i].first_start, extents[i].first_receive),
                         extents[i].last_end);
        status = sp_cover_close(&axis->stretches);
    }
    if (!status && axis->stretches.pieces.count) {
        axis->begin = sp_cover_begin(&axis->stretches, 0);
        axis->length = sp_cover_length(&axis->stretches);
    }
    free(extents);
    sp_cover_free(&windows);
    return status;
}
