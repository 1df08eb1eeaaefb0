#include "probe/starpu/fxt.h"

#include "core/base/text.h"
#include "probe/collect/runtime.h"
#include "probe/session/marks.h"
#include "probe/session/settings.h"
#include "probe/starpu/real.h"

#include <limits.h>
#include <string.h>

atomic_bool sp_runtime_fxt_is_on;

static bool is_wanted;
static bool has_disabled_autostart;
static const volatile unsigned *recorded_kinds; /* FxT's mask of the events that it records */
static char folder[PATH_MAX];
static _Atomic int file_number;

void sp_fxt_prepare(bool record_from_start)
{
    recorded_kinds = sp_next_symbol("fut_active");
    is_wanted = recorded_kinds && sp_starpu_number("STARPU_FXT_TRACE", !SP_STARPU_1_4);
    if (!recorded_kinds && sp_starpu_number("STARPU_FXT_TRACE", 0) && !sp_settings.silenced)
        sp_warn_once(
            "STARPU_FXT_TRACE is set, but this StarPU (%s) was built without FxT. Get a timeline with "
            "`starprof run --trace`, or a StarPU with FxT from starprof's build.sh.",
            sp_real.version);
    /* A program's own starpu_fxt_autostart_profiling(0) stands. */
    if (is_wanted && (!record_from_start || has_disabled_autostart))
        sp_real.fxt_autostart_profiling(record_from_start);
    has_disabled_autostart = is_wanted && !record_from_start;
    sp_fxt_watch_events(is_wanted);
}

void sp_fxt_attach(void)
{
    const char *prefix = getenv("STARPU_FXT_PREFIX");
    if (is_wanted && !realpath(prefix ? prefix : "/tmp", folder))
        snprintf(folder, sizeof folder, "%s", prefix ? prefix : "/tmp");
    sp_runtime_fxt_is_on = is_wanted;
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

SP_STAND_IN(void, starpu_fxt_start_profiling, void)
{
    SP_NEXT(starpu_fxt_start_profiling)();
    sp_marks_follow(SP_RUNTIME_FXT, true);
}

SP_STAND_IN(void, starpu_fxt_stop_profiling, void)
{
    sp_marks_follow(SP_RUNTIME_FXT, false);
    SP_NEXT(starpu_fxt_stop_profiling)();
}

void sp_runtime_switch_fxt(bool on)
{
    if (!sp_runtime_fxt_is_on || on == !!(*recorded_kinds & ~(unsigned)SP_FXT_META_EVENTS))
        return;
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
    if (!is_wanted || (sp_settings.mode == SP_MODE_OFF && !getenv("STARPU_FXT_TRACE")))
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
