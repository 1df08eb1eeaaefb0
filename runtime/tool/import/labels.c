#include "tool/import/order.h"

#include <string.h>

/* Some programs give each task a name of its own. */
#define MOST_NAMES_OF_A_KERNEL 1000

/* By the place of a text in the graph's names. */
struct text {
    uint32_t first_name; /* plus one, of the tasks that have this text as their kernel */
    bool has_other_names;
    uint32_t names;  /* that they have been given */
    uint32_t number; /* of this text as a name in the trace */
};

/* The text's number in the trace's names, which get it if they lack it. 0 without memory. */
static uint32_t number_of(const struct sp_import *graph, uint32_t text, struct text *texts,
                          struct sp_profile *profile, struct sp_trace *trace)
{
    if (!texts[text].number) {
        const char **name = sp_array_push(&trace->names);
        if (name && (*name = sp_profile_text(profile, graph->names.texts.items[text])))
            texts[text].number = (uint32_t)trace->names.count;
    }
    return texts[text].number;
}

static int name_task(const struct sp_import *graph, const struct sp_import_job *job, struct text *texts,
                     struct sp_map *pairs, struct sp_profile *profile, struct sp_trace *trace)
{
    uint64_t pair = sp_map_pair(job->kernel, job->name);
    if (sp_map_get(pairs, pair) != SP_NONE || texts[job->kernel].names == MOST_NAMES_OF_A_KERNEL)
        return 0;
    texts[job->kernel].names++;
    uint32_t number = number_of(graph, job->name, texts, profile, trace);
    return number ? sp_map_put(pairs, pair, number) : -ENOMEM;
}

/* "Name" is the codelet's where a task has none, so it counts only if it differs among a kernel's tasks. */
int sp_import_name_tasks(const struct sp_import *graph, const struct sp_import_order *order,
                         struct sp_profile *profile, struct sp_trace *trace)
{
    struct text *texts = calloc(graph->names.texts.count, sizeof *texts);
    if (!texts)
        return -ENOMEM;
    SP_EACH (job, graph->jobs) {
        if (job->kernel == SP_NONE)
            continue;
        struct text *kernel = &texts[job->kernel];
        kernel->first_name = kernel->first_name ? kernel->first_name : job->name + 1;
        kernel->has_other_names |= kernel->first_name != job->name + 1;
    }
    struct sp_map pairs = {0};
    int status = 0;
    for (size_t i = 0; !status && i < order->jobs.count; i++) {
        const struct sp_import_job *job = &graph->jobs.items[order->jobs.items[i]];
        if (job->source != SP_NONE &&
            !(trace->tasks.items[i].source = number_of(graph, job->source, texts, profile, trace)))
            status = -ENOMEM;
        if (status || job->name == job->kernel || !texts[job->kernel].has_other_names)
            continue;
        status = name_task(graph, job, texts, &pairs, profile, trace);
        uint32_t number = sp_map_get(&pairs, sp_map_pair(job->kernel, job->name));
        trace->tasks.items[i].name = number == SP_NONE ? 0 : number;
    }
    sp_map_free(&pairs);
    free(texts);
    return status;
}

/* Keeps the task's roles in the order of their groups, and each once. */
static int add_role(struct sp_trace *trace, uint32_t task, uint32_t group)
{
    size_t at = trace->roles.count;
    while (at && trace->roles.items[at - 1].task == task && trace->roles.items[at - 1].group > group)
        at--;
    if (at && trace->roles.items[at - 1].task == task && trace->roles.items[at - 1].group == group)
        return 0;
    if (sp_array_extend(&trace->roles, trace->roles.count + 1))
        return -ENOMEM;
    struct sp_role *role = trace->roles.items + at;
    memmove(role + 1, role, (trace->roles.count - 1 - at) * sizeof *role);
    *role = (struct sp_role){task, group, SP_ROLE_COMMUTES};
    return 0;
}

/* The tasks that commute on a handle at present. */
struct group {
    uint32_t number; /* plus one, or 0 for none */
    int64_t end;     /* of the latest */
};

int sp_import_find_groups(const struct sp_import *graph, const struct sp_import_order *order,
                          struct sp_trace *trace)
{
    struct group *groups = calloc(graph->handles.count, sizeof *groups); /* by handle */
    int status = groups ? 0 : -ENOMEM;
    for (uint32_t index = 0; !status && index < order->jobs.count; index++) {
        const struct sp_import_job *job = &graph->jobs.items[order->jobs.items[index]];
        struct sp_task *task = &trace->tasks.items[index];
        for (uint32_t i = 0; !status && i < job->access_count; i++) {
            struct sp_import_access access = graph->accesses.items[job->first_access + i];
            struct group *group = &groups[access.handle];
            if (access.mode != SP_COMMUTED) {
                *group = (struct group){0};
                continue;
            }
            /* StarPU makes a task ready only once the one before it has let go of the handle. */
            if (group->end > task->ready && group->end <= task->start)
                task->ready = group->end;
            *group = (struct group){group->number ? group->number : ++trace->group_count, task->end};
            status = add_role(trace, index, group->number - 1);
        }
    }
    free(groups);
    return status;
}
