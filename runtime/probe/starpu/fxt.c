#include "probe/starpu/fxt.h"

#include "core/base/text.h"
#include "probe/collect/runtime.h"
#include "probe/cores/meter.h"
#include "probe/session/settings.h"
#include "probe/starpu/real.h"

#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_bool sp_runtime_fxt_is_on;

static bool wanted, held_back;
static const volatile unsigned *recorded_kinds; /* FxT's mask of the events that it records */
static char folder[PATH_MAX];
static _Atomic int file_number;

void sp_fxt_prepare(bool record_from_start)
{
    recorded_kinds = sp_next_symbol("fut_active");
    wanted = recorded_kinds && sp_starpu_number("STARPU_FXT_TRACE", !SP_STARPU_1_4);
    if (!recorded_kinds && sp_starpu_number("STARPU_FXT_TRACE", 0) && !sp_settings.silenced)
        sp_warn_once(
            "STARPU_FXT_TRACE is set, but this StarPU (%s) was built without FxT. Get a timeline with "
            "`starprof run --trace`, or a StarPU with FxT from starprof's build.sh.",
            sp_real.version);
    /* A program's own starpu_fxt_autostart_profiling(0) stands. */
    if (wanted && (!record_from_start || held_back))
        sp_real.fxt_autostart_profiling(record_from_start);
    held_back = wanted && !record_from_start;
}

void sp_fxt_attach(void)
{
    const char *prefix = getenv("STARPU_FXT_PREFIX");
    if (wanted && !realpath(prefix ? prefix : "/tmp", folder))
        snprintf(folder, sizeof folder, "%s", prefix ? prefix : "/tmp");
    sp_runtime_fxt_is_on = wanted;
}

void sp_fxt_detach(void)
{
    sp_runtime_fxt_is_on = false;
}

/* StarPU-MPI gives the rank, which ends the file's name. */
SP_STAND_IN(void, starpu_profiling_set_id, int new_id)
{
    file_number = new_id;
    SP_NEXT(starpu_profiling_set_id)(new_id);
}

static void record_event(unsigned long code, const unsigned long *words, size_t count)
{
    unsigned long *(*reserve)(unsigned long, int) = sp_next_symbol("fut_getstampedbuffer");
    void (*commit)(int) = sp_next_symbol("fut_commitstampedbuffer");
    int size =
        (int)(sizeof(uint64_t) + (2 + count) * sizeof *words); /* after a time, a thread and the code */
    if (!reserve)
        return;
    memcpy(reserve(code << 8 | (count + 1), size), words, count * sizeof *words);
    if (commit)
        commit(size);
}

#define RECORD_EVENT(code, ...)                                                                              \
    record_event((code), (unsigned long[]){__VA_ARGS__},                                                     \
                 sizeof((unsigned long[]){__VA_ARGS__}) / sizeof(long))

/*
 * starpu_fxt_tool crashes if the first that it sees of a worker is the end of a task. Waiting for the workers
 * to be idle could hang the program, so each gets an empty task instead, which the tool lists nowhere.
 */
static void introduce_workers(void)
{
    unsigned long job = ULONG_MAX - 1, thread = (unsigned long)syscall(SYS_gettid), name = 0;
    memcpy(&name, "-", 2);
    RECORD_EVENT(SP_FXT_TASK_EXCLUDE_FROM_DAG, job, 1);
    if (SP_STARPU_1_4)
        RECORD_EVENT(SP_FXT_TASK_NAME, job, thread, name);
    for (unsigned worker = 0; worker < sp_real.worker_get_count(); worker++) {
        unsigned long node = sp_real.worker_get_memory_node(worker);
        if (!SP_STARPU_MASTER) {
            RECORD_EVENT(SP_FXT_START_CODELET_BODY, job, 0, worker, node, 1, name);
            RECORD_EVENT(SP_FXT_END_CODELET_BODY, job, 0, 0, worker, thread, name);
        } else if ((int)worker < sp_meter_count() && sp_meter_of((int)worker)) {
            /* Master's tool goes by the worker's own thread. */
            thread = (unsigned long)sp_meter_of((int)worker)->thread;
            RECORD_EVENT(SP_FXT_START_CODELET_BODY, job, 0, worker, node, thread, 0);
            RECORD_EVENT(SP_FXT_END_CODELET_BODY, job, 0, 0, worker, thread, 0, name);
        }
    }
}

void sp_runtime_switch_fxt(bool on)
{
    if (!sp_runtime_fxt_is_on || on == !!(*recorded_kinds & ~(unsigned)SP_FXT_META_EVENTS))
        return;
    if (on && sp_real.task_nsubmitted())
        introduce_workers();
    (on ? sp_real.fxt_start_profiling : sp_real.fxt_stop_profiling)();
}

void sp_runtime_mark(const char *event, const char *name)
{
    if (!atomic_load_explicit(&sp_runtime_fxt_is_on, memory_order_relaxed))
        return;
    /* starpu_fxt_tool puts the text between quotes as it is. */
    char text[200];
    size_t used = (size_t)snprintf(text, sizeof text, "%s ", event);
    sp_text_escape(text + used, sizeof text - used, name, "\"\\");
    sp_real.fxt_trace_user_event_string(text);
}

/* The tool must be the one of the StarPU that wrote the trace. */
static char *find_tool(void)
{
    const char *slash = sp_real.path ? strrchr(sp_real.path, '/') : NULL;
    char *path =
        slash ? sp_text_format("%.*s/../bin/starpu_fxt_tool", (int)(slash - sp_real.path), sp_real.path)
              : NULL;
    char *tool = path ? realpath(path, NULL) : NULL;
    free(path);
    return tool;
}

void sp_fxt_describe(struct sp_profile *profile, struct sp_rank *rank)
{
    /* 1.3 records unless told not to, which is no reason for a starprof that is off to speak. */
    if (!wanted || (sp_settings.mode == SP_MODE_OFF && !getenv("STARPU_FXT_TRACE")))
        return;
    const char *suffix = getenv("STARPU_FXT_SUFFIX"), *user = getenv("USER");
    if (SP_STARPU_MASTER && !suffix && !(user && *user))
        suffix = "prof_file";
    char *path = suffix ? sp_text_format("%s/%s_%d", folder, suffix, file_number)
                        : sp_text_format("%s/prof_file_%s_%d", folder, user ? user : "", file_number);
    char *tool = find_tool();
    rank->fxt_trace = sp_profile_text(profile, path);
    rank->fxt_tool = sp_profile_text(profile, tool);
    free(path);
    free(tool);
}
