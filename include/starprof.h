/*
 * starprof: a profiler for programs built on the StarPU task runtime.
 *
 * Linking is enough: with STARPU_PROFILING=1 every task is measured, and starpu_shutdown prints the
 * report. The calls below choose what is measured, and label it.
 *
 * Errors    A function that returns int gives 0 or a negative errno, unless it says otherwise. None
 *           aborts, exits or asserts. Misuse also prints one warning, and measuring goes on.
 * Threads   Any thread may call any function, also inside a task, before starpu_init, after
 *           starpu_shutdown, and in a program that never starts StarPU. Signal handlers may not.
 * Off       Unless STARPU_PROFILING or STARPROF_MODE switches starprof on, the calls measure nothing,
 *           print nothing and succeed. The variables are read at the first call or at starpu_init.
 * Disabled  With -DSTARPROF_DISABLE each call is a macro that evaluates none of its arguments, and the
 *           program needs no library.
 */
#ifndef STARPROF_H
#define STARPROF_H

#include <stdio.h>

#define STARPROF_VERSION_MAJOR 0
#define STARPROF_VERSION_MINOR 1
#define STARPROF_VERSION_PATCH 0

/* What a rank does with one task of an algorithm that every rank walks. The first match counts. */
enum starprof_decision {
    STARPROF_DECISION_EXEC,    /* it runs here */
    STARPROF_DECISION_COMM,    /* it runs elsewhere, but touches data that is owned or cached here */
    STARPROF_DECISION_CHANGED, /* it touches nothing here, and is submitted since it was placed explicitly */
    STARPROF_DECISION_PRUNED   /* it is not submitted */
};

#ifndef STARPROF_DISABLE

/* 1, or 0 under -DSTARPROF_DISABLE: the compile-time form of starprof_enabled(). */
#define STARPROF_ENABLED 1

#ifdef __cplusplus
extern "C" {
#endif

/* Seconds on a monotonic clock, from an arbitrary origin. */
double starprof_time(void);

/* 1 if this run is profiled, else 0. A program can skip uninteresting code on it. */
int starprof_enabled(void);

/*
 * Windows
 *
 * The report counts what happens inside windows, which add up. A task counts if it ends inside one. A
 * window opens by itself at start-up, unless STARPROF_AUTOSTART=0; starprof_start discards it if it is
 * still open. Windows belong to the whole process, and also start and stop FxT and the bridges.
 * Starting an open window, or stopping a closed one, does nothing. Until one of these two is called, the
 * program's starts and stops of StarPU's own profiling mark the windows.
 */
int starprof_start(void);
int starprof_stop(void);

/* Forgets what was measured. An open window stays open, and open regions go on. FxT's trace is kept. */
int starprof_reset(void);

/*
 * Iterations
 *
 * They label the tasks that this thread submits between a push and its pop, and they nest. Direct calls
 * of starpu_iteration_push and starpu_iteration_pop do the same. A pop with no push gives -EINVAL.
 */
int starprof_iteration_push(unsigned long iteration);
int starprof_iteration_pop(void);

/*
 * Regions
 *
 * A region times a stretch of this thread, and is charged with the tasks submitted in it, whenever and
 * wherever they run. Regions form a tree. Names are copied. An end that does not match the innermost
 * open region gives -EINVAL; a begin past the limit of depth gives -EOVERFLOW, and still takes its end.
 */
int starprof_begin(const char *name);
int starprof_end(const char *name);

/* Ends the region, and counts `amount` of work done in it. A region keeps its first unit. */
int starprof_end_work(const char *name, double amount, const char *unit);

/* Begins the region as a further piece of its last call, without counting another. */
int starprof_resume(const char *name);

/*
 * For hot loops: a number that stands for the name on every thread. Returns it (0 or more), or a negative
 * errno. The two forms may be mixed.
 */
int starprof_handle(const char *name);
int starprof_begin_handle(int handle);
int starprof_end_handle(int handle);
int starprof_end_work_handle(int handle, double amount, const char *unit);
int starprof_resume_handle(int handle);

/* Handle 0 stands for every region that is not measured, and costs no call. */
static inline int starprof_if_measured_(int (*function)(int), int handle)
{
    return handle ? function(handle) : 0;
}
#define starprof_begin_handle(handle) starprof_if_measured_(starprof_begin_handle, handle)
#define starprof_end_handle(handle) starprof_if_measured_(starprof_end_handle, handle)

/* Puts every region of that name into a group, such as "MPI". A region may be in several. */
int starprof_group(const char *region, const char *group);

/*
 * Phases
 *
 * A thread is in one phase at a time. This leaves the last one and enters `name` on one timestamp, so
 * that a thread's phases add up to the window. NULL leaves without entering another.
 */
int starprof_phase(const char *name);

/* Counts one pruning decision, if a window is open. */
int starprof_count_decision(enum starprof_decision decision);

/*
 * Reports
 *
 * starprof_report prints the sections that STARPROF_REPORT names, on stderr if `stream` is NULL. It
 * changes no figure, and counts open regions so far. A program that has printed a report gets none at
 * starpu_shutdown. starprof_flush prints and resets in one step, for periodic output.
 */
int starprof_report(FILE *stream);
int starprof_flush(FILE *stream);

#ifdef __cplusplus
}
#endif

#else /* STARPROF_DISABLE */

#include <sys/time.h>
#include <time.h>

#define STARPROF_ENABLED 0

static inline double starprof_time(void)
{
#ifdef CLOCK_MONOTONIC
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
#else
    /* -std=c99 and -std=c11 hide the monotonic clock. */
    struct timeval now;
    gettimeofday(&now, NULL);
    return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
#endif
}

/* sizeof keeps the arguments "used" without evaluating them; the call keeps the result ignorable. */
static inline int starprof_disabled_(size_t unused)
{
    (void)unused;
    return 0;
}
#define STARPROF_SKIP_(argument) starprof_disabled_(sizeof((void)(argument), 0))

#define starprof_enabled() starprof_disabled_(0)
#define starprof_start() starprof_disabled_(0)
#define starprof_stop() starprof_disabled_(0)
#define starprof_reset() starprof_disabled_(0)
#define starprof_iteration_push(iteration) STARPROF_SKIP_(iteration)
#define starprof_iteration_pop() starprof_disabled_(0)
#define starprof_begin(name) STARPROF_SKIP_(name)
#define starprof_end(name) STARPROF_SKIP_(name)
#define starprof_end_work(name, amount, unit) STARPROF_SKIP_(((void)(name), (void)(amount), (unit)))
#define starprof_resume(name) STARPROF_SKIP_(name)
#define starprof_handle(name) STARPROF_SKIP_(name)
#define starprof_begin_handle(handle) STARPROF_SKIP_(handle)
#define starprof_end_handle(handle) STARPROF_SKIP_(handle)
#define starprof_end_work_handle(handle, amount, unit) starprof_end_work(handle, amount, unit)
#define starprof_resume_handle(handle) STARPROF_SKIP_(handle)
#define starprof_group(region, group) STARPROF_SKIP_(((void)(region), (group)))
#define starprof_phase(name) STARPROF_SKIP_(name)
#define starprof_count_decision(decision) STARPROF_SKIP_(decision)
#define starprof_report(stream) STARPROF_SKIP_(stream)
#define starprof_flush(stream) STARPROF_SKIP_(stream)

#endif /* STARPROF_DISABLE */
#endif /* STARPROF_H */
