/* Dependencies that the program declares, between tasks and between tags. */
#include "probe/starpu/lifecycle.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/trace.h"

#include <stdarg.h>

/* A list of arguments cannot be passed on. As an array it takes no more of the stack than it does already. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TAKE_ARGUMENTS(type, array, count)                                                                   \
    type *array = __builtin_alloca(((count) + 1) * sizeof *array);                                           \
    va_list arguments;                                                                                       \
    va_start(arguments, count);                                                                              \
    for (unsigned i = 0; i < (count); i++)                                                                   \
        array[i] = va_arg(arguments, type);                                                                  \
    va_end(arguments)
// NOLINTEND(bugprone-macro-parentheses)

static void record_task_dependencies(struct starpu_task *task, unsigned count, struct starpu_task **others)
{
    uint64_t identity = sp_trace_identity(task), identities[32];
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i % SP_LENGTH(identities);
        identities[at] = sp_trace_identity(others[i]);
        /* StarPU holds a regenerated task back until those that depend on it have run. */
        if (identities[at] && others[i]->regenerate)
            sp_trace_depend(SP_RECORD_TASK_DEPEND, identities[at], &identity, 1);
        if (at + 1 == SP_LENGTH(identities) || i + 1 == count)
            sp_trace_depend(SP_RECORD_TASK_DEPEND, identity, identities, at + 1);
    }
}

SP_STAND_IN(void, starpu_task_declare_deps_array, struct starpu_task *task, unsigned count,
            struct starpu_task **others)
{
    sp_starpu_reaches_stand_ins();
    if (sp_starpu_is_traced() && count)
        record_task_dependencies(task, count, others);
    SP_NEXT(starpu_task_declare_deps_array)(task, count, others);
}

SP_STAND_IN(void, starpu_task_declare_deps, struct starpu_task *task, unsigned count, ...)
{
    TAKE_ARGUMENTS(struct starpu_task *, others, count);
    sp_stand_in_starpu_task_declare_deps_array(task, count, others);
}

static void note_end_dependencies(bool any)
{
    if (any && sp_starpu_is_traced())
        sp_recorder_add_gap(SP_GAP_END_DEPENDENCIES);
}

SP_STAND_IN(void, starpu_task_end_dep_add, struct starpu_task *task, int count)
{
    note_end_dependencies(count);
    SP_NEXT(starpu_task_end_dep_add)(task, count);
}

SP_STAND_IN(void, starpu_task_declare_end_deps_array, struct starpu_task *task, unsigned count,
            struct starpu_task **others)
{
    note_end_dependencies(count);
    SP_NEXT(starpu_task_declare_end_deps_array)(task, count, others);
}

SP_STAND_IN(void, starpu_task_declare_end_deps, struct starpu_task *task, unsigned count, ...)
{
    TAKE_ARGUMENTS(struct starpu_task *, others, count);
    sp_stand_in_starpu_task_declare_end_deps_array(task, count, others);
}

SP_STAND_IN(void, starpu_tag_declare_deps_array, starpu_tag_t tag, unsigned count, starpu_tag_t *others)
{
    if (sp_starpu_is_traced() && count)
        sp_trace_depend(SP_RECORD_TAG_DEPEND, tag, others, count);
    SP_NEXT(starpu_tag_declare_deps_array)(tag, count, others);
}

SP_STAND_IN(void, starpu_tag_declare_deps, starpu_tag_t tag, unsigned count, ...)
{
    TAKE_ARGUMENTS(starpu_tag_t, others, count);
    sp_stand_in_starpu_tag_declare_deps_array(tag, count, others);
}

/* Where StarPU's own declaration reaches its stand-in too, the graph drops the repeated edges. */
SP_STAND_IN(void, starpu_create_sync_task, starpu_tag_t tag, unsigned count, starpu_tag_t *others,
            void (*callback)(void *), void *argument)
{
    if (sp_starpu_is_traced() && count)
        sp_trace_depend(SP_RECORD_TAG_DEPEND, tag, others, count);
    SP_NEXT(starpu_create_sync_task)(tag, count, others, callback, argument);
}

/* It stands in the trace as a control task. */
static void record_notification(starpu_tag_t tag)
{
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
                                                 .submitter = (int64_t)sp_current_identity(),
                                                 .tag = (int64_t)tag,
                                                 .flags = SP_TASK_CONTROL | SP_TASK_ENDS_TAG}});
}

SP_STAND_IN(void, starpu_tag_notify_from_apps, starpu_tag_t tag)
{
    record_notification(tag);
    SP_NEXT(starpu_tag_notify_from_apps)(tag);
}

SP_STAND_IN(void, starpu_tag_notify_restart_from_apps, starpu_tag_t tag)
{
    record_notification(tag);
    SP_NEXT(starpu_tag_notify_restart_from_apps)(tag);
}

SP_STAND_IN(void, starpu_tag_remove, starpu_tag_t tag)
{
    if (sp_starpu_is_traced())
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_TAG_REMOVE, .count = 1, .keys = &tag, .instant = sp_clock_ns()});
    SP_NEXT(starpu_tag_remove)(tag);
}

#if SP_STARPU_MASTER
SP_STAND_IN(void, starpu_tag_clear, void)
{
    if (sp_starpu_is_traced())
        sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RESTART, .instant = sp_clock_ns()});
    SP_NEXT(starpu_tag_clear)();
}
#endif
