/* Dependencies that the program declares, between tasks and between tags. */
#include "starpu/trace_tasks.h"

#include <stdarg.h>

static void record_dependencies(enum sp_record_type type, uint64_t subject, const uint64_t *keys,
                                unsigned count)
{
    sp_recorder_add(&(struct sp_record){
        .type = type, .count = count, .keys = keys, .depend = {sp_clock_ns(), (int64_t)subject}});
}

/* 0 if the task has no state: it was submitted unseen, or memory ran out. */
static uint64_t declared_identity(struct starpu_task *task)
{
    struct sp_traced_task *traced = task ? sp_traced_task_of(task, true) : NULL;
    if (!traced) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return 0;
    }
    traced->declared = true;
    return traced->identity;
}

static void record_task_dependencies(struct starpu_task *task, unsigned count, struct starpu_task **others)
{
    uint64_t identity = declared_identity(task), identities[32];
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i % SP_LENGTH(identities);
        identities[at] = declared_identity(others[i]);
        /* StarPU holds a regenerated task back until those that depend on it have run. */
        if (identities[at] && others[i]->regenerate)
            record_dependencies(SP_RECORD_TASK_DEPEND, identities[at], &identity, 1);
        if (at + 1 == SP_LENGTH(identities) || i + 1 == count)
            record_dependencies(SP_RECORD_TASK_DEPEND, identity, identities, at + 1);
    }
}

/* starpu_task_declare_deps and STARPU_TASK_DEPS_ARRAY come here too. */
void starpu_task_declare_deps_array(struct starpu_task *task, unsigned ndeps,
                                    struct starpu_task *task_array[])
{
    sp_real_find();
    if (sp_starpu_is_traced() && ndeps)
        record_task_dependencies(task, ndeps, task_array);
    sp_real.task_declare_deps_array(task, ndeps, task_array);
}

void starpu_task_end_dep_add(struct starpu_task *t, int nb_deps)
{
    sp_real_find();
    if (sp_starpu_is_traced() && nb_deps)
        sp_recorder_add_gap(SP_GAP_END_DEPENDENCIES);
    sp_real.task_end_dep_add(t, nb_deps);
}

void starpu_tag_declare_deps_array(starpu_tag_t id, unsigned ndeps, starpu_tag_t *array)
{
    sp_real_find();
    if (sp_starpu_is_traced() && ndeps)
        record_dependencies(SP_RECORD_TAG_DEPEND, id, array, ndeps);
    sp_real.tag_declare_deps_array(id, ndeps, array);
}

/* A list of arguments cannot be passed on. The array takes no more of the stack than they do. */
void starpu_tag_declare_deps(starpu_tag_t id, unsigned ndeps, ...)
{
    starpu_tag_t *tags = __builtin_alloca((ndeps + 1) * sizeof *tags);
    va_list arguments;
    va_start(arguments, ndeps);
    for (unsigned i = 0; i < ndeps; i++)
        tags[i] = va_arg(arguments, starpu_tag_t);
    va_end(arguments);
    starpu_tag_declare_deps_array(id, ndeps, tags);
}

/* It stands in the trace as a control task. */
static void record_notification(starpu_tag_t tag)
{
    sp_real_find();
    if (!sp_starpu_is_traced())
        return;
    int64_t now = sp_clock_ns();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_TASK,
                                        .task = {.end = now,
                                                 .ready = now,
                                                 .submit = now,
                                                 .iteration = -1,
                                                 .region = -1,
                                                 .thread = sp_recorder_thread(),
                                                 .submitter = (int64_t)sp_trace_current_identity(),
                                                 .tag = (int64_t)tag,
                                                 .flags = SP_TASK_CONTROL | SP_TASK_ENDS_TAG}});
}

void starpu_tag_notify_from_apps(starpu_tag_t id)
{
    record_notification(id);
    sp_real.tag_notify_from_apps(id);
}

void starpu_tag_notify_restart_from_apps(starpu_tag_t id)
{
    record_notification(id);
    sp_real.tag_notify_restart_from_apps(id);
}

void starpu_tag_remove(starpu_tag_t id)
{
    sp_real_find();
    if (sp_starpu_is_traced())
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_TAG_REMOVE, .count = 1, .keys = &id, .instant = sp_clock_ns()});
    sp_real.tag_remove(id);
}
