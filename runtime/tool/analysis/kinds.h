/*
 * The kinds of worker in a traced run, and what each task would take on each. A task can move to any kind
 * that has run its class, and takes the class's median time there. Times are nanoseconds.
 */
#ifndef SP_TOOL_ANALYSIS_KINDS_H
#define SP_TOOL_ANALYSIS_KINDS_H

#include "core/model/devices.h"
#include "tool/model/trace.h"

/* Any further kinds count as the last of these. */
#define SP_MOST_KINDS 16

struct sp_kind {
    const char *name;
    enum sp_runs_on bit;
    size_t workers; /* on all ranks; the streams of a device are one */
};

struct sp_kinds {
    struct sp_kind items[SP_MOST_KINDS];
    size_t count;
    SP_ARRAY(int64_t) shares;   /* by task, if a device has streams: see sp_task_time */
    SP_ARRAY(uint32_t) classes; /* by task, with several kinds; SP_NONE for one that cannot move */
    size_t class_count;
    SP_ARRAY(int64_t) medians; /* by class, then kind; -1 where the kind has not run the class */
};

struct sp_schedule;

/* Fills the schedule's kinds, and its workers' kinds and devices. Gives 0 or -ENOMEM. */
int sp_find_kinds(struct sp_schedule *schedule, const struct sp_profile *profile,
                  const struct sp_trace *trace);
void sp_kinds_free(struct sp_kinds *kinds);

/* The time of a task's kernel. Tasks that overlap on the streams of one device share that time equally. */
static inline int64_t sp_task_time(const struct sp_kinds *kinds, const struct sp_trace *trace, size_t index)
{
    const struct sp_task *task = &trace->tasks.items[index];
    return kinds->shares.count              ? kinds->shares.items[index]
           : task->kind == SP_TASK_EXECUTED ? task->end - task->start
                                            : 0;
}

static inline uint32_t sp_class_of(const struct sp_kinds *kinds, size_t task)
{
    return task < kinds->classes.count ? kinds->classes.items[task] : SP_NONE;
}

/* -1 if the kind has not run the class, and for SP_NONE. */
static inline int64_t sp_class_time(const struct sp_kinds *kinds, uint32_t task_class, size_t kind)
{
    return task_class == SP_NONE ? -1 : kinds->medians.items[task_class * kinds->count + kind];
}

/* Equal for the data sizes that count as one: those within about 3%. */
uint32_t sp_size_class(uint64_t bytes);

/* A hash of what makes tasks alike, and of `more`. Two classes that met in it would only count as one. */
uint64_t sp_class_key(const struct sp_task *task, uint64_t more);

#endif
