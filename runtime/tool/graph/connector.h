/* What the parts of recovering the edges share: edges.c follows handles, anchors.c tags and identities. */
#ifndef SP_TOOL_GRAPH_CONNECTOR_H
#define SP_TOOL_GRAPH_CONNECTOR_H

#include "tool/graph/loader.h"

/*
 * Each object has a stretch of `users` to itself, for the tasks that access it. Neighbours that may run in
 * any order form a group: the previous one is from `previous` to `current`, and the current one from there to
 * `end`.
 */
struct object {
    uint32_t previous, current, end;
    uint32_t access; /* of the current group */
    uint32_t group;  /* its number in the trace, if its tasks have roles */
    uint32_t anchor_plus_one, datum_plus_one;
};

/* The access of a task that finishes a reduction. Like an exclusive one, it is a group alone. */
#define SP_USE_COMBINES (SP_USE_ENDS + 1)

struct connector {
    struct sp_loader *loader;
    struct sp_trace *trace;
    struct object *objects;
    uint32_t *users;
    SP_ARRAY(struct anchor) anchors;
    SP_ARRAY(struct dependency) dependencies;
    SP_ARRAY(uint32_t) runs_left;   /* by object, if any task is untimed: those that have yet to be placed */
    SP_ARRAY(struct parked) parked; /* untimed tasks that wait for such a run */
    SP_ARRAY(uint32_t) woken;       /* those whose run has come */
    SP_ARRAY(struct group) groups;
    SP_ARRAY(uint32_t) places; /* by task: where it will stand, or SP_NONE */
    uint32_t placed;
};

/* A tag or a struct starpu_task. It lives on for those that depend on it after its tag is removed. */
struct anchor {
    uint32_t latest, previous; /* tasks */
    uint32_t first_dependency, first_parked;
    uint32_t object, restarts;
};

struct dependency {
    uint32_t anchor, next;
    uint32_t seen, misses; /* the task that it last gave, and the runs since */
};

struct parked {
    uint32_t task, next;
    uint32_t dependency; /* the first that it still lacks */
};

/* Of a reduction. */
struct group {
    uint32_t last_contributor; /* to end */
    uint32_t kernel;           /* that combines */
};

static inline void sp_connector_add_edge(struct connector *connector, uint32_t predecessor)
{
    SP_LOADER_ADD(connector->loader, &connector->trace->edges, predecessor);
}

/*
 * A kernel's end is stamped once StarPU has released its data, which another task may be first to take.
 * A task belongs to the part in which it ends. So its end moves across a cut only if the two tasks are so
 * near that both parts read them and all between them, and agree.
 */
static inline void sp_connector_end_before(const struct sp_loader *loader, struct sp_task *earlier,
                                           const struct sp_task *task)
{
    int64_t end = task->ready > earlier->start ? task->ready : task->start;
    if (earlier->kind != SP_TASK_EXECUTED || earlier->end <= end || end < earlier->start)
        return;
    int64_t reach = earlier->start + loader->margin / 2;
    bool is_near = task->start < reach && earlier->end + earlier->after < reach;
    for (size_t i = 0; loader->margin && !is_near && i < SP_LENGTH(loader->cuts); i++)
        if (end < loader->cuts[i] && loader->cuts[i] <= earlier->end)
            end = loader->cuts[i];
    earlier->after += earlier->end - end;
    earlier->end = end;
}

/* In anchors.c. */

/* NULL without memory. The address lasts until the next call. */
struct anchor *sp_anchor_of(struct connector *connector, const struct sp_loaded_rank *rank, uint32_t object);
void sp_anchor_declare(struct connector *connector, const struct sp_loaded_rank *rank,
                       const struct sp_event *event);

/* The task awaits what the object depends on, or is its latest run. */
void sp_anchor_use(struct connector *connector, uint32_t index, uint32_t object, uint32_t how);

/*
 * An untimed task was recorded when it was submitted. It is parked until the runs that it depends on have
 * been placed, and then ends with the last of them.
 */
void sp_anchor_count_runs(struct connector *connector);
bool sp_anchor_park(struct connector *connector, uint32_t task);

/* In groups.c. */

/* The access that a task really makes, which is SP_USE_COMBINES for one that StarPU has added. */
uint32_t sp_group_access(struct connector *connector, uint32_t index, uint32_t use, bool is_only_use);

/* Gives the task its role in the object's current group, which is new if the task is its first. */
void sp_group_enter(struct connector *connector, uint32_t index, struct object *object);

/* Once the tasks are in their order: finds the combiners that never touch the reduction's own handle. */
void sp_group_settle(struct sp_loader *loader);

#endif
