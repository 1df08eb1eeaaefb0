/* A task's data and tag: adding them to a trace, wording them, and finding the transfers that fed the task.
 */
#ifndef SP_TOOL_MODEL_ACCESSES_H
#define SP_TOOL_MODEL_ACCESSES_H

#include "tool/model/trace.h"

/* "R", "W", "RW", "commute", "redux" or "scratch"; where an older file does not tell, "W/RW" or "?". */
const char *sp_mode_name(enum sp_mode_of_access mode);

/* Add all of one task's accesses before any of the next. Both give 0 or -ENOMEM. */
int sp_trace_add_access(struct sp_trace *trace, struct sp_task *task, struct sp_data_access access);
int sp_trace_set_tag(struct sp_trace *trace, struct sp_task *task, uint64_t tag);

/* Whether StarPU keeps two tasks with these accesses from running at once. */
static inline bool sp_accesses_conflict(struct sp_data_access a, struct sp_data_access b)
{
    return a.data == b.data && a.is_ordered && b.is_ordered &&
           (sp_mode_writes(a.mode) || sp_mode_writes(b.mode)) &&
           (a.mode != SP_REDUCED || b.mode != SP_REDUCED);
}

/*
 * Whether the data of two tasks orders them only because the later overwrites a buffer that the earlier used,
 * so that no value passes between them. `buffers` says which data count, or is NULL for all.
 */
bool sp_only_reuses(const struct sp_trace *trace, size_t earlier, size_t later, const bool *buffers);

/* Most readers of JSON round larger numbers, so such a tag is written as a string. */
#define SP_EXACT_IN_JSON (UINT64_C(1) << 53)

#define SP_SHOWN_ACCESSES 4

/* A task's first few accesses and its tag. It points only into the profile, and so outlives the trace. */
struct sp_task_data {
    struct sp_datum data[SP_SHOWN_ACCESSES];
    uint8_t modes[SP_SHOWN_ACCESSES];
    uint32_t count; /* of all its accesses */
    bool has_tag;
    uint64_t tag;
};

struct sp_task_data sp_task_data_of(const struct sp_trace *trace, const struct sp_task *task);

struct sp_task_data_text {
    char text[768];
};

/* "A(3,4) [RW], B(3,0) [R], tag 17", with the first few of many; or empty. Use as `.text`. */
struct sp_task_data_text sp_word_task_data(const struct sp_task_data *data);
struct sp_task_data_text sp_task_data_text(const struct sp_trace *trace, const struct sp_task *task);

/*
 * For each of the trace's transfers, the task that it fed: the first to read that copy at its destination.
 * SP_NONE if none did, as after an eviction or a needless prefetch. The caller frees it. NULL without memory.
 */
uint32_t *sp_find_fed_tasks(const struct sp_trace *trace, const struct sp_profile *profile);

#endif
