/*
 * What opens and closes windows: starprof_start and starprof_stop, else the program's own starts and stops of
 * StarPU's profiling, else nothing but the start of the run.
 */
#ifndef SP_PROBE_SESSION_MARKS_H
#define SP_PROBE_SESSION_MARKS_H

#include "core/model/profile.h"

enum sp_runtime_profiler {
    SP_RUNTIME_COUNTERS, /* starpu_profiling_status_set */
    SP_RUNTIME_FXT,
    SP_RUNTIME_PROFILERS
};

/* The program switches one of StarPU's profilers. Takes the session's lock, which the rest need. */
void sp_marks_follow(enum sp_runtime_profiler profiler, bool on);

/* Whether the program has chosen what is measured, so that its time outside the windows is no loss. */
bool sp_marks_are_set(void);

/* Whether FxT should record when StarPU starts. Of the marks, only starprof's own switch it. */
bool sp_marks_want_fxt(void);

/* Around switching on: the first closes any window, and says whether the second is to open one. */
bool sp_marks_before_switch(void);
void sp_marks_after_switch(bool opens_window);

/* Adds the program's time before the wall time, and says who has chosen the windows. */
void sp_marks_describe(struct sp_profile *profile, struct sp_rank *rank, bool forget);

#endif
