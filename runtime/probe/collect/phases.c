#include "probe/collect/dropped.h"
#include "probe/collect/recorder.h"
#include "probe/collect/regions.h"
#include "probe/collect/runtime.h"
#include "probe/collect/switch.h"
#include "probe/collect/ticks.h"
#include "probe/collect/window.h"

#include <starprof.h>

static void switch_phase(struct sp_thread *thread, struct sp_thread_timer *next)
{
    sp_gate_enter(thread);
    if (next)
        next->uncounted = true;
    if (sp_windows.is_open) {
        int64_t now = sp_ticks();
        if (thread->phase)
            sp_timer_count_time(thread->phase, now);
        if (thread->phase && sp_recorder_is_on())
            sp_recorder_add_span(thread->number, SP_PHASE, thread->phase->number, thread->phase->start, now);
        if (next) {
            sp_timer_count_call(next);
            next->start = now;
        }
    }
    thread->phase = next;
    sp_gate_leave(thread);
    if (atomic_load_explicit(&sp_runtime_fxt_is_on, memory_order_relaxed))
        sp_runtime_mark(next ? "phase" : "end of", next ? next->name : "phase");
}

void sp_phase_end(struct sp_thread *thread)
{
    if (thread->phase)
        switch_phase(thread, NULL);
}

int starprof_phase(const char *name)
{
    struct sp_thread *thread = sp_thread();
    if (!thread)
        return sp_status_without_thread();
    const struct sp_name *entry =
        name ? sp_name_look_up(&thread->names[SP_PHASE_NAME], SP_PHASE_NAME, name, 0) : NULL;
    struct sp_thread_timer *next = entry ? sp_thread_timer(thread, &thread->phases, entry->number) : NULL;
    if (next) {
        next->name = entry->text;
        switch_phase(thread, next);
        return 0;
    }
    sp_phase_end(thread);
    if (!name)
        return 0;
    sp_dropped_add(SP_DROPPED_PHASE, 1);
    return -ENOMEM;
}
