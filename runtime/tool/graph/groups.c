/* The roles of tasks: which of them commute on one handle, and which belong to one reduction. */
#include "tool/graph/connector.h"

#include <string.h>

/*
 * Whatever touches a handle first after a reduction's contributors is StarPU's, and is submitted only once
 * they have ended. That finds such tasks also in a file that does not mark them.
 */
uint32_t sp_group_access(struct connector *connector, uint32_t index, uint32_t use, bool is_only_use)
{
    const struct object *object = &connector->objects[SP_USE_OBJECT(use)];
    struct group *group = &connector->groups.items[object->group];
    struct sp_task *tasks = connector->trace->tasks.items, *task = &tasks[index];
    bool writes = SP_USE_HOW(use) == SP_ACCESS_COMMUTE || SP_USE_HOW(use) == SP_ACCESS_EXCLUSIVE;
    bool looks_added = is_only_use && task->submit >= tasks[group->last_contributor].end &&
                       (group->kernel == SP_NONE || group->kernel == task->kernel);
    if (task->kind != SP_TASK_EXECUTED || !writes || !(task->added || looks_added))
        return SP_USE_HOW(use);
    task->added = true;
    group->kernel = task->kernel;
    return SP_USE_COMBINES;
}

static void inherit_labels(struct sp_task *task, const struct sp_task *cause)
{
    if (task->region == SP_NONE)
        task->region = cause->region;
    if (task->iteration == SP_NONE)
        task->iteration = cause->iteration;
}

void sp_group_enter(struct connector *connector, uint32_t index, struct object *object)
{
    struct sp_trace *trace = connector->trace;
    struct sp_task *tasks = trace->tasks.items;
    if (object->access != SP_USE_COMBINES && object->end - object->current == 1) {
        object->group = trace->group_count++;
        SP_LOADER_ADD(connector->loader, &connector->groups, index, SP_NONE);
    }
    if (connector->loader->failed) {
        object->access = SP_ACCESS_EXCLUSIVE;
        return;
    }
    struct group *group = &connector->groups.items[object->group];
    enum sp_role_kind kind = SP_ROLE_COMMUTES;
    if (object->access == SP_USE_COMBINES) {
        kind = SP_ROLE_COMBINES;
        inherit_labels(&tasks[index], &tasks[group->last_contributor]);
    } else if (object->access == SP_ACCESS_REDUCE) {
        kind = SP_ROLE_CONTRIBUTES;
        if (tasks[index].end > tasks[group->last_contributor].end)
            group->last_contributor = index;
    } else if (object->end - object->current > 1) {
        sp_connector_end_before(connector->loader, &tasks[connector->users[object->end - 2]], &tasks[index]);
    }
    SP_LOADER_ADD(connector->loader, &trace->roles, index, object->group, kind);
}

/* By task, the place of its role in a reduction, or SP_NONE. */
struct reduction_roles {
    struct sp_loader *loader;
    uint32_t *roles;
};

static bool combines(const struct reduction_roles *reductions, uint32_t task)
{
    return reductions->roles[task] != SP_NONE &&
           reductions->loader->trace->roles.items[reductions->roles[task]].kind == SP_ROLE_COMBINES;
}

static void join_reduction(struct reduction_roles *reductions, uint32_t task, uint32_t combiner)
{
    struct sp_trace *trace = reductions->loader->trace;
    uint32_t group = trace->roles.items[reductions->roles[combiner]].group;
    SP_LOADER_ADD(reductions->loader, &trace->roles, task, group, SP_ROLE_COMBINES);
    if (reductions->loader->failed)
        return;
    reductions->roles[task] = (uint32_t)trace->roles.count - 1;
    trace->tasks.items[task].added = true;
    inherit_labels(&trace->tasks.items[task], &trace->tasks.items[combiner]);
}

/* A combiner depends on nothing but contributors and other combiners. */
static void follow_edges(struct reduction_roles *reductions)
{
    const struct sp_trace *trace = reductions->loader->trace;
    for (uint32_t task = (uint32_t)trace->tasks.count; task-- > 0;) {
        size_t count = 0;
        const uint32_t *before =
            combines(reductions, task) ? sp_trace_predecessors(trace, task, &count) : NULL;
        for (size_t i = 0; i < count; i++)
            if (reductions->roles[before[i]] == SP_NONE &&
                trace->tasks.items[before[i]].kind == SP_TASK_EXECUTED)
                join_reduction(reductions, before[i], task);
    }
}

struct submission {
    int64_t instant;
    uint32_t thread, task;
};

static int compare_submissions(const void *a, const void *b)
{
    const struct submission *left = a, *right = b;
    return left->thread != right->thread ? SP_COMPARE(left->thread, right->thread)
                                         : SP_COMPARE(left->instant, right->instant);
}

/* Where those dependencies were not seen: one thread submits a reduction's tasks, first one on the handle. */
static void follow_submissions(struct reduction_roles *reductions)
{
    const struct sp_trace *trace = reductions->loader->trace;
    SP_ARRAY(struct submission) added = {0};
    bool any_lost = false;
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        if (!task->added || task->kind != SP_TASK_EXECUTED)
            continue;
        SP_LOADER_ADD(reductions->loader, &added, task->submit, task->thread, i);
        any_lost |= reductions->roles[i] == SP_NONE;
    }
    if (any_lost)
        sp_array_sort(&added, compare_submissions);
    for (size_t i = 1; any_lost && i < added.count; i++) {
        const struct submission *own = &added.items[i], *before = own - 1;
        if (reductions->roles[own->task] == SP_NONE && own->thread == before->thread &&
            combines(reductions, before->task))
            join_reduction(reductions, own->task, before->task);
    }
    sp_array_free(&added);
}

static void find_other_combiners(struct sp_loader *loader)
{
    const struct sp_trace *trace = loader->trace;
    struct reduction_roles reductions = {loader,
                                         reallocarray(NULL, trace->tasks.count, sizeof *reductions.roles)};
    loader->failed |= !reductions.roles;
    if (!reductions.roles)
        return;
    memset(reductions.roles, 0xff, trace->tasks.count * sizeof *reductions.roles);
    SP_EACH (role, trace->roles)
        if (role->kind != SP_ROLE_COMMUTES)
            reductions.roles[role->task] = (uint32_t)(role - trace->roles.items);
    follow_edges(&reductions);
    follow_submissions(&reductions);
    free(reductions.roles);
}

static int compare_roles(const void *a, const void *b)
{
    const struct sp_role *left = a, *right = b;
    return left->task != right->task ? SP_COMPARE(left->task, right->task)
                                     : SP_COMPARE(left->group, right->group);
}

void sp_group_settle(struct sp_loader *loader)
{
    struct sp_trace *trace = loader->trace;
    bool any_combines = false, sorted = true;
    SP_EACH (role, trace->roles)
        any_combines |= role->kind == SP_ROLE_COMBINES;
    if (any_combines)
        find_other_combiners(loader);
    for (size_t i = 1; i < trace->roles.count; i++)
        sorted &= compare_roles(&trace->roles.items[i - 1], &trace->roles.items[i]) <= 0;
    if (!sorted)
        sp_array_sort(&trace->roles, compare_roles);
}
